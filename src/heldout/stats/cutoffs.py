"""The cheapest cutoff between two classes.

On few rows the cheapest of all cutoffs is mostly luck. So the choice starts from the one that is best for true
probabilities, and moves only as far as the rows give evidence for.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import expit

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.recalibration import corrected

# Standard errors by which a cutoff must be cheaper: one that was named beforehand, and the best of many.
_ONE_RIVAL, _MANY_RIVALS = 2.0, 3.0
_MOST_TO_RECALIBRATE = 20_000
_QUANTILES = expit(
    np.linspace(-3, 3, 241) + np.linspace(-3, 3, 241) ** 5 / 40
)  # closer together in the tails


class Choice(NamedTuple):
    cutoff: float
    basis: Literal["costs", "recalibration", "search"]


@dataclass(frozen=True)
class Stakes:
    """Rows to decide on."""

    is_positive: Bools
    predicted: Floats  # probabilities or scores
    prices: Floats  # of getting each row wrong
    weights: Floats
    pools: Ints  # which are independent of each other

    def at(self, rows: Ints) -> "Stakes":
        return Stakes(*(values[rows] for values in vars(self).values()))

    def costs(self, cutoff: float | Floats) -> Floats:
        """Of each row."""
        return np.asarray(self.prices * ((self.predicted >= cutoff) != self.is_positive))

    def totals(self, cutoffs: Floats) -> Floats:
        """For each pool, its weighted cost at each of some rising cutoffs."""
        width, stakes = len(cutoffs) + 1, self.prices * self.weights
        cell = self.pools * width + np.searchsorted(cutoffs, self.predicted, side="right")
        let_go = np.bincount(
            cell, np.where(self.is_positive, stakes, -stakes), (self.pools.max() + 1) * width
        )
        flagging_all = np.bincount(self.pools, stakes * ~self.is_positive)
        return np.asarray(flagging_all[:, None] + let_go.reshape(-1, width).cumsum(axis=1)[:, :-1])

    def mean_price(self, among: Bools) -> float:
        weight = self.weights[among].sum()
        return float(self.prices[among] @ self.weights[among] / weight) if weight else 0.0


def round_cutoffs(predicted: Floats) -> Floats:
    """Short numbers, one between each pair of neighbouring quantiles."""
    ends = np.unique(np.quantile(predicted, [0, *_QUANTILES, 1], method="nearest")).tolist()
    return np.array([_shortest(low, high) for low, high in pairwise(ends)])


def _shortest(low: float, high: float) -> float:
    first = -math.ceil(math.log10(high - low))
    tries = (round((low + high) / 2, decimals) for decimals in range(first, first + 3))
    return next((each + 0.0 for each in tries if low < each <= high), high)


def choose_cutoff(stakes: Stakes, cutoffs: Floats, *, are_probabilities: bool) -> Choice:
    """Among `cutoffs`, and for probabilities the one that the prices give. There must be one to choose."""
    miss, false_alarm = stakes.mean_price(stakes.is_positive), stakes.mean_price(~stakes.is_positive)
    even = _break_even(miss, false_alarm)
    cutoffs = np.union1d(cutoffs, [even] * are_probabilities)
    totals = stakes.totals(cutoffs)
    # A few rows with no mistake among them do not show that there is none, so allow for one of each kind.
    unseen = (miss**2 + false_alarm**2) * stakes.weights.mean() ** 2

    def at_worst(than: int, errors: float) -> Floats:
        """What each cutoff may cost beyond one of them."""
        extra = totals - totals[:, [than]]
        bound = extra.sum(axis=0) + errors * np.sqrt(len(extra) * extra.var(axis=0) + unseen)
        return np.where(np.arange(len(cutoffs)) == than, 0, bound)

    smooth = _after_recalibration(stakes, cutoffs, even)
    plain = int(np.searchsorted(cutoffs, even)) if are_probabilities else None
    start = smooth if plain is None or at_worst(plain, _ONE_RIVAL)[smooth] < 0 else plain
    bounds = at_worst(start, _MANY_RIVALS)
    if bounds.min() < 0:
        return Choice(float(cutoffs[bounds.argmin()]), "search")
    return Choice(float(cutoffs[start]), "costs" if start == plain else "recalibration")


def _break_even(miss: float, false_alarm: float) -> float:
    """The probability at which acting costs as much as not acting, to three digits."""
    even = false_alarm / (false_alarm + miss) if false_alarm + miss else 0.5
    return round(even, 2 - math.floor(math.log10(min(even, 1 - even)))) if 0 < even < 1 else even


def _after_recalibration(stakes: Stakes, cutoffs: Floats, even: float) -> int:
    """The position of the cutoff that is cheapest if each row's chance is a smooth function of its rank."""
    order = np.argsort(stakes.predicted, kind="stable")
    some = stakes.at(order[:: 1 + len(order) // _MOST_TO_RECALIBRATE])
    below, through = (np.searchsorted(some.predicted, some.predicted, side) for side in ("left", "right"))
    ranks = (below + through) / (2 * len(below))
    chances = corrected(some.is_positive.astype(np.float64), ranks, some.weights)
    letting_go = np.concatenate([[0], np.cumsum(some.weights * (chances - even))])
    return int(letting_go[np.searchsorted(some.predicted, cutoffs)].argmin())
