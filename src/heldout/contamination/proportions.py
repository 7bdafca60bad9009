"""Differences between shares of right answers."""

import numpy as np
from scipy.special import expit, logit, ndtri

from heldout._arrays import Floats

_POWER = 0.8


def corrected_z(comparisons: int) -> float:
    """How many standard errors keep all the intervals right together 95% of the time (Bonferroni)."""
    return float(ndtri(1 - 0.025 / comparisons))


def difference_margins(
    first: Floats, first_size: Floats, second: Floats, second_size: Floats, z: float
) -> tuple[Floats, Floats]:
    """How far the interval of `first - second` reaches down and up (Newcombe 1998, method 10)."""
    (first_down, first_up), (second_down, second_up) = (
        _wilson(first, first_size, z),
        _wilson(second, second_size, z),
    )
    return np.hypot(first_down, second_up), np.hypot(first_up, second_down)


def common_drops(first: Floats, first_size: Floats, second: Floats, second_size: Floats) -> Floats:
    """Each model's drop if all lost the same log-odds. Harder questions cost most to those near a half."""
    before, after = (
        logit((share * size + 0.5) / (size + 1))
        for share, size in ((first, first_size), (second, second_size))
    )
    drops: Floats = expit(before) - expit(before - np.median(before - after))
    return drops


def smallest_difference(share: Floats, first_size: Floats, second_size: Floats, z: float) -> float:
    """The difference that the median model's test would find four times in five."""
    share = share.clip(0.05, 0.95)
    error = np.sqrt(share * (1 - share) * (1 / first_size + 1 / second_size))
    return min(1.0, float((z + ndtri(_POWER)) * np.median(error)))


def _wilson(share: Floats, size: Floats, z: float) -> tuple[Floats, Floats]:
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    reach = z * np.sqrt(share * (1 - share) / size + z**2 / (4 * size**2)) / (1 + z**2 / size)
    return share - (centre - reach), centre + reach - share
