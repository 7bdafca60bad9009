"""How a target was worked out from the columns that were read."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import permutations
from typing import TypeVar

import numpy as np

from heldout._arrays import Floats, Ints

Key = TypeVar("Key")

_FARTHEST_AHEAD = 200  # rows, for a forecast whose target is a later row's value
_LONGEST_CHANGE = 60  # rows
_ROWS_COMPARED = 300
_ROUNDING = 1e-9  # of the targets' range


def determines(answers: Floats, targets: Floats, *, is_ordered: bool = True) -> bool:
    """Whether the targets are the answers renamed, rescaled or cut into bands."""
    is_known = np.isfinite(answers)
    if not is_known.any():
        return False
    order = np.argsort(answers[is_known])
    gaps, steps = np.diff(answers[is_known][order]), np.diff(targets[is_known][order])
    steps[np.abs(steps) < _ROUNDING * np.ptp(targets)] = 0
    if steps[gaps == 0].any():
        return False
    is_monotone = (steps >= 0).all() or (steps <= 0).all()
    is_banded = np.count_nonzero(steps) < len(np.unique(targets)) <= len(steps) / 2
    return bool(is_monotone or is_banded or not is_ordered or np.mean(gaps == 0) > 0.8)


class Targets:
    """Some rows' targets, set against whole columns."""

    def __init__(self, rows: Ints, values: Floats) -> None:
        found = np.flatnonzero(rows >= 0)
        found = found[:: 1 + len(found) // _ROWS_COMPARED]
        self._rows, self._values = rows[found], values[found]

    def ahead_in(
        self, column: Floats, tried: Iterable[int] = range(_FARTHEST_AHEAD + 1), *, is_ordered: bool = True
    ) -> int | None:
        """How many rows further down the column holds them, if it does."""
        room = len(column) - self._rows.max(initial=0)
        for ahead in (each for each in tried if each < room):
            if determines(column[self._rows + ahead], self._values, is_ordered=is_ordered):
                return ahead
        return None

    def ahead_as_change(self, column: Floats) -> int | None:
        """Likewise for the later end of a change, such as a return or whether a price rose."""
        for span in range(1, min(_LONGEST_CHANGE + 1, len(column))):
            earlier = np.append(np.full(span, np.nan), column[:-span])
            for compare in (np.subtract, np.divide):
                tried = range(_FARTHEST_AHEAD + 1) if span == 1 else (0, span)
                if (ahead := self._ahead_in_numbers(compare(column, earlier), tried)) is not None:
                    return ahead
        return None

    def pairs_in(self, columns: Mapping[Key, Floats]) -> Iterator[tuple[Key, Key]]:
        """Two columns that make them together, such as a price and an area, in both orders."""
        for first, second in permutations(columns, 2):
            made = (f(columns[first], columns[second]) for f in (np.divide, np.subtract, np.multiply, np.add))
            if any(self._ahead_in_numbers(column, [0]) == 0 for column in made):
                yield first, second

    def _ahead_in_numbers(self, column: Floats, tried: Iterable[int]) -> int | None:
        """A column of gaps, as from dividing by zeros, would fit anything."""
        return self.ahead_in(column, tried) if np.isfinite(column).mean() > 0.5 else None
