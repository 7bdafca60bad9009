"""Whether the values bear out a guess at which rows are which."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.scripts.rows.column import rounded
from heldout.scripts.rows.table import Table, spread

EQUAL, MONOTONE, FUNCTION = range(3)
ENOUGH = 10  # rows that speak against a wrong pairing, before a right one is believed
_COLUMNS = 40
_ROWS = 400
_BINS = 10


class Follower(NamedTuple):
    """A column of ours that one of theirs decides."""

    ours: int
    theirs: int
    how: int
    evidence: int
    is_varied: bool  # most of its values differ, so it tells rows apart on its own


@dataclass(frozen=True)
class Agreement:
    followers: tuple[Follower, ...] = ()
    strays: int = 0  # columns that vary, and follow none
    is_slid: bool = (
        False  # both have the same layout, but ours follow other columns, as later windows of a series do
    )

    @property
    def equal(self) -> set[int]:
        return {follower.ours for follower in self.followers if follower.how == EQUAL}

    @property
    def followed(self) -> set[int]:
        return {follower.ours for follower in self.followers}

    @property
    def proven(self) -> list[Follower]:
        """Without those that are equal only because they hardly vary."""
        return [follower for follower in self.followers if follower.evidence >= ENOUGH]

    @property
    def share(self) -> float:
        return len(self.followers) / max(1, len(self.followers) + self.strays)

    @property
    def convinces(self) -> bool:
        if self.is_slid:
            return False
        if any(f.is_varied and f.how != FUNCTION and f.evidence >= ENOUGH for f in self.followers):
            return True
        return self.share >= 0.5 and sum(follower.evidence for follower in self.followers) >= ENOUGH


def agreement(
    ours: Table,
    theirs: Table,
    positions: Ints,
    *,
    columns: Ints | None = None,
    rows: int = _ROWS,
    enough: int = ENOUGH,
) -> Agreement:
    """On a sample of the rows that have a position.

    Dates and counters follow each other under any pairing that keeps their order. So a column's evidence is the
    number of rows that contradict it once the pairing is moved by one row.
    """
    paired = np.flatnonzero(positions >= 0)
    paired = paired[spread(len(paired), rows)]
    if not len(paired) or not theirs.width:
        return Agreement()
    columns = ours.some_columns(_COLUMNS) if columns is None else columns
    sample = _Sample(theirs.block(positions[paired]), theirs.names)
    followers, strays = list[Follower](), 0
    for number, values in zip(columns.tolist(), ours.block(paired, columns).T, strict=True):
        name = ours.names[number]
        bits = rounded(values).view(np.uint32)
        changes = int((bits[1:] != bits[:-1]).sum())
        is_varied = 2 * len(np.unique(bits)) > len(bits)
        if equals := sample.places.get(bits.tobytes()):
            named = [place for place in equals if name and theirs.names[place] == name]
            following = [place for place in equals if followers and place == followers[-1].theirs + 1]
            followers.append(Follower(number, (named or following or equals)[-1], EQUAL, changes, is_varied))
        elif changes >= enough:
            if found := sample.leader(values, name, enough):
                followers.append(Follower(number, *found, is_varied))
            else:
                strays += 1
    is_alike = ours.main.width == theirs.main.width > 1 and ours.main.labels == theirs.main.labels
    is_moved = all(follower.ours != follower.theirs for follower in followers if follower.is_varied)
    is_slid = is_alike and strays > 0 and is_moved and any(follower.is_varied for follower in followers)
    return Agreement(tuple(followers), strays, is_slid)


@dataclass
class _Sample:
    block: Floats
    names: list[str | None]

    @cached_property
    def places(self) -> dict[bytes, list[int]]:
        places: dict[bytes, list[int]] = {}
        for place, column in enumerate(rounded(self.block).T):
            places.setdefault(column.tobytes(), []).append(place)
        return places

    @cached_property
    def _sorted(self) -> tuple[Ints, Floats]:
        order = np.argsort(self.block, axis=0, kind="stable")
        return order, _steps(np.take_along_axis(self.block, order, axis=0))

    @cached_property
    def _has_ties(self) -> Bools:
        return np.asarray((self._sorted[1] == 0).any(axis=0))

    def leader(self, values: Floats, name: str | None, enough: int) -> tuple[int, int, int] | None:
        """The column that best decides these values, how, and on what evidence."""
        splits, turns = self._breaks(values, slice(None))
        places = np.flatnonzero((splits == 0) & ((turns == 0) | self._has_ties))
        moved_splits, moved_turns = self._breaks(np.roll(values, 1), places)
        is_monotone = turns[places] == 0
        # Values that all differ are much less likely to fall in order by chance.
        weight = 2 if len(np.unique(values)) == len(values) else 1
        evidence = moved_splits + is_monotone * moved_turns * weight
        levels = (self._sorted[1][:, places] > 0).sum(axis=0)
        ranked = [
            (name is None or self.names[places[at]] != name, levels[at], not is_monotone[at], -at)
            for at in np.flatnonzero(evidence >= enough).tolist()
        ]
        if not ranked:
            return None
        best = -min(ranked)[-1]
        return int(places[best]), MONOTONE if is_monotone[best] else FUNCTION, int(evidence[best])

    def _breaks(self, values: Floats, places: Ints | slice) -> tuple[Ints, Ints]:
        """For each column, how often the values differ where it does not, and how often they turn back.

        Gaps on either side count for nothing, since they may have been filled or made.
        """
        order, rises = self._sorted[0][:, places], self._sorted[1][:, places]
        steps = _steps(values[order])
        ups, downs = steps > 0, steps < 0
        rising = rises > 0
        up, down = (ups & rising).sum(axis=0), (downs & rising).sum(axis=0)
        turns = np.minimum(up, down)
        if (bins := len(np.unique(values))) <= min(
            _BINS, len(values) // 10
        ):  # their labels may be in any order
            turns = np.minimum(turns, np.maximum(up + down - bins + 1, 0))
        return ((ups | downs) & (rises == 0)).sum(axis=0), turns


def _steps(block: Floats) -> Floats:
    with np.errstate(invalid="ignore", over="ignore"):
        return np.diff(block, axis=0)
