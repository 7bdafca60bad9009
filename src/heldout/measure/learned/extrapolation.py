"""Test rows that lie outside what training saw."""

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.learned.comparable_rows import comparable_rows
from heldout.measure.once import once
from heldout.measure.study import Scored, Study, estimate
from heldout.measure.wrong.calls import has_probabilities
from heldout.schema.base import Estimate
from heldout.schema.drift import Extrapolation
from heldout.schema.exceptions import CannotMeasureError
from heldout.stats.metric import Metric
from heldout.stats.scores import UndefinedError

# A row just past the end of the range is expected by chance, and no stretch for a model.
_MARGIN = 0.05
_COLUMNS_KEPT = 10


def measure_extrapolation(study: Study) -> Extrapolation:
    names, scored = comparable_rows(study).inputs, study.last_fold.scored
    beyond = beyond_training(study, scored.rows, names)
    counts, outside = beyond.sum(axis=0), beyond.any(axis=1)
    sides = np.flatnonzero(outside), np.flatnonzero(~outside)
    has_errors = _has_errors(study)
    rmse, other_rmse = (_score(study.task.yardstick, scored, at) if has_errors else None for at in sides)
    score, other_score = (_score(study.metric, scored, at) if outside.any() else None for at in sides)
    is_foreseen = rmse is not None and has_probabilities(study)
    return Extrapolation(
        rows=outside.sum(),
        columns={
            names[at]: counts[at] for at in np.argsort(-counts, kind="stable")[:_COLUMNS_KEPT] if counts[at]
        },
        rmse=rmse,
        other_rmse=other_rmse,
        score=score,
        other_score=other_score and other_score.value,
        foreseen_rmse=foreseen_brier(scored.predicted[outside]) ** 0.5 if is_foreseen else None,
    )


def foreseen_brier(predicted: Floats) -> float:
    """The score that these probabilities would get if they were right."""
    return max(0.0, float((predicted * (1 - predicted)).sum() / len(predicted)))


def _has_errors(study: Study) -> bool:
    try:
        study.task.need("probabilities")
    except CannotMeasureError:
        return False
    return True


def beyond_training(study: Study, rows: Ints, names: list[str]) -> Bools:
    """For each row and column, whether a number is well outside its training range."""
    beyond, ranges = np.zeros((len(rows), len(names)), dtype=np.bool_, order="F"), _ranges(study)
    for at, name in enumerate(names):
        if name in ranges:
            values, (low, high) = study.table.numbers(name)[rows], ranges[name]
            beyond[:, at] = (values < low) | (values > high)
    return beyond


@once
def _ranges(study: Study) -> dict[str, tuple[float, float]]:
    train = np.sort(study.holdout.train)
    return {name: usual_range(study.table.numbers(name)[train]) for name in study.inputs_of("number")}


def usual_range(values: Floats) -> tuple[float, float]:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return low - _MARGIN * (high - low), high + _MARGIN * (high - low)


def _score(metric: Metric, scored: Scored, at: Ints) -> Estimate | None:
    if not len(at):
        return None
    try:
        return estimate(
            metric.on(scored.rows[at]).interval(
                scored.actual[at], scored.predicted[at], scored.resampler.within(at)
            )
        )
    except UndefinedError:
        return None
