"""How far two samples differ, and how likely chance is to do that."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, kolmogorov, stdtr

from heldout._arrays import Floats, Ints

_FEWEST_INDEPENDENT = 8
_RARE = 5


class Gap(NamedTuple):
    size: float
    p_value: float


def number_gap(first: Floats, second: Floats, dependence: float = 1) -> Gap:
    """Kolmogorov and Smirnov's distance. Missing values count as the largest."""
    first, second = np.sort(first), np.sort(second)
    points = np.concatenate([first, second])
    below = (np.searchsorted(side, points, "right") / len(side) for side in (first, second))
    size = float(np.abs(np.subtract(*below)).max())
    return Gap(size, float(kolmogorov(size * _independent_rows(len(first), len(second), dependence) ** 0.5)))


def level_gap(first: Floats, second: Floats, dependence: float = 1) -> Gap:
    """The total variation distance, less what chance gives, with a chi-squared test. Rare levels are pooled."""
    _, codes, totals = np.unique(np.concatenate([first, second]), return_inverse=True, return_counts=True)
    is_rare = totals * min(len(first), len(second)) / len(codes) < _RARE
    codes = np.unique(np.where(is_rare[codes], -1, codes), return_inverse=True)[1]
    ours, theirs = (
        np.bincount(side, minlength=codes.max() + 1) / len(side) for side in np.split(codes, [len(first)])
    )
    pooled, rows = np.bincount(codes) / len(codes), _independent_rows(len(first), len(second), dependence)
    if len(pooled) < 2:
        return Gap(0.0, 1.0)
    chance = pooled * (1 - pooled) * (1 / len(first) + 1 / len(second))
    size = np.sqrt(((ours - theirs) ** 2 - chance).clip(min=0)).sum() / 2
    return Gap(float(size), float(chdtrc(len(pooled) - 1, rows * ((ours - theirs) ** 2 / pooled).sum())))


def share_gap(first: Floats, second: Floats, dependence: float = 1, units: float = np.inf) -> Gap:
    """Of two sides' shares of ones. `units` is the number of independent groups or blocks on the smaller side."""
    shares, pooled = np.array([first.mean(), second.mean()]), np.concatenate([first, second]).mean()
    if not (size := float(np.ptp(shares))):
        return Gap(0.0, 1.0)
    # With few ones, each of these two distances is too large on one side, so the smaller one counts.
    distance = min(size / (pooled * (1 - pooled)) ** 0.5, 2 * np.ptp(np.arcsin(np.sqrt(shares))))
    score = distance * _independent_rows(len(first), len(second), dependence) ** 0.5
    return Gap(size, float(2 * stdtr(max(1, units - 1), -score)))


def neighbour_likeness(values: Floats, pairs: Ints, *, is_level: bool) -> float:
    """The correlation between the rows at `pairs` and the rows that follow them; at least 0."""
    if not len(pairs):
        return 0.0
    if is_level:
        chance = ((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum()
        return max(0.0, float(((values[pairs] == values[pairs + 1]).mean() - chance) / max(1 - chance, 1e-9)))
    centred = values - values.mean()
    return max(0.0, float((centred[pairs] * centred[pairs + 1]).mean() / max(centred.var(), 1e-300)))


def side_scores(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Learn from the front half of each side what tells them apart, and score the back halves.

    The columns are ranks. Their products are features too, so a change in correlation alone is seen.
    """
    left, right = np.triu_indices(first.shape[1])

    def features(ranked: Floats) -> Floats:
        centred = (ranked - 0.5) * 12**0.5
        return np.hstack([centred, centred[:, left] * centred[:, right]])

    (learn_first, score_first), (learn_second, score_second) = (
        np.array_split(features(side), 2) for side in (first, second)
    )
    covariance = np.cov(learn_first.T) + np.cov(learn_second.T)
    ridge = 0.02 + 2 * len(covariance) / min(len(learn_first), len(learn_second))
    direction = np.linalg.solve(
        covariance + ridge * np.eye(len(covariance)), learn_second.mean(0) - learn_first.mean(0)
    )
    return score_first @ direction, score_second @ direction


def _independent_rows(first: int, second: int, dependence: float) -> float:
    sides = [max(rows / dependence, min(rows, _FEWEST_INDEPENDENT)) for rows in (first, second)]
    return sides[0] * sides[1] / sum(sides)
