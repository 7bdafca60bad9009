"""Predictions that are the target under another name. On an easy table, honest labels are perfect too."""

import numpy as np

from heldout._rows import as_series, likeliest
from heldout.measure.study import Study
from heldout.schema.leaks import ClassClue, Leak
from heldout.tasks.classification.measure.leaks.refits import Refit
from heldout.tasks.classification.measure.leaks.sample import ClassSample
from heldout.tasks.classification.task import classification_of

_FEWEST_ROWS = 20
_HARD = 0.3  # left unexplained by a quick model
_MISSES_TO_ASK, _MISSES_TO_KNOW = 5, 20  # that it would make in the test


def copied_predictions(study: Study, sample: ClassSample) -> Leak | None:
    """For a column that is right in every row, and says nothing but the class."""
    if study.model or study.predicted is None or len(study.predicted) < _FEWEST_ROWS:
        return None
    actual = likeliest(study.actual[study.split.test])
    if (likeliest(study.predicted, classification_of(study).answers.cutoff) != actual).any():
        return None
    if not 1 < len(np.unique(as_series(study.predicted).round(9))) <= len(sample.sizes):
        return None
    refit = Refit(study, sample, ())
    others = refit.showing()
    misses = (1 - others.right) * len(actual)
    is_hard = others.unexplained >= _HARD
    return Leak(
        columns=(),
        kind="predictions",
        unexplained=0,
        exact_share=1,
        innocent=None if is_hard and misses >= _MISSES_TO_ASK else "easy",
        clue=ClassClue(
            is_certain=bool(refit.columns) and misses >= _MISSES_TO_KNOW,
            others_unexplained=others.unexplained,
            others_right=others.right if refit.columns else None,
        ),
    )
