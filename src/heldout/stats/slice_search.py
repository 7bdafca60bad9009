"""Find conditions on one or two binned columns under which a per-row value runs high or low.

The test is on ranks, so skew and outliers cannot fool it, and its level is divided among all the
conditions that could have been tried (Bonferroni).
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from heldout._arrays import Bools, Floats, Ints

FEWEST_ROWS = 15
_SMALLEST_SHARE, _LARGEST_SHARE = 0.01, 0.6
LEVEL = 0.002  # for each direction, once for single conditions and once for pairs
PAIRED_AT_FIRST, PAIRED_LATER = 20, 8  # columns; those that look worst alone
_SHORTLIST = 16  # single conditions, and as many pairs
MOST_SLICES = 4
_OVERLAP = 0.5
# Allowing for strata can only raise a score, so the shortlist must take some that fall short.
_STRATA_SLACK = 0.6
FEWEST_DEGREES = 30

Choice = tuple[tuple[int, int], ...]  # a column and one of its conditions, once or twice


class Binned(NamedTuple):
    codes: Ints  # each row's bin
    members: Floats  # 1 where a condition (row) takes in a bin (column)


class Found(NamedTuple):
    choice: Choice
    inside: Bools
    sign: int
    score: float  # in standard errors
    bar: float  # the score that it had to reach


def find_slices(
    columns: Sequence[Binned],
    values: Floats,
    units: Ints,
    matters: Callable[[Found, Bools], bool],
    signs: Sequence[int] = (1,),
    strata: Ints | None = None,
) -> list[Found]:
    """Confirmed slices, clearest first. Each must stand out among the rows that earlier ones left.

    Rows that share a label in `units` may depend on each other. With `strata`, a row is compared only
    with those of its stratum. `matters` is given a slice and the rows left, and may turn the slice down.
    """
    found: list[Found] = []
    units = np.unique(units, return_inverse=True)[1]
    layers = np.zeros(len(values), np.int64) if strata is None else strata
    left = np.ones(len(values), bool)
    tries = count_tries(columns)
    while columns and len(found) < MOST_SLICES and left.sum() >= 2 * FEWEST_ROWS:
        # Rows already taken are neutral, so a condition loses by taking them in again.
        scores = np.zeros(len(values))
        scores[left] = ranks(values[left], layers[left])
        spread = float(scores[left].std())
        if not spread:
            break
        scores /= spread
        bars = -ndtri(LEVEL / tries)
        paired = PAIRED_LATER if found else PAIRED_AT_FIRST
        candidates = []
        nearly = bars * (1 if strata is None else _STRATA_SLACK)
        for choice, sign in shortlist(columns, [scores], _standardised(len(scores)), signs, nearly, paired):
            inside = rows_of(columns, choice)
            if not any(overlaps(inside, earlier.inside) for earlier in found):
                contrast = centred(inside.astype(np.float64), layers)
                score = sign * (contrast @ scores) / max(float(contrast @ contrast), 1) ** 0.5
                candidates.append(Found(choice, inside, sign, float(score), float(bars[len(choice) - 1])))
        # The higher bar for pairs makes a second condition earn its place.
        candidates.sort(key=lambda slice_: slice_.bar**2 - slice_.score**2)
        for candidate in candidates:
            level = LEVEL / tries[len(candidate.choice) - 1]
            if _is_confirmed(candidate, scores, units, layers, level) and matters(candidate, left):
                found.append(candidate)
                left = left & ~candidate.inside
                break
        else:
            break
    return found


def overlaps(first: Bools, second: Bools) -> bool:
    """Whether most of the smaller set lies in the larger."""
    return bool((first & second).sum() > _OVERLAP * min(first.sum(), second.sum()))


def ranks(values: Floats, strata: Ints | None = None) -> Floats:
    """Each value's rank in its stratum, from -0.5 to 0.5. Ties share their mean rank."""
    _, keys, counts = np.unique(values, return_inverse=True, return_counts=True)
    if strata is None or not strata.any():
        return np.asarray((np.cumsum(counts) - counts / 2)[keys] / len(values) - 0.5)
    _, keys, counts = np.unique(strata * len(counts) + keys, return_inverse=True, return_counts=True)
    sizes = np.bincount(strata)
    return np.asarray(
        ((np.cumsum(counts) - counts / 2)[keys] - np.cumsum(sizes)[strata]) / sizes[strata] + 0.5
    )


