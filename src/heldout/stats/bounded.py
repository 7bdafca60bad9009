"""Scores of classifiers, which have a perfect value and often rest on a handful of rows.

A resample cannot show a mistake that the test happens to lack. So each interval here also holds the value that
a few more rows would give if they were wrong. For a plain share with no mistake, that is Wilson's bound.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from heldout._arrays import Floats
from heldout.stats.design import wilson
from heldout.stats.intervals import Interval
from heldout.stats.scores import Score, gain_on_flawless

_UNSEEN_ROWS = 1.96**2
_ROUNDING = 1e-9


def unseen_share(score: Score) -> float:
    """Those few rows, as a share of the test. With no mistake to show how they cluster, each is a whole unit."""
    is_perfect = score.error < _ROUNDING
    return _UNSEEN_ROWS / (score.losses.resampler.unit_count if is_perfect else score.losses.rows)


class LossScore(Score):
    """The mean loss of probabilities, in which a confident mistake costs about 1."""

    highest: ClassVar[float] = np.inf

    def interval(self) -> Interval:
        value, low, high = interval = super().interval()
        if low is None or high is None:
            return interval
        return Interval(value, low, max(high, self._least_high)).clipped(highest=max(value, self.highest))

    def difference(self, other: Score) -> Interval:
        assert isinstance(other, LossScore)
        value, low, high = interval = super().difference(other)
        if low is None or high is None:
            return interval
        low, high = min(low, self.value - other._least_high), max(high, self._least_high - other.value)
        return Interval(value, low, high).clipped(-self.highest, self.highest)

    def gain(self, rival: Score) -> Interval:
        value, low, high = interval = super().gain(rival)
        if low is None or high is None or rival.value < _ROUNDING:
            return interval
        ours, theirs = self.interval(), rival.interval()
        if ours.high and theirs.low:  # Where one row makes most of the loss, resampling goes far past this.
            low = max(low, 1 - ours.high / theirs.low)
        return Interval(value, min(low, 1 - self._least_high / rival.value), high)

    @property
    def _least_high(self) -> float:
        share = unseen_share(self)
        return max(self.value, share / (1 + share))


class BoundedScore(Score, ABC):
    """From `lowest` up to a perfect 1. Its `shares` are influence values, moved so that their mean is the value."""

    least_freedom: ClassVar[int] = 0

    @property
    def lowest(self) -> float:
        return 0.0

    @property
    @abstractmethod
    def shares(self) -> Floats: ...

    @abstractmethod
    def with_unseen(self, share: float) -> tuple[float, float]:
        """The lowest and the highest value after so many more rows of any one class."""

    @property
    def error(self) -> float:
        return 1 - self.value

    @property
    def paired_slack(self) -> float:
        """How much worse than this it may be beside another score, however alike the two are on these rows."""
        return self.value - self.with_unseen(unseen_share(self))[0]

    def interval(self) -> Interval:
        """Wilson's, for as many independent rows as would be this precise (Korn and Graubard 1998)."""
        value, lowest = self.value, self.lowest
        if (margin := self.losses.resampler.margin(self.shares, self.least_freedom)) is None:
            return Interval(value)
        span = 1 - lowest
        low, high = (lowest + span * end for end in _skewed((value - lowest) / span, margin / span))
        worst, best = self.with_unseen(unseen_share(self))
        return Interval(value, min(low, worst, value), max(high, best, value)).clipped(lowest, 1)

    def difference(self, other: Score) -> Interval:
        assert isinstance(other, BoundedScore)
        value, span = self.value - other.value, 1 - self.lowest
        if (margin := self.losses.resampler.margin(self.shares - other.shares)) is None:
            return Interval(value)
        below, above = max(margin, self.paired_slack), max(margin, other.paired_slack)
        return Interval(value, value - below, value + above).clipped(-span, span)

    def gain(self, rival: Score) -> Interval:
        """The ratio of two errors is skewed, so its interval is that of its logarithm."""
        assert isinstance(rival, BoundedScore)
        error, whole = self.error, rival.error
        if whole < _ROUNDING:
            return gain_on_flawless(error if error >= _ROUNDING else 0)
        ratio = error / whole
        if (margin := self.losses.resampler.margin(self.shares - ratio * rival.shares)) is None:
            return Interval(1 - ratio)
        if margin < _ROUNDING and abs(1 - ratio) < _ROUNDING:  # the rival's very answers
            return Interval(0.0, 0.0, 0.0)
        factor = float(np.exp(min(margin / error, 50))) if error >= _ROUNDING else 1.0
        most, ours, theirs = ratio * factor, self.interval(), rival.interval()
        # With a mistake or two, that goes far past our worst error over the rival's least.
        if ours.low is not None and theirs.high is not None and theirs.high < 1:
            most = min(most, (1 - ours.low) / (1 - theirs.high))
        most = min(max(most, (error + self.paired_slack) / whole), (1 - self.lowest) / whole)
        least = min(ratio / factor, error / (whole + rival.paired_slack))
        return Interval(1 - ratio, 1 - max(most, ratio), 1 - least)


def _skewed(share: float, margin: float) -> tuple[float, float]:
    """Wilson's interval, given the half-width of the usual symmetric interval."""
    if (variance := share * (1 - share)) < _ROUNDING:
        return share, share
    return wilson(share, margin**2 / variance)
