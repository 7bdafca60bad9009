"""95% intervals for means, by the studentised bootstrap over independent units.

A unit is a row, a group of rows, or a block of time. The method is in Davison and Hinkley (1997),
Bootstrap Methods and their Application, chapter 5.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from heldout._arrays import Floats, Ints

_DRAWS = 999
# Pooling units at random leaves the total, and so its distribution, as it was. It caps the cost.
POOLS = 1000
# With fewer, a resample is too often one unit repeated, and Student's t does better.
_FEWEST_TO_RESAMPLE = 12
_FEWEST_BLOCKS = 6
_BLOCK_IN_MEMORIES = 3
_TAIL = 0.025


class Interval(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None

    def clipped(self, lowest: float = -np.inf, highest: float = np.inf) -> "Interval":
        if self.low is None or self.high is None:
            return self
        return Interval(self.value, max(self.low, lowest), min(self.high, highest))

    def scaled(self, factor: float) -> "Interval":
        if self.low is None or self.high is None:
            return Interval(factor * self.value)
        return Interval(factor * self.value, *sorted((factor * self.low, factor * self.high)))


class Resampler:
    """Intervals over one set of rows. Rows that share a label in `units` are drawn together."""

    def __init__(self, units: Ints, weights: Floats | None = None, seed: int = 0) -> None:
        self.units, self.weights, self.seed = units, weights, seed
        present = np.bincount(units, weights) > 0
        self.unit_count = int(present.sum())
        pool = np.random.default_rng(seed).permutation(self.unit_count) % POOLS
        # Each row's pool. Pools are independent of each other, and there are at most 1,000.
        self.pools: Ints = pool[(np.cumsum(present) - 1).clip(min=0)[units]]
        self._pool_weights = np.bincount(self.pools, weights).astype(np.float64)

    def within(self, rows: Ints) -> "Resampler":
        """The same for some of the rows, given by position."""
        return Resampler(self.units[rows], None if self.weights is None else self.weights[rows], self.seed)

    def totals(self, values: Floats) -> Floats:
        """The weighted sum of `values` in each pool."""
        weighted = values if self.weights is None else values * self.weights
        return np.bincount(self.pools, weighted).astype(np.float64)

    def mean(self, values: Floats) -> Interval:
        """The weighted mean of one value for each row."""
        return self.mean_of_totals(self.totals(values))

    def mean_loss(self, losses: Floats) -> Interval:
        """The same for values that cannot be negative, and so are skewed upwards."""
        totals = self.totals(losses)
        value, low, high = interval = self.mean_of_totals(totals)
        if low is None or high is None or value <= 0:
            return interval.clipped(0)
        # One wild loss makes the standard error as large as the mean, and yet the mean cannot be 0. By Markov's
        # inequality a sample's mean is 40 times the true one in at most one run of 40.
        least = _TAIL * value
        if len(self._pool_weights) < _FEWEST_TO_RESAMPLE:
            factor = float(np.exp((high - value) / value))
            return Interval(value, value / factor, value * factor).clipped(least)
        # Nor does a wild loss unsay the others: the lowest resample has left it out, and been lucky besides.
        lowest = float((self._draws @ totals / (self._draws @ self._pool_weights)).min())
        return interval.clipped(min(value, max(least, lowest)))

    def standard_error(self, values: Floats) -> float:
        return self._centre(self.totals(values))[2]

    def margin(self, values: Floats, least_freedom: int = 0) -> float | None:
        """Half the width of Student's interval for the mean. A single unit has none.

        Where a few units make most of the variance, it is known less well (Satterthwaite 1946).
        """
        _, residuals, error = self._centre(self.totals(values))
        if (size := len(residuals)) < 2:
            return None
        squares = residuals**2
        freedom = 2 * size * squares.mean() ** 2 / squares.var() if squares.var() else size
        return float(stdtrit(min(size - 1, max(freedom, least_freedom)), 1 - _TAIL)) * error

    def mean_of_totals(self, totals: Floats) -> Interval:
        value, residuals, error = self._centre(totals)
        if len(totals) < 2:
            return Interval(value)
        if error <= 1e-13 * abs(value):
            return Interval(value, value, value)
        lower, upper = self._pivots(residuals / np.abs(residuals).max())
        return Interval(value, value - upper * error, value - lower * error)

    def _centre(self, totals: Floats) -> tuple[float, Floats, float]:
        size, weight = len(totals), self._pool_weights.sum()
        value = totals.sum() / weight
        residuals = totals - value * self._pool_weights
        return (
            float(value),
            residuals,
            float(np.sqrt(residuals @ residuals * size / max(size - 1, 1)) / weight),
        )

    def _pivots(self, residuals: Floats) -> tuple[float, float]:
        """The 2.5% and 97.5% points of (estimate - truth) / standard error."""
        size, weights = len(residuals), self._pool_weights
        student = float(stdtrit(size - 1, 1 - _TAIL))
        if size < _FEWEST_TO_RESAMPLE:
            return -student, student
        terms = np.column_stack([residuals, weights, residuals**2, residuals * weights, weights**2])
        total, weight, squares, cross, weight_squares = (self._draws @ terms).T
        shift = total / weight
        spread = (squares - 2 * shift * cross + shift**2 * weight_squares) * size / (size - 1)
        lower, upper = np.quantile(total / np.sqrt(spread.clip(min=1e-18)), [_TAIL, 1 - _TAIL])
        # Resamples that miss the only rows with an error have no spread, and a pivot without bound.
        limit = 10 * student
        return float(np.clip(lower, -limit, -1)), float(np.clip(upper, 1, limit))

    @cached_property
    def _draws(self) -> Floats:
        """How often each pool is drawn in each resample."""
        return _counts_drawn(len(self._pool_weights), self.seed)


@lru_cache(maxsize=2)  # Most of an audit's intervals have the same number of pools.
def _counts_drawn(size: int, seed: int) -> Floats:
    drawn = np.random.default_rng(seed).integers(size, size=(_DRAWS, size))
    drawn += size * np.arange(_DRAWS)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)
    counts.flags.writeable = False
    return counts


def time_blocks(times: Floats, errors: Floats, classes: Floats | None = None) -> Ints:
    """Label rows by blocks of time, long enough that errors in different blocks are nearly independent.

    A classifier's errors are so noisy that they hide how long they hang together, so runs of its `classes` count too.
    """
    size = len(times)
    # The file's order among rows of one time says nothing about time.
    shuffled = np.random.default_rng(0).permutation(size)
    order = shuffled[np.argsort(times[shuffled], kind="stable")]
    in_order = errors[order]
    series = [in_order, np.abs(in_order), *([] if classes is None else [classes[order]])]
    length = _BLOCK_IN_MEMORIES * (max(map(memory, series)) - 1) + 1
    blocks = min(size, max(_FEWEST_BLOCKS, int(size / length)))
    labels = np.empty(size, dtype=np.int64)
    labels[order] = np.arange(size) * blocks // size
    return labels


def forecast_units(series: Ints, steps: Ints, origins: Ints, errors: Floats) -> list[Ints]:
    """The ways in which a forecast's errors may hang together. All series share what happens at one time.

    Only where the test is too short to have blocks of time are the series taken for a sample.
    """
    units = [_blocks_of_steps(times, errors) for times in (steps, origins)]
    is_short = len(np.unique(steps)) < _FEWEST_TO_RESAMPLE
    return [*units, series] if is_short else units


def _blocks_of_steps(steps: Ints, errors: Floats) -> Ints:
    position = np.unique(steps, return_inverse=True)[1]
    rows = np.bincount(position)
    length = (
        _BLOCK_IN_MEMORIES
        * (max(memory(np.bincount(position, e) / rows) for e in (errors, np.abs(errors))) - 1)
        + 1
    )
    return position * min(len(rows), max(_FEWEST_BLOCKS, int(len(rows) / length))) // len(rows)


def memory(series: Floats) -> float:
    """How many values in a row are worth one independent value.

    This is the integrated autocorrelation time, summed while it stays positive (Geyer 1992).
    """
    size = len(series)
    if size < 8 or np.ptp(series) == 0:
        return 1.0
    padded = 1 << (2 * size).bit_length()
    covariance = np.fft.irfft(np.abs(np.fft.rfft(series - series.mean(), padded)) ** 2)[: size // 4 * 2]
    in_pairs = covariance.reshape(-1, 2).sum(axis=1) / covariance[0]
    return max(1.0, float(2 * in_pairs[np.minimum.accumulate(in_pairs) > 0].sum() - 1))
