"""How much evidence an alarm needs.

An audit makes some twenty checks and may raise a false alarm in 5% of runs, so each check gets about
one chance in a thousand. That is 3.3 standard errors, where a 95% interval spans 2.
"""

import math

from heldout.schema.base import Estimate

CHANCE = 0.001
_STRETCH = 3.3 / 1.96


def surely_above(estimate: Estimate, level: float) -> bool:
    return estimate.low is not None and estimate.value - _STRETCH * (estimate.value - estimate.low) > level


def surely_below(estimate: Estimate, level: float) -> bool:
    return estimate.high is not None and estimate.value + _STRETCH * (estimate.high - estimate.value) < level


def surely_larger(first: Estimate, second: Estimate) -> bool:
    """For two estimates from different rows."""
    if first.low is None or second.high is None:
        return False
    margin = math.hypot(first.value - first.low, second.high - second.value)
    return first.value - second.value > _STRETCH * margin
