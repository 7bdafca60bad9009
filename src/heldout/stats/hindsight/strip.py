"""Series laid end to end, and the rule by which any test finds a look-ahead in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints

_MOST_PLACES = 2000
_FEWEST_COUNTED = 15
_MOST_WRONG = 0.05
_TIMES_WORSE, _MORE_WRONG = 4, 8  # than the best account from known steps
_NEAR, _FURTHEST_LEAD = 8, 31


class Used(NamedTuple):
    """Steps count from the row's own."""

    statistic: str
    first: int | None
    last: int
    is_transformed: bool = False
    stride: int = 1


class Misses(NamedTuple):
    """Of each of several accounts of a column."""

    wrong: Ints
    counted: Ints

    def rates(self, fewest: float = _FEWEST_COUNTED) -> Floats:
        return np.where(self.counted >= fewest, self.wrong / self.counted.clip(min=1), 1.0)


def stands_out(wrong: int, counted: int, rivals: list[Misses]) -> bool:
    """Whether an account is nearly always right, where every honest one is clearly not."""
    if counted < _FEWEST_COUNTED or wrong > _MOST_WRONG * counted:
        return False
    least = min((float(rival.rates(counted / 2).min(initial=1)) for rival in rivals), default=1)
    return least * counted >= _TIMES_WORSE * wrong + _MORE_WRONG


def misses_of(is_wrong: Bools, is_counted: Bools) -> Misses:
    return Misses((is_wrong & is_counted).sum(axis=0), is_counted.sum(axis=0))


@dataclass(frozen=True, eq=False)
class Strip:
    """Each array has an entry for every place: one step of one series."""

    series: Ints  # ascending
    steps: Ints
    rows: Ints  # in the table, or -1 where no row is to be examined
    horizon: int  # in places
    season: int
    is_in_days: bool = False  # of the calendar, where the steps are working days
    skips_gaps: bool = False  # whether a window that lacks a value is taken from the others, or is unknown

    @cached_property
    def sample(self) -> Ints:
        """Places that have a row, in random order."""
        return np.random.default_rng(0).permutation(np.flatnonzero(self.rows >= 0))[:_MOST_PLACES]

    @cached_property
    def length(self) -> int:
        """That of the series of a typical place."""
        return int(np.median(np.bincount(self.series)[self.series]))

    @cached_property
    def unknown(self) -> Ints:
        """The steps to try as the latest that a column uses: all near ones, and some between and beyond."""
        horizon, season = self.horizon, self.season
        steps = {*range(1 - horizon, _NEAR - horizon), *range(-_FURTHEST_LEAD, _FURTHEST_LEAD + 1)}
        steps |= {horizon, season, -season, -2 * season, -3 * season}
        return np.array(
            sorted(step for step in steps if -min(horizon, self.length) < step <= self.length // 2)
        )

    @cached_property
    def known(self) -> Ints:
        """The nearest known steps, and those of the same phase as an unknown one."""
        start = -(-self.horizon // self.season) * self.season
        steps = {*range(self.horizon, self.horizon + _NEAR), *range(start, start + min(self.season, 25) + 1)}
        return -np.array(sorted(steps))

    def of(self, column: Floats) -> Floats:
        """A column of the table, place by place."""
        return np.where(self.rows >= 0, column[self.rows], np.nan)

    def holds(self, places: Ints, steps: Ints) -> Bools:
        """For each place and each of the steps from it, whether that is still within its series."""
        there = places[:, None] + steps
        is_inside = (there >= 0) & (there < len(self.series))
        return np.asarray(is_inside & (self.series.take(there, mode="clip") == self.series[places, None]))

    def around(self, values: Floats, places: Ints, steps: Ints) -> Floats:
        """The values there, or NaN."""
        return np.where(self.holds(places, steps), values.take(places[:, None] + steps, mode="clip"), np.nan)
