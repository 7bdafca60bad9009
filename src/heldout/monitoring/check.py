"""The estimator, tried on the reference's rows with a low value of an input, or a high one, as if they were new."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Ints
from heldout.monitoring.estimator import Estimator
from heldout.monitoring.record import EstimatorCheck
from heldout.stats.scores import UndefinedError

_COLUMNS_CHECKED = 5
_FEWEST_CHECKED = 30


def check_estimator(estimator: Estimator, mattering: list[str]) -> EstimatorCheck | None:
    features, misses = estimator.features, []
    columns = [features.columns.index(name) for name in (None, *mattering[:_COLUMNS_CHECKED])]
    for values in features.matrix[: len(estimator.watch.old), columns].T:
        low, high = np.nanquantile(values, [1 / 3, 2 / 3])
        for at in map(np.flatnonzero, (values <= low, values >= high)):
            with suppress(UndefinedError):
                if _FEWEST_CHECKED <= len(at) < len(values):
                    misses.append(_miss(estimator, at))
    if not misses:
        return None
    sizes, noises = np.abs(misses).T
    excess = np.mean(np.minimum(sizes, 1) ** 2 - noises**2 * 2 / 3)
    return EstimatorCheck(
        parts=len(misses), typical_miss=np.median(sizes), beyond_chance=max(0, excess) ** 0.5
    )


def _miss(estimator: Estimator, at: Ints) -> tuple[float, float]:
    """And the one that chance would give, both as shares."""
    metric = estimator.watch.both.settings.metric
    scale, (whole, likely) = estimator.scale(metric), estimator.reference(metric)
    truth, guess = (scale.of(each.figure(metric, at)) for each in (estimator.measured, estimator.old))
    noise = max(truth.by_rows, guess.by_labels) / (1 if scale.perfect is not None else abs(truth.value) or 1)
    return scale.rise(guess.value + whole.value - likely.value, truth.value), noise
