"""Tallies of one value for each test row.

In memory a tally keeps its rows. In a partition it keeps sums for pools of rows, and those add up across
partitions. Both answer the same questions, so a figure is derived from them in one way only.
"""

import copy
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats import weighted
from heldout.stats.intervals import POOLS, Resampler

T = TypeVar("T")


class _Sharing:
    def shared(self, work: Callable[..., T], actual: Floats, predicted: Floats, *settings: float) -> T:
        """`work(actual, predicted, self, *settings)`, done once for metrics that ask for it one after another."""
        latest = vars(self).setdefault("_latest", {})
        known = latest.get(key := (work, *settings))
        if known is None or known[0]() is not actual or known[1]() is not predicted:
            # The result holds a copy, since a circle of references would keep large arrays alive.
            result = work(actual, predicted, copy.copy(self), *settings)
            known = latest[key] = weakref.ref(actual), weakref.ref(predicted), result
        return cast(T, known[2])

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_latest"}


@dataclass(frozen=True)
class ByRow(_Sharing):
    """Makes tallies that keep their rows. Without `drawn`, each row is resampled on its own."""

    weights: Floats | None = None
    drawn: Resampler | None = None

    def tally(self, values: Floats | Bools, *, spread: bool = False) -> "RowTally":
        return RowTally(np.asarray(values, dtype=np.float64), self)

    def within(self, at: Ints) -> "ByRow":
        return ByRow(None if self.weights is None else self.weights[at], self.drawn and self.drawn.within(at))


@dataclass(frozen=True)
class RowTally:
    values: Floats  # NaN leaves its row out
    by: ByRow

    @cached_property
    def resampler(self) -> Resampler:
        return self.by.drawn or Resampler(np.arange(self.rows), self.by.weights)

    @property
    def part_weights(self) -> Floats | None:
        """Those of `shares` and `deviations`."""
        return self.by.weights

    @cached_property
    def _counted(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def left_out(self) -> int:
        return self.rows - int(self._counted.sum())

    @cached_property
    def mean(self) -> float:
        weights = self.by.weights
        if not self.left_out:
            return weighted.mean(self.values, weights)
        return weighted.mean(self.values[self._counted], None if weights is None else weights[self._counted])

    @property
    def shares(self) -> Floats:
        """Each row's first-order part in the mean: their mean is the mean, and varies as it does."""
        if not self.left_out:
            return self.values
        counted = weighted.mean(self._counted, self.by.weights)
        return self.mean + np.where(self._counted, self.values - self.mean, 0) / counted

    @property
    def deviations(self) -> Floats:
        """Squared, from the mean."""
        return (self.values - self.mean) ** 2

    @property
    def extremes(self) -> tuple[float, float]:
        return _extremes(self.values if self.by.weights is None else self.values[self.by.weights > 0])


@dataclass(frozen=True)
class ByPool(_Sharing):
    """Makes tallies that add up. Rows that must be resampled together have the same pool in every partition."""

    pools: Ints
    weights: Floats | None = None

    def tally(self, values: Floats | Bools, *, spread: bool = False) -> "PoolTally":
        """`spread` also keeps what `deviations` needs."""
        values = np.asarray(values, dtype=np.float64)
        absent = np.isnan(values)
        counted = self._sums(~absent) if absent.any() else self._pool_weights
        totals = self._sums(np.where(absent, 0, values) if absent.any() else values)
        squares = self._sums((values - _ratio(totals, counted)[self.pools]) ** 2) if spread else 0 * totals
        return PoolTally(
            len(values), int(absent.sum()), _extremes(values), self._pool_weights, counted, totals, squares
        )

    def within(self, at: Ints) -> "ByPool":
        return ByPool(self.pools[at], None if self.weights is None else self.weights[at])

    @cached_property
    def _pool_weights(self) -> Floats:
        return np.bincount(self.pools, self.weights, POOLS).astype(np.float64)

    def _sums(self, values: Floats | Bools) -> Floats:
        terms = values if self.weights is None else values * self.weights
        return np.bincount(self.pools, terms, POOLS).astype(np.float64)


@dataclass(frozen=True)
class PoolTally:
    """A pool stands for its rows as one row with their weight and their mean."""

    rows: int
    left_out: int
    extremes: tuple[float, float]
    # For each pool:
    weights: Floats
    counted: Floats  # the weight of the rows that are not left out
    totals: Floats
    squares: Floats  # about the pool's own mean, where they keep their digits

    def __add__(self, other: "PoolTally") -> "PoolTally":
        # Squares about different means are joined as in Chan, Golub and LeVeque (1979).
        apart = _ratio(self.totals, self.counted) - _ratio(other.totals, other.counted)
        between = apart**2 * _ratio(self.counted * other.counted, self.counted + other.counted)
        return PoolTally(
            self.rows + other.rows,
            self.left_out + other.left_out,
            (min(self.extremes[0], other.extremes[0]), max(self.extremes[1], other.extremes[1])),
            self.weights + other.weights,
            self.counted + other.counted,
            self.totals + other.totals,
            self.squares + other.squares + between,
        )

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler(np.arange(len(self.part_weights)), self.part_weights)

    @property
    def part_weights(self) -> Floats:
        return self.weights[self.weights > 0]

    @property
    def mean(self) -> float:
        return float(self.totals.sum() / self.counted.sum())

    @property
    def shares(self) -> Floats:
        counted = self.counted.sum() / self.weights.sum()
        excess = _ratio(self.totals - self.mean * self.counted, self.weights * counted)
        return (self.mean + excess)[self.weights > 0]

    @property
    def deviations(self) -> Floats:
        within = _ratio(self.squares, self.weights)
        return (within + (_ratio(self.totals, self.weights) - self.mean) ** 2)[self.weights > 0]


Tally = RowTally | PoolTally
Tallying = ByRow | ByPool


def _extremes(values: Floats) -> tuple[float, float]:
    return float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))


def _ratio(above: Floats, below: Floats) -> Floats:
    """0 for an empty pool."""
    return above / np.where(below > 0, below, np.inf)
