"""How alike the rows that share a key are."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints

_PAIRS = 600
_FEWEST_PAIRS = 20


class Likeness(NamedTuple):
    alike: Floats  # per column: 0 when sharing the key means nothing, 1 when it settles the value
    constant: Bools  # per column: it hardly ever changes within a group, and often between groups


class Comparer:
    """Compares pairs of rows, given in random order, column by column."""

    def __init__(self, ranked: Floats, is_category: Bools, random: np.random.Generator) -> None:
        self._ranked, self._is_category, self._random = ranked, is_category, random
        self._at_random = self._distance(*random.integers(len(ranked), size=(2, 4 * _PAIRS)))

    def likeness(self, groups: Ints, *, ordered: bool) -> Likeness | None:
        """None if too few rows share a key. `groups` counts from 0; -1 is a missing key.

        Rows with the same measurement are alike in whatever correlates with it, but so are rows with the
        next value up. So an `ordered` key only counts for what it adds over its neighbours.
        """
        order = np.argsort(groups, kind="stable")[(groups < 0).sum() :]
        in_order = groups[order]
        starts = np.flatnonzero(in_order[1:] == in_order[:-1])
        if len(starts) < _FEWEST_PAIRS:
            return None
        starts = self._random.permutation(starts)[:_PAIRS]
        within = self._distance(order[starts], order[starts + 1])
        between = self._at_random
        if ordered:
            first, after = (np.searchsorted(in_order, in_order[starts], side) for side in ("left", "right"))
            neighbours = np.where(after < len(order), after, first - 1)
            between = np.minimum(between, self._distance(order[starts], order[neighbours]))
        scale = np.where(self._at_random > 0, self._at_random, np.inf)
        alike = (between - within) / scale
        # A column that nearly all rows agree on stays constant by chance.
        telling = between * len(starts) >= 8
        return Likeness(alike, (within <= 0.03 * between) & (alike >= 0.4) & telling & (between >= 0.1))

    def _distance(self, first: Ints, second: Ints) -> Floats:
        gaps = np.abs(self._ranked[first] - self._ranked[second])
        mean: Floats = np.where(self._is_category, gaps > 0, gaps).mean(axis=0)
        return mean
