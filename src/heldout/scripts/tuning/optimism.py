"""How much the best of several scores owes to having been picked.

This is bootstrap bias correction: Tsamardinos, Greasidou and Borboudakis (2018), Bootstrapping the out-of-sample
predictions for efficient and accurate cross-validation. The choice is made again on each resample, and judged on
what that resample left out.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri

from heldout._arrays import Bools, Floats, Ints
from heldout.scripts.damage import damage_from
from heldout.scripts.evaluation import Evaluation
from heldout.scripts.score import Damage
from heldout.scripts.scoring.metrics import Function, on_rows, quietly
from heldout.scripts.values import Array

_DRAWS = 1000
_GROUPS = 20
_LARGE = 10_000  # rows


def group_scores(function: Function, actual: Array, predicted: Array, seed: int) -> Floats:
    """A figure for each random group of rows, such that the mean of any of them stands for their rows' score.

    That lets any metric be resampled at the cost of one call for each group. Groups too small to be scored alone
    get jackknife pseudo-values.
    """
    count = min(_GROUPS, len(actual))
    groups = np.random.default_rng(seed).permutation(len(actual)) % count

    def scores(is_in: Callable[[Ints, int], Bools]) -> Floats:
        return np.array(
            [on_rows(function, actual, predicted, np.flatnonzero(is_in(groups, g))) for g in range(count)]
        )

    with quietly():
        whole = on_rows(function, actual, predicted, np.arange(len(actual)))
        if len(actual) >= _LARGE and np.isfinite(alone := scores(np.equal)).all():
            return whole + alone - float(alone.mean())
        without = scores(np.not_equal)
    without = np.where(np.isfinite(without), without, whole)
    return whole - (count - 1) * (without - float(without.mean()))


def optimism(merits: Floats, seed: int, candidates: int, values: Floats | None = None) -> float:
    """`merits` has a row for each candidate that is known and a column for each fold or group. Higher is better.

    `values` is the same in the metric that is reported, if that is not the one that chose.
    """
    values = merits if values is None else values
    is_known = np.isfinite(merits + values).all(axis=1)
    merits, values = merits[is_known], values[is_known]
    known, units = merits.shape
    if known < 2 or units < 2:
        return 0.0
    drawn = np.random.default_rng(seed).multinomial(units, np.full(units, 1 / units), size=_DRAWS)
    drawn = drawn[(drawn == 0).any(axis=1)]
    best, picked = merits.mean(axis=1).argmax(), (drawn @ merits.T).argmax(axis=1)
    # Paired with the best's own score on the same rows, so that a sure winner has no optimism at all.
    found = max(float(np.average(values[best] - values[picked], axis=1, weights=drawn == 0).mean()), 0)
    # Forgotten candidates had their chances too. At worst, the best is no better than a typical one.
    lead = float(values[best].mean() - np.median(values.mean(axis=1)))
    return max(found, min(found * _luck(max(candidates, known)) / _luck(known), lead))


def _luck(draws: int) -> float:
    """The expected greatest of so many standard normal values (Blom 1958)."""
    return float(ndtri((draws - 0.375) / (draws + 0.25)))


def damage_by_picking(found: Evaluation, gain: float, *, is_bound: bool = False) -> Damage:
    """It is what to expect, and so has no interval."""
    honest = found.reported - gain if found.higher_is_better else found.reported + gain
    return damage_from(found, honest, gain, None, is_bound=is_bound)


def in_own_metric(found: Evaluation, gain: float, error: float) -> float:
    """A gain in another metric, whose best candidate has this error, is taken to hide the same share of it."""
    return gain * abs(found.reported - found.perfect) / error if error else 0.0
