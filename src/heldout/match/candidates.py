"""The pairs of rows that are worth comparing, counted before any is made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.match.tolerances import Absolute, Relative

_PAIRS_AT_ONCE = 1_000_000
# Each grid column doubles the sorting, which pays only while there are more pairs than this for each row.
_PAIRS_A_ROW = 8
_MOST_GRID_COLUMNS = 4


@dataclass(frozen=True)
class Windows:
    """Rows in an order in which each needs comparing only with the next few."""

    order: Ints
    following: Ints

    @cached_property
    def count(self) -> int:
        return int(self.following.sum())

    def chains(self) -> Ints:
        """For each row, a label that it shares with all the rows that overlapping windows lead to."""
        ends = self.following == 0
        labels = np.empty_like(self.order)
        labels[self.order] = np.cumsum(ends) - ends
        return labels

    def pairs(self) -> Iterator[tuple[Ints, Ints]]:
        cuts = np.searchsorted(np.cumsum(self.following), range(_PAIRS_AT_ONCE, self.count, _PAIRS_AT_ONCE))
        for places in np.split(np.arange(len(self.order)), cuts):
            sizes = self.following[places]
            ahead = np.arange(sizes.sum()) + np.repeat(places + 1 - (np.cumsum(sizes) - sizes), sizes)
            yield np.repeat(self.order[places], sizes), self.order[ahead]


class Axis:
    """A column of numbers with its tolerance."""

    def __init__(self, values: Floats, tolerance: Absolute | Relative) -> None:
        distinct, self._rank = np.unique(values, return_inverse=True)
        self._reach = (np.searchsorted(distinct, tolerance.reach(distinct), side="right") - 1)[self._rank]
        self._steps = tolerance.steps(distinct)

    @cached_property
    def _cell(self) -> Ints:
        return np.unique(np.floor(self._steps), return_inverse=True)[1][self._rank]

    def matches(self, left: Ints, right: Ints) -> np.typing.NDArray[np.bool_]:
        return (self._rank[left] <= self._reach[right]) & (self._rank[right] <= self._reach[left])

    def windows(self, blocks: Ints) -> Windows:
        """Exactly the pairs of one block that match in this column."""
        return _windows(blocks * len(blocks) + self._rank, blocks * len(blocks) + self._reach)

    def grids(self, blocks: Ints) -> list[Ints]:
        """Two ways to cut the blocks, half a cell apart: a pair that matches stays together in one."""
        cuts = (blocks * len(blocks) + (self._cell + shift) // 2 for shift in (0, 1))
        return [np.unique(cut, return_inverse=True)[1] for cut in cuts]


def candidates(blocks: Ints, axes: Sequence[Axis]) -> list[Windows]:
    """Windows that between them hold every pair of one block that matches on all the axes."""
    if not axes:
        return [_windows(blocks, blocks)]
    (best, sweep), *others = sorted(((axis.windows(blocks), axis) for axis in axes), key=lambda w: w[0].count)
    chosen, cuts = [best], [blocks]
    for _, axis in others[:_MOST_GRID_COLUMNS]:
        if count(chosen) <= _PAIRS_A_ROW * len(blocks) * len(chosen):
            break
        finer = [grid for cut in cuts for grid in axis.grids(cut)]
        windows = [sweep.windows(cut) for cut in finer]
        if count(windows) < count(chosen):
            chosen, cuts = windows, finer
    return chosen


def count(windows: Sequence[Windows]) -> int:
    return sum(each.count for each in windows)


def _windows(keys: Ints, reach: Ints) -> Windows:
    order = np.argsort(keys)
    ends = np.searchsorted(keys[order], reach[order], side="right")
    return Windows(order, ends - np.arange(1, len(keys) + 1))
