"""Where the rows of one table stand in another, as far as that can be told."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Link:
    """Each of our rows is one of their rows of the same kind. Kinds count from 0, and -1 is none."""

    ours: Ints
    theirs: Ints
    is_pinned: bool = False  # each of their rows is a kind of its own, numbered by its position
    was_copied: bool = False  # copies were seen on the way, which coarser kinds may now hide
    is_doubtful: bool = False  # it rests on a pairing of columns that chance could have given

    @classmethod
    def pinned(cls, positions: Ints, rows: int) -> "Link":
        return cls(np.asarray(positions, dtype=np.int64), np.arange(rows), is_pinned=True)

    @classmethod
    def same(cls, rows: int) -> "Link":
        return cls.pinned(np.arange(rows), rows)

    @classmethod
    def by_keys(cls, ours: NDArray[Any], theirs: NDArray[Any]) -> "Link":
        keys = np.concatenate([ours, theirs])
        if len(keys) and keys.min() >= 0 and keys.max() < 8 * len(keys):  # these need no sort
            is_used = np.zeros(int(keys.max()) + 1, dtype=bool)
            is_used[keys] = True
            kinds = (np.cumsum(is_used) - 1)[keys]
        else:
            kinds = np.unique(keys, return_inverse=True)[1]
        return cls(kinds[: len(ours)], kinds[len(ours) :])

    @cached_property
    def kinds(self) -> int:
        return int(max(self.ours.max(initial=0), self.theirs.max(initial=0))) + 1

    @cached_property
    def wanted(self) -> Ints:
        """How many rows of each kind we have."""
        return tally(self.ours, self.kinds)

    @cached_property
    def offered(self) -> Ints:
        return tally(self.theirs, self.kinds)

    @cached_property
    def choices(self) -> Ints:
        """How many of their rows each of ours could be."""
        return pick(self.offered, self.ours, 0)

    @property
    def found(self) -> Bools:
        return self.choices > 0

    @cached_property
    def excess(self) -> int:
        """Rows that we have more often than they do."""
        return int(np.maximum(self.wanted - self.offered, 0)[self.offered > 0].sum())

    @cached_property
    def likelihood(self) -> float:
        """Of our rows, as draws from theirs, in logs and up to a constant."""
        return float(np.log(np.maximum(self.choices, 0.01)).sum())

    @property
    def has_copies(self) -> bool:
        return self.was_copied or self.excess > 0

    def split_by(self, ours: Ints, theirs: Ints) -> "Link":
        """With kinds that also agree in these codes, which count from -1."""
        span = int(max(ours.max(initial=0), theirs.max(initial=0))) + 2
        finer = Link.by_keys((self.ours + 1) * span + ours + 1, (self.theirs + 1) * span + theirs + 1)
        ours, theirs = np.where(self.ours < 0, -1, finer.ours), np.where(self.theirs < 0, -1, finer.theirs)
        return replace(self, ours=ours, theirs=theirs, is_pinned=False)

    def then(self, onward: "Link") -> "Link":
        """To where their rows stand in a third table."""
        marks = self.has_copies or onward.has_copies, self.is_doubtful or onward.is_doubtful
        if self.is_pinned:
            return Link(pick(onward.ours, self.ours), onward.theirs, onward.is_pinned, *marks)
        first, second = join(self.theirs, self.kinds, onward.ours, onward.kinds)
        return Link(pick(first, self.ours), pick(second, onward.theirs), False, *marks)

    def positions(self, *, from_end: bool = False) -> Ints:
        """Rows of one kind take different candidates, in order, for as long as there are any."""
        if self.is_pinned:
            return self.ours
        found = self.found
        kinds, choices = self.ours[found], self.choices[found]
        turns = turn_in_kind(kinds) + from_end * np.maximum(choices - self.wanted[kinds], 0)
        starts = np.cumsum(self.offered) - self.offered + (self.theirs < 0).sum()
        positions = np.full(len(self.ours), -1)
        positions[found] = np.argsort(self.theirs, kind="stable")[starts[kinds] + turns % choices]
        return positions


def tally(kinds: Ints, count: int) -> Ints:
    return np.bincount(kinds + 1, minlength=count + 1)[1:]


def pick(values: Ints, places: Ints, otherwise: int = -1) -> Ints:
    """A place of -1 gives `otherwise`."""
    return np.append(values, otherwise)[places]


def turn_in_kind(kinds: Ints) -> Ints:
    """How many earlier rows are of each row's kind."""
    order = np.argsort(kinds, kind="stable")
    turns = np.empty(len(kinds), dtype=np.int64)
    turns[order] = np.arange(len(kinds)) - np.searchsorted(kinds[order], kinds[order])
    return turns


def join(first: Ints, firsts: int, second: Ints, seconds: int) -> tuple[Ints, Ints]:
    """The same rows are sorted into kinds in two ways. New numbers for both, such that kinds that meet are one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    both = (first >= 0) & (second >= 0)
    meetings = (np.ones(both.sum(), dtype=bool), (first[both], firsts + second[both]))
    graph = coo_array(meetings, shape=(firsts + seconds, firsts + seconds))
    kinds = connected_components(graph, directed=False)[1].astype(np.int64)
    return kinds[:firsts], kinds[firsts:]