def centred(values: Floats, strata: Ints) -> Floats:
    return np.asarray(values - (np.bincount(strata, values) / np.bincount(strata).clip(min=1))[strata])


def count_tries(columns: Sequence[Binned]) -> Floats:
    """How many single conditions and how many pairs there are, whether or not the search reaches them."""
    counts = np.array([len(column.members) for column in columns], dtype=np.float64)
    return np.array([counts.sum(), (counts.sum() ** 2 - counts @ counts) / 2]).clip(min=1)


def rows_of(columns: Sequence[Binned], choice: Choice) -> Bools:
    return np.asarray(np.logical_and.reduce([columns[c].members[k][columns[c].codes] > 0 for c, k in choice]))


def allowed_sizes(rows: int) -> Bools:
    """For each count from 0 to `rows`, whether a slice may hold so many."""
    counts = np.arange(rows + 1)
    return (counts >= max(FEWEST_ROWS, _SMALLEST_SHARE * rows)) & (counts <= _LARGEST_SHARE * rows)


def _standardised(size: int) -> Callable[[Ints, Floats], Floats]:
    counts = np.arange(size + 1)
    scale = allowed_sizes(size) / np.sqrt((counts * (1 - counts / size)).clip(min=1))
    return lambda rows, totals: totals * scale[rows]


def shortlist(
    columns: Sequence[Binned],
    values: Sequence[Floats],
    score: Callable[..., Floats],
    signs: Sequence[int],
    bars: Floats,
    paired: int,
) -> list[tuple[Choice, int]]:
    """The best condition of the best columns and pairs of columns, with its direction.

    `score` is given each condition's count of rows, and its total of each of `values`.
    """

    def best(places: tuple[int, ...]) -> list[tuple[float, Choice, int]]:
        first, last = columns[places[0]], columns[places[-1]]
        shape = tuple(columns[place].members.shape[1] for place in places)
        cells = first.codes if len(places) == 1 else first.codes * shape[1] + last.codes
        sums = [
            first.members @ np.bincount(cells, by, shape[0] * shape[-1] ** (len(shape) - 1)).reshape(shape)
            for by in (None, *values)
        ]
        rows, *totals = sums if len(places) == 1 else [each @ last.members.T for each in sums]
        z = score(rows.astype(np.int64), *totals)
        ends = [np.unravel_index(z.argmax() if sign > 0 else z.argmin(), z.shape) for sign in signs]
        return [
            (sign * float(z[end]), tuple(zip(places, map(int, end), strict=True)), sign)
            for sign, end in zip(signs, ends, strict=True)
        ]

    singles = sorted((one for place in range(len(columns)) for one in best((place,))), reverse=True)
    promising = sorted(list(dict.fromkeys(choice[0][0] for _, choice, _ in singles))[:paired])
    pairs = sorted((one for places in combinations(promising, 2) for one in best(places)), reverse=True)
    return [
        (choice, sign)
        for family, bar in zip((singles, pairs), bars, strict=True)
        for z, choice, sign in family[:_SHORTLIST]
        if z > bar
    ]


def _is_confirmed(slice_: Found, scores: Floats, units: Ints, strata: Ints, level: float) -> bool:
    """Whether the score clears the bar under the most cautious of three estimates of its variance."""
    if slice_.score <= slice_.bar:
        return False
    contrast = centred(slice_.inside.astype(np.float64), strata)
    total, independent = contrast @ scores, contrast @ contrast
    residuals = scores - contrast * total / independent
    variance = max(independent, np.square(np.bincount(units, contrast * residuals)).sum())
    sizes = np.bincount(units)
    if pairs := sizes @ (sizes - 1):
        # A slice of a few units hides their luck from the estimate above, but all the units together show it.
        shared = (np.square(np.bincount(units, scores)).sum() - scores @ scores) / pairs
        together = np.square(np.bincount(units, contrast)).sum()
        variance = max(variance, independent + np.clip(shared, 0, 1) * (together - independent))
    return bool(abs(total) > -stdtrit(max(len(sizes) - 1, FEWEST_DEGREES), level) * np.sqrt(variance))
