"""Whether the test rows come after the training rows."""

import numpy as np

from heldout.measure.honest.discovery import time_evidence, times_of
from heldout.measure.honest.time_column import TimeColumn
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.honesty import Chronology


def _summarise(study: Study) -> Summary:
    if study.pools is not None and not study.settings.time:
        return {}  # A column that was only discovered may not be read as a time in every partition.
    times = times_of(study, _time(study).column)
    latest = study.whole.last_training_time if study.whole and study.settings.time else None
    lead = np.concatenate(
        [
            times[test] - (np.nanmax(times[train]) if latest is None else latest)
            for train, test in study.planned.folds
        ]
    )
    return {"earlier": int((lead < 0).sum()), "tied": int((lead == 0).sum()), "later": int((lead > 0).sum())}


def _finish(study: Study, counts: Summary) -> Chronology:
    column, evidence = _time(study).column, _time(study).evidence.name.lower()
    return Chronology(column=column, evidence=evidence, declared=study.settings.time is not None, **counts)


def _time(study: Study) -> TimeColumn:
    if not study.train_rows:
        raise CannotMeasureError("No training rows were given.")
    if (found := time_evidence(study)) is None:
        raise CannotMeasureError("No column looks like a time; if one is, set `time`.")
    return found


measure_chronology = Summed(_summarise, _finish, counts_lost_rows=True)
