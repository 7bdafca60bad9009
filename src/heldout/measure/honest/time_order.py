"""Whether the test rows come after the training rows."""

import numpy as np

from heldout.measure.honest.discovery import time_evidence
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.honesty import Chronology


def measure_chronology(study: Study) -> Chronology:
    if not len(study.split.train):
        raise CannotMeasureError("No training rows were given.")
    found = time_evidence(study)
    if found is None:
        raise CannotMeasureError("No column looks like a time; if one is, set `time`.")
    times = study.table.numbers(found.column)
    lead = np.concatenate([times[test] - np.nanmax(times[train]) for train, test in study.split.folds])
    return Chronology(
        column=found.column,
        evidence=found.evidence.name.lower(),
        declared=study.settings.time is not None,
        earlier=int((lead < 0).sum()),
        tied=int((lead == 0).sum()),
        later=int((lead > 0).sum()),
    )
