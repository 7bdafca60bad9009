"""Whether a column was made as a target's mean in groups.

A mean from any other rows misses that of a group's own rows by a standard error or so. Only one that was made from
those very rows hits it, group after group.
"""

from collections import Counter

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.trimmed_fit import quantile, trimmed_fit

_HIT, _FITTED_HIT = 0.05, 0.02  # in standard errors; chance comes so near in 4% and 2% of groups
_MOST_GROUPS = 0.6  # the share that must be hit
_FEWEST_GROUPS, _FEWEST_TO_FIT = 4, 16
_GROUPS_FITTED = 1000
_FADING = (1, 2, 5, 10, 20)  # numbers of rows over which a smoothing may fade
_SAME_FACTOR = 1e-7
SMALL_SLOPES = 30
_LARGE_SLOPES = 60
_PASSES = 3
_ROWS_IN_CACHE = 1 << 15
_MEANS_A_TOTAL = 1.25


def is_group_mean(x: Floats, y: Floats, groups: Ints, is_test: Bools) -> bool:
    """Plain, smoothed or rescaled, and over rows that include the test's. `x` is constant in each group."""
    if _is_shrunk_alike(x, y, groups, is_test):
        return True
    miss = _usual_miss(x, y, groups, is_test)
    if miss > 1:
        return False
    # Where the test is a sliver of each group, a mean of the training rows comes near as well.
    train, tested = ~is_test, np.isin(groups, groups[is_test])
    return _usual_miss(x[train], y[train], groups[train], tested[train]) >= min(miss, 0.5) - 1e-6


def follows_the_counts(x: Floats, y: Floats, groups: Ints) -> bool:
    """However a mean is smoothed, groups of one size and total share it.

    Where the target has few values, many do, and their means follow from their sizes closely enough to fool a fit.
    """
    _, first, codes, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    facts = np.column_stack([sizes, np.bincount(codes, y).round(9), x[first]])
    return len(np.unique(facts, axis=0)) <= _MEANS_A_TOTAL * len(np.unique(facts[:, :2], axis=0))


