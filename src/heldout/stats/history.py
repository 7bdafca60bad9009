"""The values of many series at whole steps of time, some of which may be missing."""

from functools import cached_property

import numpy as np
import polars as pl

from heldout._arrays import Floats, Ints


class History:
    """A cell is one series at one step. Cells are in that order, and rows that share one are averaged."""

    def __init__(self, series: Ints, steps: Ints, values: Floats) -> None:
        self._first, self._span = int(steps.min()), int(np.ptp(steps)) + 3
        self._keys, self.cells = np.unique(self._key(series, steps), return_inverse=True)
        self.series: Ints = self._keys // self._span
        self.steps: Ints = self._keys % self._span + self._first - 1
        self.values: Floats = np.bincount(self.cells, values) / np.bincount(self.cells)

    def latest(self, series: Ints, steps: Ints, of: Floats | None = None) -> Floats:
        """The value, or any figure `of` the cells, at each series' last cell up to the step. NaN if there is none."""
        cells = self._last_cells(self._key(series, steps))
        is_there = (cells >= 0) & (self.series[cells] == series)
        return np.where(is_there, (self.values if of is None else of)[cells], np.nan)

    def at(self, series: Ints, steps: Ints, of: Floats | None = None) -> Floats:
        """The same at the very step."""
        keys = self._key(series, steps)
        cells = self._last_cells(keys)
        return np.where(self._keys[cells] == keys, (self.values if of is None else of)[cells], np.nan)

    def running_mean(self, figures: Floats) -> Floats:
        """For each cell, that of its series so far. NaN is passed over."""
        known = ~np.isnan(figures)
        frame = pl.DataFrame({"series": self.series, "sum": np.where(known, figures, 0), "count": known})
        sums = frame.select(pl.col("sum", "count").cum_sum().over("series"))
        with np.errstate(invalid="ignore"):
            return np.asarray(sums["sum"].to_numpy() / sums["count"].to_numpy())

    def changes(self, lag: int) -> Floats:
        """How far each cell is from the one so many steps before."""
        return np.abs(self.values - self.at(self.series, self.steps - lag))

    @cached_property
    def bounds(self) -> tuple[Ints, Ints]:
        """For each cell, the first and the last of its series."""
        sizes = np.bincount(self.series)
        ends = np.cumsum(sizes)
        return (ends - sizes)[self.series], (ends - 1)[self.series]

    @property
    def missing_steps(self) -> int:
        """Between each series' first and last."""
        return int((np.diff(self.steps) - 1)[np.diff(self.series) == 0].sum())

    def _key(self, series: Ints, steps: Ints) -> Ints:
        # A spare place at each end keeps a step beyond the range within its own series.
        return series * self._span + np.clip(steps - self._first + 1, 0, self._span - 1)

    def _last_cells(self, keys: Ints) -> Ints:
        return np.searchsorted(self._keys, keys, side="right") - 1
