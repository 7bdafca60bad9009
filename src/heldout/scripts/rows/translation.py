"""Guesses at how one column's values were made from another's, when it is not known which rows are which."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.scripts.rows.column import Column, rounded
from heldout.scripts.rows.table import spread

FEW = 30  # levels, up to which a column may be categories
_CURVES: tuple[Callable[[Floats], Floats], ...] = (np.positive, np.log1p, np.log, np.sqrt, np.negative)
_PROBES = 5  # at each end, where values lie furthest apart


@dataclass(eq=False)
class Translation:
    """Codes for the levels of both columns, and last for their gaps, that are equal where the cells are one."""

    ours: Column
    theirs: Column
    our_codes: Ints
    their_codes: Ints
    is_exact: bool = False

    def of_rows(self) -> tuple[Ints, Ints]:
        return self.our_codes[self.ours.codes], self.their_codes[self.theirs.codes]

    @cached_property
    def misfit(self) -> float:
        """How far the codes' shares differ, in standard errors of a G-test."""
        size = min(FEW, len(self.their_codes))
        seen, known = (
            np.bincount(codes * size // len(self.their_codes), column.counts, size)
            for codes, column in ((self.our_codes, self.ours), (self.their_codes, self.theirs))
        )
        expected = np.maximum(known, 0.5) * seen.sum() / known.sum()
        g = 2 * float(np.sum(seen * np.log(np.maximum(seen, 1) / expected)))
        return (max(g, 0) - size) / sqrt(2 * size)


def exact(ours: Column, theirs: Column) -> Iterator[Translation]:
    if not len(theirs.levels):
        return
    probes = rounded(ours.levels[spread(len(ours.levels), 2 * _PROBES)]).astype(float)
    near = theirs.levels[_nearest(theirs.levels, probes)]
    if 2 * (rounded(near) == probes).sum() <= len(probes):
        return
    levels, theirs_at = np.unique(rounded(theirs.levels), return_inverse=True)
    own = rounded(ours.levels)
    at = np.searchsorted(levels, own).clip(max=len(levels) - 1)
    yield _with_gaps(ours, theirs, np.where(levels[at] == own, at, -1), theirs_at, is_exact=True)


def recoded(ours: Column, theirs: Column) -> Iterator[Translation]:
    """Categories as codes, or any change that keeps the order, if no level is missing."""
    if theirs.labels:
        yield from (replace(found, is_exact=False) for found in exact(ours, theirs.ordinal))
    count = len(theirs.levels)
    # Any two columns can be put in the same order, so only values that repeat say anything.
    repeats = 2 * count <= len(ours.cells) or (
        np.array_equal(ours.counts, theirs.counts) and ours.counts[:-1].max(initial=0) > 1
    )
    if len(ours.levels) != count or not repeats:
        return
    places = np.arange(count)
    yield _with_gaps(ours, theirs.ordinal, places, places)
    if count <= FEW:
        by_share = np.argsort(theirs.counts[:-1])[np.argsort(np.argsort(ours.counts[:-1]))]
        yield _with_gaps(ours, theirs, by_share, places)
        yield _with_gaps(ours, theirs.ordinal, places[::-1], places)


def rescaled(ours: Column, theirs: Column) -> Iterator[Translation]:
    """Scaled and shifted, perhaps after a logarithm or a root."""
    own, theirs = ours.levels, theirs.ordinal
    if ours.labels or not 3 <= len(own) <= len(theirs.levels) + 1 or not np.isfinite(own).all():
        return
    is_narrow = bool((rounded(own) == own).all())
    blur = (1e-6 if is_narrow else 1e-11) * max(np.abs(own).max(), own[-1] - own[0]) / (own[-1] - own[0])
    shares = (own - own[0]) / (own[-1] - own[0])
    is_counter = len(own) > FEW // 3 and np.ptp(ours.counts[:-1]) == 0 and np.ptp(np.diff(shares)) <= 4 * blur
    if is_counter and len(ours.cells) < FEW * len(own):  # it would fit any stretch of another counter
        return
    reach = min(len(theirs.levels) - len(own) + 2, 6 * len(theirs.cells) // len(ours.cells) + 4, 60)
    for curve in _CURVES:
        with np.errstate(all="ignore"):
            curved = curve(theirs.levels)
        if not np.isfinite(curved[[0, -1]]).all():
            continue
        way = 1 if curved[0] < curved[-1] else -1
        levels = curved[::way]
        for low, span in _stretches(shares, levels, blur, reach, spare=theirs.has_gaps):
            wanted = low + shares * span
            at = _nearest(levels, wanted)
            is_near = np.abs(levels[at] - wanted) <= blur * span
            if (~is_near).sum() <= theirs.has_gaps:
                # Levels that rounding may have mixed up count as one.
                merged = np.append(0, np.cumsum(np.diff(levels) > 2 * blur * span))
                yield _with_gaps(ours, theirs, np.where(is_near, merged[at], -1), merged[::way])


def _stretches(
    shares: Floats, levels: Floats, blur: float, reach: int, *, spare: int
) -> list[tuple[float, float]]:
    """Our least and greatest values are among their few least and greatest. These pairs put others on levels too."""
    lows, highs = (grid.ravel() for grid in np.meshgrid(levels[:reach], levels[::-1][:reach]))
    lows, spans = lows[highs > lows], (highs - lows)[highs > lows]
    misses = np.zeros(len(lows), dtype=np.int64)
    for share in np.unique(np.append(shares[1:-1][:_PROBES], shares[1:-1][-_PROBES:])):
        wanted = lows + share * spans
        misses += np.abs(levels[_nearest(levels, wanted)] - wanted) > blur * spans
        kept = misses <= spare
        lows, spans, misses = lows[kept], spans[kept], misses[kept]
        if not len(lows):
            break
    return list(zip(lows[:8].tolist(), spans[:8].tolist(), strict=True))


def _nearest(levels: Floats, values: Floats) -> Ints:
    above = np.minimum(np.searchsorted(levels, values), len(levels) - 1)
    below = np.maximum(above - 1, 0)
    with np.errstate(invalid="ignore"):
        return np.where(values - levels[below] < levels[above] - values, below, above)


def _with_gaps(
    ours: Column, theirs: Column, own: Ints, known: Ints, *, is_exact: bool = False
) -> Translation:
    """Our values that they lack (-1) stand for their gaps. If there are none, the likeliest fillers may too."""
    gap = len(theirs.levels)
    codes = np.arange(gap + 1)
    if theirs.has_gaps and not ours.has_gaps and len(own) and (own >= 0).all():
        counts = ours.counts[:-1]
        expected = np.bincount(known, theirs.counts[:-1])[own] * len(ours.cells) / len(theirs.cells)
        codes[own[np.argmax((counts - expected) / np.sqrt(expected + 1))]] = gap
        if len(own) > 3:
            codes[own[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]] = gap
    return Translation(ours, theirs, np.append(codes[own], gap), np.append(codes[known], gap), is_exact)