def parted(y: Floats, groups: Ints) -> Ints:
    """Groups whose means are equal share a value. If `y` is whole, a mean's denominator tells of their size."""
    sizes, totals = np.bincount(groups), np.bincount(groups, y).round().astype(np.int64)
    least = sizes // np.gcd(sizes, totals)
    if (y % 1).any() or (least == 1).all():
        return groups
    usual = np.median(least[groups][least[groups] > 1])
    parts = (sizes // (least * np.ceil(usual / least))).clip(min=1).astype(np.int64)
    # Dealt out in the order of the target, each part keeps the mean.
    place = np.argsort(np.lexsort((y, groups)))
    return np.asarray((np.cumsum(parts) - parts)[groups] + place % parts[groups])


def _is_shrunk_alike(x: Floats, y: Floats, groups: Ints, is_test: Bools) -> bool:
    """Smoothing pulls groups of one size towards the overall mean by one factor.

    That shows even where whole numbers give several groups the same value, and so hide their sizes.
    """
    _, first, codes, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    tested = np.bincount(codes, is_test) > 0
    values, at = np.unique(x[first][tested], return_index=True)
    factors = np.sort((values - y.mean()) / ((np.bincount(codes, y) / sizes)[tested][at] - y.mean()))
    is_repeat = (np.diff(factors) < _SAME_FACTOR) & (factors[1:] > 0) & (factors[1:] < 1 - _HIT / 10)
    return bool(len(factors) >= _FEWEST_TO_FIT and is_repeat.mean() > _MOST_GROUPS)


def _usual_miss(x: Floats, y: Floats, groups: Ints, counted: Bools) -> float:
    """In the groups that have a counted row, under the best kind of mean, as a multiple of a hit."""
    _, first, codes, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    means = np.bincount(codes, y) / sizes
    spreads = np.bincount(codes, (y - means[codes]) ** 2) / sizes
    varied = np.bincount(codes, y != y[first][codes]) > 0
    telling = np.flatnonzero(varied & (np.bincount(codes, counted) > 0))
    if len(telling) < _FEWEST_GROUPS:
        return np.inf
    telling = telling[:: -(-len(telling) // _GROUPS_FITTED)]
    x, sizes, means, spreads = x[first][telling], sizes[telling], means[telling], spreads[telling]
    errors = np.sqrt(spreads / (sizes - 1))
    # In a grid every group has the same mean, which any column would hit.
    if np.median(np.abs(means - np.median(means)) / errors) < 3 * _HIT:
        return np.inf
    misses = [np.abs(means - x) / _HIT]
    # A count or a year may follow the means of a balanced table as closely, once it is fitted to them.
    if len(np.unique(x)) >= _FEWEST_TO_FIT and (x % 1).any():
        pulls = np.array([1 / sizes, spreads / sizes, *(np.exp(-sizes / rows) for rows in _FADING)])
        terms = np.stack([np.broadcast_to(x, pulls.shape), pulls, pulls * x], axis=1)
        misses += list(np.abs(trimmed_fit(terms, means)[1]) / _FITTED_HIT)
    return float(quantile(np.array(misses) / errors, _MOST_GROUPS).min())


def is_mean_of_others(x: Floats, y: Floats, groups: Ints, is_test: Bools) -> bool:
    """Leave-one-out, in known groups: the higher a row's target, the lower its value, exactly."""
    sizes = np.bincount(groups)[groups]
    own = y - np.bincount(groups, y)[groups] / sizes
    telling = is_test & (own != 0)
    if telling.sum() < _FEWEST_TO_FIT:
        return False
    shift = -own[telling] / (sizes[telling] - 1)
    return bool(np.quantile(np.abs((x - (y - own))[telling] / shift - 1), _MOST_GROUPS) < 2 * _HIT)


def groups_of_others(x: Floats, y: Floats) -> Ints:
    """Groups in which `x` is the mean of the other rows. Any other row is a group of its own.

    In a group of m + 1 rows, y + m × x is the same for all, and is their sum: they lie on a line of slope −m.
    """
    groups, rounding, free = np.arange(len(x)), _rounding(x), np.arange(len(x))
    slopes = [*_steep_slopes(x, y), *range(SMALL_SLOPES, 0, -1)]
    # With whole numbers, lines cross at rows. Each group that is taken out clears the lines of others.
    for _ in range(_PASSES):
        left = len(free)
        for others in slopes:
            if len(free) > others:
                members = free[_on_lines(x[free], y[free], others, 2 * others * rounding)]
                groups[members] = members[:, :1]
                free = np.setdiff1d(free, members, assume_unique=True) if len(members) else free
        if len(free) == left:
            break
    return groups


def on_some_lines(x: Floats, y: Floats, most: int) -> Bools:
    """About `most` rows, among which some groups of each small size are whole, if `x` is a mean of others."""
    kept, step = np.zeros(len(x), dtype=np.bool_), len(x) // most
    slopes, shares = np.arange(1, SMALL_SLOPES + 1), [0.5, 0.5 + most / SMALL_SLOPES / len(x)]
    lows, highs = np.quantile(y[::step] + slopes[:, None] * x[::step], shares, axis=1)
    for start in range(0, len(x), _ROWS_IN_CACHE):
        part = slice(start, start + _ROWS_IN_CACHE)
        for others, low, high in zip(slopes, lows, highs, strict=True):
            sums = y[part] + others * x[part]
            kept[part] |= (low < sums) & (sums <= high)
    return kept


def _on_lines(x: Floats, y: Floats, others: int, tolerance: float) -> Ints:
    """A row of positions for each group of `others` + 1."""
    sums = y + others * x
    if not _may_crowd(sums, others + 1, others * tolerance):
        return np.empty((0, others + 1), dtype=np.int64)
    order = np.argsort(sums)
    starts = np.flatnonzero(np.diff(sums[order], prepend=-np.inf) > tolerance)
    sizes, y = np.diff(starts, append=len(x)), y[order]
    # Groups with equal sums lie on one line. They are parted again at random.
    is_group = sizes % (others + 1) == 0
    if is_group.any():
        totals = np.add.reduceat(y, starts) * (others + 1) / sizes
        is_group &= np.abs(totals - sums[order[starts]]) <= tolerance
        is_group &= np.minimum.reduceat(y, starts) < np.maximum.reduceat(y, starts)
    members: Ints = order[is_group.repeat(sizes)]
    return members.reshape(-1, others + 1)


def _may_crowd(values: Floats, count: int, width: float) -> bool:
    """False only if no `count` values lie within `width`. It takes no sort: half of them would share a cell."""
    cells = np.floor(values / (2 * width))
    if not np.abs(cells).max() < 2**50:
        return True
    slots = cells.astype(np.int64) & ((1 << len(values).bit_length()) - 1)
    return bool(2 * np.bincount(slots).max() >= count)


def _rounding(x: Floats) -> float:
    """The most by which a value may differ from the one that was worked out."""
    single = 1e-7 * float(np.abs(x).max())
    for decimals in range(9):
        if np.allclose(x, x.round(decimals), rtol=1e-12, atol=0):
            return max(0.5 * 10.0**-decimals, single)
    return single if (x == x.astype(np.float32)).all() else single / 1e4


def _steep_slopes(x: Floats, y: Floats) -> list[int]:
    """The rows of a large group have nearly the same x, so neighbours in x often show its slope."""
    order = np.argsort(x)
    slopes = -np.diff(y[order]) / np.diff(x[order])
    whole = slopes[(slopes > SMALL_SLOPES) & (slopes < len(x)) & (np.abs(slopes - slopes.round()) < 0.05)]
    return [slope for slope, _ in Counter(whole.round().astype(int).tolist()).most_common(_LARGE_SLOPES)]
