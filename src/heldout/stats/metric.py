"""A metric is a loss for each row, and a way to sum the losses up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats
from heldout.stats import weighted
from heldout.stats.intervals import Interval, Resampler


class UndefinedError(ValueError):
    """The metric has no value on these rows. The message says why."""


@dataclass(frozen=True)
class Metric:
    """The mean of a loss. A loss of NaN leaves its row out."""

    loss: Callable[[Floats, Floats], Floats]
    best_constant: Callable[[Floats, Floats | None], float]

    def value(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
        losses = self.loss(actual, predicted)
        counted = ~np.isnan(losses)
        if counted.all():
            return weighted.mean(losses, weights)
        return weighted.mean(losses[counted], None if weights is None else weights[counted])

    def shares(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> Floats | None:
        """Each row's first-order part in the value: their mean is the value, and varies as it does."""
        losses = self.loss(actual, predicted)
        counted = ~np.isnan(losses)
        if counted.all():
            return losses
        value = self.value(actual, predicted, weights)
        return value + np.where(counted, losses - value, 0) / weighted.mean(counted, weights)

    def interval(self, actual: Floats, predicted: Floats, resampler: Resampler) -> Interval:
        shares = self.shares(actual, predicted, resampler.weights)
        if shares is None:
            return Interval(self.value(actual, predicted, resampler.weights))
        return resampler.mean_loss(shares)

    def difference(self, actual: Floats, first: Floats, second: Floats, resampler: Resampler) -> Interval:
        """The first predictions' value minus the second's, with a paired interval."""
        weights = resampler.weights
        value = self.value(actual, first, weights) - self.value(actual, second, weights)
        ours, theirs = self.shares(actual, first, weights), self.shares(actual, second, weights)
        return _around(value, None if ours is None or theirs is None else ours - theirs, resampler)

    def gain(self, actual: Floats, predicted: Floats, rival: Floats, resampler: Resampler) -> Interval:
        """The share of the rival's error that the predictions remove, with a paired interval."""
        weights = resampler.weights
        error, rival_error = self.value(actual, predicted, weights), self.value(actual, rival, weights)
        if rival_error <= 1e-12 * error or rival_error == 0:
            # Nothing can be gained on a rival that makes no error.
            return Interval(0.0, 0.0, 0.0) if error == 0 else Interval(-1.0, -1.0, -1.0)
        ratio = error / rival_error
        ours, theirs = self.shares(actual, predicted, weights), self.shares(actual, rival, weights)
        shares = None if ours is None or theirs is None else (ratio * theirs - ours) / rival_error
        return _around(1 - ratio, shares, resampler).clipped(highest=1)


class RootMetric(Metric):
    """The square root of the mean loss."""

    def value(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
        return float(np.sqrt(super().value(actual, predicted, weights)))

    def shares(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> Floats:
        losses, root = self.loss(actual, predicted), self.value(actual, predicted, weights)
        return (root + losses / root) / 2 if root else losses

    def interval(self, actual: Floats, predicted: Floats, resampler: Resampler) -> Interval:
        _, low, high = resampler.mean_loss(self.loss(actual, predicted))
        value = self.value(actual, predicted, resampler.weights)
        return Interval(value) if low is None or high is None else Interval(value, low**0.5, high**0.5)


class MedianMetric(Metric):
    def value(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
        return weighted.median(self.loss(actual, predicted), weights)

    def shares(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> Floats:
        losses = self.loss(actual, predicted)
        step = min(0.5, 0.7 * len(losses) ** (-1 / 3))
        below, median, above = weighted.quantiles(losses, [0.5 - step, 0.5, 0.5 + step], weights)
        shares: Floats = median + np.sign(losses - median) * (above - below) / (4 * step)
        return shares

    def interval(self, actual: Floats, predicted: Floats, resampler: Resampler) -> Interval:
        """From the interval for the share of rows below the median (Woodruff 1952)."""
        losses, value = self.loss(actual, predicted), self.value(actual, predicted, resampler.weights)
        _, low, high = _around(0.5, (losses <= value).astype(np.float64), resampler).clipped(0, 1)
        if low is None or high is None:
            return Interval(value)
        return Interval(value, *weighted.quantiles(losses, [low, high], resampler.weights).tolist())


class MaxMetric(Metric):
    """The largest loss. A sample says nothing of how much larger the next can be, so it has no interval."""

    def value(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
        losses = self.loss(actual, predicted)
        return float((losses if weights is None else losses[weights > 0]).max())

    def shares(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> None:
        return None


class ExplainedMetric(Metric):
    """One minus the mean loss over that of the best constant for these very rows."""

    def value(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
        return 1 - super().value(actual, predicted, weights) / weighted.mean(
            self._flat(actual, weights), weights
        )

    def shares(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> Floats:
        flat, value = self._flat(actual, weights), self.value(actual, predicted, weights)
        return value - (self.loss(actual, predicted) - (1 - value) * flat) / weighted.mean(flat, weights)

    def interval(self, actual: Floats, predicted: Floats, resampler: Resampler) -> Interval:
        value = self.value(actual, predicted, resampler.weights)
        return _around(value, self.shares(actual, predicted, resampler.weights), resampler).clipped(highest=1)

    def _flat(self, actual: Floats, weights: Floats | None) -> Floats:
        if np.ptp(actual if weights is None else actual[weights > 0]) == 0:
            raise UndefinedError(
                "The target is the same in every test row, so there is no variation to explain."
            )
        return self.loss(actual, np.full_like(actual, self.best_constant(actual, weights)))


def _around(value: float, shares: Floats | None, resampler: Resampler) -> Interval:
    """An interval about `value`, as wide as that of the mean of `shares`."""
    if shares is None:
        return Interval(value)
    centre, low, high = resampler.mean(shares)
    if low is None or high is None:
        return Interval(value)
    return Interval(value, value + (low - centre), value + (high - centre))
