"""How closely one column determines another, judged so that a few rows can neither make nor break it."""

import numpy as np

from heldout._arrays import Bools, Floats, Ints

KEPT = 0.95  # the share of rows that count; the rest may be corrupt
_KNOTS = 64
_ROWS_A_KNOT = 5


def ranks(values: Floats) -> Floats:
    """From 0 to 1, with ties sharing their middle."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles: Floats = (np.cumsum(counts) - counts / 2) / len(values)
    return middles[codes]


def trimmed_square(errors: Floats) -> float:
    kept = int(np.ceil(KEPT * len(errors)))
    return float(np.partition(errors**2, kept - 1)[:kept].mean())


def unexplained(actual: Floats, predicted: Floats) -> float:
    """A cautious 1 − R² of the rows that have a prediction, at most 1.

    Errors in rank count beside errors in size, since a long tail or two far clusters make any error look
    small. The figure is raised by what luck could have taken off it.
    """
    known = np.isfinite(predicted)
    actual, predicted = actual[known], predicted[known]
    if len(actual) < 2 or not (spread := trimmed_square(actual - np.median(actual))):
        return 1.0
    rank = ranks(actual)
    levels, first = np.unique(actual, return_index=True)
    in_rank = trimmed_square(rank - np.interp(predicted, levels, rank[first])) / trimmed_square(rank - 0.5)
    in_size = trimmed_square(actual - predicted) / spread
    luck = np.exp(6 / np.sqrt(len(actual)))
    return float(min(1, luck * min(in_rank, max(in_size, in_rank / 5))))


def smoothness(x: Floats, y_ranks: Floats) -> float:
    """Near 1 when rows that are neighbours in x are so in y, and near 0 when unrelated. A cheap first look."""
    steps = np.diff(y_ranks[np.argsort(x)])
    return float(1 - np.mean(steps**2) / (2 * y_ranks.var())) if np.ptp(y_ranks) else 0.0


def by_order(x: Floats, y: Floats) -> Floats:
    """The y that stands at each row's rank in x. Nothing is fitted but the direction."""
    rank = ranks(x)
    if np.dot(rank - 0.5, ranks(y) - 0.5) < 0:
        rank = 1 - rank
    return np.sort(y)[(rank * len(y)).astype(np.int64)]


def by_curve(x: Floats, y: Floats, half: Bools) -> Floats:
    """Each half's y, read off a line through the other half's running medians."""
    predicted = np.full(len(y), np.nan)
    for train in (half, ~half):
        order = np.flatnonzero(train)[np.argsort(x[train])]
        if knots := min(_KNOTS, len(order) // _ROWS_A_KNOT):
            size = len(order) // knots
            bins = order[np.linspace(0, len(order) - size, knots).astype(np.int64)[:, None] + np.arange(size)]
            predicted[~train] = np.interp(x[~train], np.median(x[bins], 1), np.median(y[bins], 1))
    return predicted


def by_level(codes: Ints, y: Floats, half: Bools) -> Floats:
    """Each half's y, as the other half's median at the same level. NaN where that has none."""
    predicted = np.full(len(y), np.nan)
    for train in (half, ~half):
        medians = level_medians(codes[train], y[train], int(codes.max()) + 1)
        predicted[~train] = medians[codes[~train]]
    return predicted


def level_medians(codes: Ints, y: Floats, levels: int) -> Floats:
    counts = np.bincount(codes, minlength=levels)
    middles = np.cumsum(counts) - counts + counts // 2
    return np.where(counts > 0, np.append(y[np.lexsort((y, codes))], np.nan)[middles], np.nan)
