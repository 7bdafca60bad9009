"""Find conditions on one or two binned columns under which an event is more or less common than its stated chances.

The stated chances are first bent, in their order, to fit all rows, so that what is wrong everywhere makes no slice.
The test is a likelihood ratio for a shift in the log odds, as in Zhang and Neill (2016), Identifying Significant
Predictive Bias in Classifiers. Unlike a normal approximation, it holds for rare events. Its level is divided among
all the events and conditions that could have been tried.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, isotonic_regression
from scipy.special import expit, logit, ndtri, stdtrit

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.slice_search import (
    FEWEST_DEGREES,
    FEWEST_ROWS,
    LEVEL,
    MOST_SLICES,
    PAIRED_AT_FIRST,
    PAIRED_LATER,
    Binned,
    Found,
    allowed_sizes,
    count_tries,
    overlaps,
    rows_of,
    shortlist,
)

_SLACK = 0.65  # The quick score of the shortlist is a cautious one.
_FEW_EVENTS = 4
_TINY = 1e-9
_LARGEST_SHIFT = 50.0


class Event(NamedTuple):
    happened: Bools
    chances: Floats
    signs: Sequence[int] = (1, -1)  # too common, and too rare
    strata: Ints | None = None  # the chances of each are bent on their own
    order: Floats | None = None  # a better one than that of the chances, to bend them in


def find_surprises(
    columns: Sequence[Binned],
    events: Sequence[Event],
    units: Callable[[], Iterable[Ints]],
    matters: Callable[[Event, Found, Bools], bool],
) -> list[tuple[int, Found]]:
    """Confirmed slices, clearest first, each with the position of its event. Of equal ones, the earlier event wins.

    `units` gives ways to label rows that may depend on each other. `matters` is also given the rows that earlier
    slices left, and may turn a slice down.
    """
    found: list[tuple[int, Found]] = []
    left = np.ones(len(events[0].happened), bool)
    levels = LEVEL / len(events) / count_tries(columns)
    while len(found) < MOST_SLICES and left.sum() >= 2 * FEWEST_ROWS:
        paired = PAIRED_LATER if found or len(events) > _FEW_EVENTS else PAIRED_AT_FIRST
        trials = [_Trial(event, left) for event in events]
        candidates = [
            (at, candidate)
            for at, trial in enumerate(trials)
            for candidate in trial.candidates(columns, -ndtri(levels), paired)
            if not any(overlaps(candidate.inside, earlier.inside) for _, earlier in found)
        ]
        # The higher bar for pairs makes a second condition earn its place.
        candidates.sort(key=lambda pair: round(pair[1].bar ** 2 - pair[1].score ** 2, 3))
        for at, candidate in candidates:
            level = levels[len(candidate.choice) - 1]
            if matters(events[at], candidate, left) and all(
                trials[at].is_confirmed(candidate, labels, level) for labels in units()
            ):
                found.append((at, candidate))
                left = left & ~candidate.inside
                break
        else:
            break
    return found


class _Trial:
    """One event, among the rows that are left. The others are neutral."""

    def __init__(self, event: Event, left: Bools) -> None:
        self._event, self._left, self._chances = event, left, np.zeros(len(left))
        strata = np.zeros(len(left), np.int64) if event.strata is None else event.strata
        order = event.chances if event.order is None else event.order
        for stratum in np.unique(strata[left]):
            rows = left & (strata == stratum)
            self._chances[rows] = _recalibrated(order[rows], event.happened[rows])
        self._residuals = event.happened * left - self._chances
        self._variances = self._chances * (1 - self._chances)

    def candidates(self, columns: Sequence[Binned], bars: Floats, paired: int) -> list[Found]:
        allowed, whole = allowed_sizes(len(self._left)), self._variances.sum()
        if not whole:
            return []

        def quick_score(rows: Ints, excess: Floats, variance: Floats) -> Floats:
            """From Bernstein's inequality, so that one rare event makes no slice."""
            spread = variance * (1 - variance / whole) + np.abs(excess) / 3
            return np.asarray(allowed[rows] * excess / np.sqrt(spread.clip(min=_TINY)))

        values, found = [self._residuals, self._variances], []
        for choice, sign in shortlist(columns, values, quick_score, self._event.signs, _SLACK * bars, paired):
            inside, bar = rows_of(columns, choice), float(bars[len(choice) - 1])
            score = (self._deviance(inside) + self._deviance(~inside)) ** 0.5
            # A condition loses by taking in rows again that have been taken.
            score *= self._left[inside].mean() ** 0.5
            if score > bar:
                found.append(Found(choice, inside, sign, score, bar))
        return found

    def _deviance(self, rows: Bools) -> float:
        """Twice the log likelihood that these rows gain from the best shift in their log odds."""
        rows = rows & (self._variances > 0)
        chances, sizes = np.unique(self._chances[rows], return_counts=True)
        odds = logit(chances)
        count = np.clip(self._event.happened[rows].sum(), _TINY, sizes.sum() - _TINY)
        if not len(chances):
            return 0.0
        shift = brentq(lambda by: sizes @ expit(odds + by) - count, -_LARGEST_SHIFT, _LARGEST_SHIFT)
        return max(
            0.0, 2 * float(shift * count - sizes @ (np.logaddexp(0, odds + shift) - np.logaddexp(0, odds)))
        )

    def is_confirmed(self, found: Found, labels: Ints, level: float) -> bool:
        """Whether it clears the bar once rows with one label count for less, by the more cautious of two estimates."""
        units = np.unique(labels, return_inverse=True)[1]
        if units.max() + 1 == len(units):
            return True

        def together(values: Floats) -> float:
            """The sum of products over the pairs of rows that share a unit."""
            return float(np.square(np.bincount(units, values)).sum() - values @ values)

        inside, spreads = found.inside & self._left, np.sqrt(self._variances)
        own = np.where(inside, self._residuals - self._residuals[inside].mean(), 0.0)
        # A slice of a few units hides their luck from its own estimate, but all the units together show it.
        shared = np.clip(together(self._residuals) / max(together(spreads), _TINY), 0, 1)
        inflation = 1 + max(
            0.0,
            together(own) / max(float(own @ own), _TINY),
            shared * together(np.where(inside, spreads, 0.0)) / self._variances[inside].sum(),
        )
        return bool(found.score > -stdtrit(max(units.max(), FEWEST_DEGREES), level) * inflation**0.5)


def _recalibrated(chances: Floats, happened: Bools) -> Floats:
    """The chances in the same order that fit best."""
    _, keys, counts = np.unique(chances, return_inverse=True, return_counts=True)
    return np.asarray(
        isotonic_regression(np.bincount(keys, happened) / counts, weights=counts).x[keys].clip(0, 1)
    )
