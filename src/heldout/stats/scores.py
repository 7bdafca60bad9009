"""A score is a metric's summary of some predictions: scores of partitions add up, and any gives its figures."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, NoReturn, Self

import numpy as np

from heldout._arrays import Floats
from heldout.stats import weighted
from heldout.stats.intervals import Interval, Resampler
from heldout.stats.tally import RowTally, Tally, Tallying


class UndefinedError(ValueError):
    """The metric has no value on these rows. The message says why."""


@dataclass(frozen=True)
class Score:
    """The mean of a loss."""

    adds_up: ClassVar[bool] = True

    losses: Tally

    @classmethod
    def of(cls, losses: Floats, actual: Floats, by: Tallying) -> Self:
        return cls(by.tally(losses))

    def __add__(self, other: "Score") -> "Score":
        if isinstance(other, Undefined):
            return other
        return type(self)(*(getattr(self, part.name) + getattr(other, part.name) for part in fields(self)))

    @property
    def value(self) -> float:
        if self.left_out == self.losses.rows:
            raise UndefinedError("Every actual value is 0, so no error is a percentage of it.")
        return self.losses.mean

    @property
    def error(self) -> float:
        """How far the value is from that of perfect predictions."""
        return self.value

    @property
    def left_out(self) -> int:
        return self.losses.left_out

    @property
    def remark(self) -> str | None:
        """What the value leaves out, or takes by convention."""
        rows = f"{self.left_out:,} row{'s' * (self.left_out != 1)}"
        return f"Leaves out {rows} whose actual value is 0." if self.left_out else None

    @property
    def shares(self) -> Floats | None:
        """Each row's first-order part in the value: their mean is the value, and varies as it does."""
        return self.losses.shares

    def interval(self) -> Interval:
        value, shares = self.value, self.shares
        return Interval(value) if shares is None else self.losses.resampler.mean_loss(shares)

    def difference(self, other: "Score") -> Interval:
        """This value minus the other's on the same rows, with a paired interval."""
        value, ours, theirs = self.value - other.value, self.shares, other.shares
        return _around(
            value, None if ours is None or theirs is None else ours - theirs, self.losses.resampler
        )

    def gain(self, rival: "Score") -> Interval:
        """The share of the rival's error on the same rows that these predictions remove, with a paired interval."""
        error, rival_error = self.value, rival.value
        if rival_error <= 1e-12 * error or rival_error == 0:
            return gain_on_flawless(error)
        ratio, ours, theirs = error / rival_error, self.shares, rival.shares
        shares = None if ours is None or theirs is None else (ratio * theirs - ours) / rival_error
        most = max(1 - ratio, _most_removed(self.interval(), rival.interval()))
        return _around(1 - ratio, shares, self.losses.resampler).clipped(highest=most)


def _most_removed(error: Interval, whole: Interval) -> float:
    """The largest share of `whole` that can be gone, with each at the far end of its own interval."""
    return 1 - error.low / whole.high if error.low and whole.high else 1.0


def gain_on_flawless(error: float) -> Interval:
    """Nothing can be gained on a rival that makes no error."""
    return Interval(0.0, 0.0, 0.0) if error == 0 else Interval(-1.0, -1.0, -1.0)


class Undefined(Score):
    """Stands for rows on which the metric has no value, and so for any set of rows that holds them."""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def __repr__(self) -> str:
        return self.reason

    def __add__(self, other: Score) -> Score:
        return self

    @property
    def value(self) -> NoReturn:
        raise UndefinedError(self.reason)


class RootScore(Score):
    """The square root of the mean loss."""

    @property
    def value(self) -> float:
        return float(np.sqrt(super().value))

    @property
    def shares(self) -> Floats:
        losses, root = self.losses.shares, self.value
        return (root + losses / root) / 2 if root else losses

    def interval(self) -> Interval:
        _, low, high = self.losses.resampler.mean_loss(self.losses.shares)
        if low is None or high is None:
            return Interval(self.value)
        return Interval(self.value, low**0.5, high**0.5)


class MedianScore(Score):
    adds_up = False

    losses: RowTally

    @cached_property
    def value(self) -> float:
        return weighted.median(self.losses.values, self.losses.by.weights)

    @property
    def shares(self) -> Floats:
        step = min(0.5, 0.7 * self.losses.rows ** (-1 / 3))
        below, median, above = self._quantiles(0.5 - step, 0.5, 0.5 + step)
        shares: Floats = median + np.sign(self.losses.values - median) * (above - below) / (4 * step)
        return shares

    def interval(self) -> Interval:
        """From the interval for the share of rows below the median (Woodruff 1952)."""
        is_below = (self.losses.values <= self.value).astype(np.float64)
        _, low, high = _around(0.5, is_below, self.losses.resampler).clipped(0, 1)
        if low is None or high is None:
            return Interval(self.value)
        return Interval(self.value, *self._quantiles(low, high).tolist())

    def _quantiles(self, *shares: float) -> Floats:
        return weighted.quantiles(self.losses.values, shares, self.losses.by.weights)


class MaxScore(Score):
    """The largest loss. A sample says nothing of how much larger the next can be, so it has no interval."""

    @property
    def value(self) -> float:
        return self.losses.extremes[1]

    @property
    def shares(self) -> None:
        return None


@dataclass(frozen=True)
class ExplainedScore(Score):
    """One minus the mean loss over the variance of the target in these very rows."""

    target: Tally

    @classmethod
    def of(cls, losses: Floats, actual: Floats, by: Tallying) -> Self:
        return cls(by.tally(losses), by.tally(actual, spread=True))

    @property
    def value(self) -> float:
        return 1 - self.losses.mean / self._variance

    @property
    def shares(self) -> Floats:
        value = self.value
        return value - (self.losses.shares - (1 - value) * self.target.deviations) / self._variance

    def interval(self) -> Interval:
        resampler = self.losses.resampler
        interval = _around(self.value, self.shares, resampler)
        errors, variance = map(resampler.mean_loss, (self.losses.shares, self.target.deviations))
        return interval.clipped(highest=max(interval.value, _most_removed(errors, variance)))

    @cached_property
    def _variance(self) -> float:
        lowest, highest = self.target.extremes
        if lowest == highest:
            raise UndefinedError(
                "The target is the same in every test row, so there is no variation to explain."
            )
        return weighted.mean(self.target.deviations, self.target.part_weights)


def _around(value: float, shares: Floats | None, resampler: Resampler) -> Interval:
    """An interval about `value`, as wide as that of the mean of `shares`."""
    if shares is None:
        return Interval(value)
    centre, low, high = resampler.mean(shares)
    if low is None or high is None:
        return Interval(value)
    return Interval(value, value + (low - centre), value + (high - centre))
