"""The difference between two classifiers' scores on the same rows."""

import numpy as np
from scipy.special import stdtrit

from heldout.stats.function_metric import FunctionScore
from heldout.stats.intervals import Interval
from heldout.stats.scores import Score


def cautious_difference(first: Score, second: Score) -> Interval:
    """The paired interval, widened towards 0 to the spread that the rows would have if neither side were better.

    Two classifiers may differ in only a few rows that matter. Resampling those takes their luck for a rule, so as in
    McNemar's test, their parts are squared about 0 and not about their mean.
    """
    value, low, high = interval = first.difference(second)
    if low is None or high is None or isinstance(first, FunctionScore):
        return interval
    ours, theirs, resampler = first.shares, second.shares, first.losses.resampler
    assert ours is not None
    assert theirs is not None
    totals, weight = resampler.totals(ours - theirs), resampler.totals(np.ones(len(ours))).sum()
    # Among a few groups, Student's t has allowed for that already.
    reach = float(stdtrit(max(len(totals), 30), 0.975) * np.linalg.norm(totals) / weight)
    return (
        Interval(value, min(low, value - reach), high)
        if value > 0
        else Interval(value, low, max(high, value + reach))
    )
