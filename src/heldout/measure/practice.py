"""Today's practice: the `baseline` column, as predictions."""

import numpy as np

from heldout._arrays import Floats
from heldout._rows import are_known
from heldout.measure.once import once, settled
from heldout.measure.study import Study
from heldout.stats.label_chances import as_chances, chances_by_label


def practice_for(study: Study, metric: str) -> Floats:
    """The `baseline` column, for every row. Where certainty is punished, labels get the chances they have earned."""
    chances = chances_of_practice(study) if study.task.metrics[metric].punishes_certainty else None
    return given_practice(study) if chances is None else as_chances(given_practice(study), chances)


@once
def given_practice(study: Study) -> Floats:
    assert study.settings.baseline is not None
    return study.task.practice(study.table, study.settings.baseline, study.settings)


@settled
def chances_of_practice(study: Study) -> Floats | None:
    """If the column holds labels. They come from the training rows, or from all if those have too few."""
    if not study.settings.baseline:
        return None
    practice, train, test = given_practice(study), study.split.train, study.split.test
    known = are_known(practice)
    rows = train[known[train]] if known[train].sum() >= known[test].sum() else np.flatnonzero(known)
    if not len(rows) or not np.isin(practice[known], (0, 1)).all():
        return None
    return chances_by_label(practice[rows], study.actual[rows], study.weights(rows))
