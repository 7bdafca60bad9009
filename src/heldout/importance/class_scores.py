"""scikit-learn's scores of a classifier, for many shuffles at once, from the sums that it adds up."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import as_columns
from heldout.importance.links import Link
from heldout.importance.shortcuts import squared_errors

# The same leaves or terms, added in another order, differ by less than this. So such sums are ties.
_TIE = 1e-12
_CLOSE_CALL = 64  # in units of the last place of 1


@dataclass(frozen=True)
class ClassScores:
    link: Link
    actual: Ints  # positions among the model's classes
    weights: Floats | None
    count: int  # of classes

    def calls(self, sums: Floats, settle: Callable[[Bools], Ints]) -> NDArray[np.signedinteger[Any]]:
        """Each row's class. Where rounding would decide, `settle` is asked for the model's own."""
        margin = max(_TIE, _CLOSE_CALL * float(np.finfo(self.link.precision).eps))
        if self.link.is_of_many:
            least = sums.max(axis=-1) - margin
            calls, leaders = np.zeros_like(least, np.int16), np.zeros_like(least, np.int16)
            for at in range(self.count):
                leads = sums[..., at] >= least
                calls += leads * np.int16(at)
                leaders += leads
            is_close = leaders > 1
        else:
            is_above = sums > self.link.middle + margin
            calls, is_close = is_above.view(np.int8), (sums >= self.link.middle - margin) ^ is_above
        if is_close.any():
            calls[is_close] = settle(is_close)
        return calls

    def log_likelihoods(self, sums: Floats, part: slice) -> Floats:
        shares, actual = self.link(sums), self.actual[part]
        if self.link.is_of_many:
            own = shares[..., np.arange(len(actual)), actual]
        else:
            own = shares - (1 - actual)
            np.abs(own, out=own)
        if not self.link.is_log_odds:
            own[own < _TIE] = 0  # no votes, but for rounding, which the logarithm would magnify
        least = float(np.finfo(self.link.precision).eps)
        return np.asarray(np.log(own.clip(least, 1 - least, out=own), out=own))

    def negative_squares(self, sums: Floats, part: slice) -> Floats:
        actual = self.actual[part]
        certain = actual[:, None] == np.arange(self.count) if self.link.is_of_many else actual
        return -squared_errors(self.link(sums.copy(order="K")), certain.astype(np.float64))

    def auc(self, sums: Floats) -> float:
        """Of one prediction for each row. With many classes, the mean of each against the rest."""
        are_in_order = not self.link.is_of_many and self.link.precision is np.float64
        # Sums carry rounding of a fixed size. In a probability made from them, it is relative.
        values, floor = (sums, 1) if are_in_order or not self.link.is_log_odds else (self.link(sums), 0)
        each = zip(as_columns(values).T, self._sides, strict=True)
        return float(np.mean([self._auc(column, *sides, floor) for column, sides in each]))

    def _auc(self, values: Floats, members: Ints, others: Ints, floor: float) -> float:
        inside, outside = values.take(members), values.take(others)
        if self.weights is None:
            inside.sort()
            outside.sort()
        else:
            members, others = members[inside.argsort()], others[outside.argsort()]
            inside, outside = values.take(members), values.take(others)
        slack = _TIE * (np.abs(inside) + floor)
        below = np.searchsorted(outside, inside - slack)
        reached, inside = below.copy(), inside + slack
        tied = np.flatnonzero(outside.take(below, mode="clip") <= inside)
        reached[tied] = np.searchsorted(outside, inside[tied], "right")
        if self.weights is None:
            return float((below.sum() + reached.sum()) / (2 * len(members) * len(others)))
        passed = np.append(0, np.cumsum(self.weights[others]))
        beaten = np.average(passed[below] + passed[reached], weights=self.weights[members])
        return float(beaten / (2 * passed[-1]))

    @cached_property
    def _sides(self) -> list[tuple[Ints, Ints]]:
        """For each sum, the rows of its class and the other rows."""
        classes = range(self.count) if self.link.is_of_many else [1]
        return [(np.flatnonzero(self.actual == at), np.flatnonzero(self.actual != at)) for at in classes]


def breaks_ties_by_rounding(sums: Floats) -> bool:
    """A forest whose leaves hold thirds, say, gives equal votes unequal last bits, and AUC counts those."""
    gaps = np.diff(np.sort(sums, axis=0), axis=0)
    return bool(((gaps > 0) & (gaps < _TIE)).any())
