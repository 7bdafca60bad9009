"""Summaries in which a whole-number weight means the same as repeating the row."""

import numpy as np
from numpy.typing import ArrayLike

from heldout._arrays import Floats


def mean(values: ArrayLike, weights: Floats | None = None) -> float:
    return float(np.average(np.asarray(values, dtype=np.float64), weights=weights))


def variance(values: Floats, weights: Floats | None = None) -> float:
    return mean((values - mean(values, weights)) ** 2, weights)


def quantiles(values: Floats, shares: ArrayLike, weights: Floats | None = None) -> Floats:
    """Where a share falls exactly between two values, their midpoint, as for the usual median."""
    shares = np.asarray(shares, dtype=np.float64)
    if weights is None:
        return np.asarray(np.quantile(values, shares, method="averaged_inverted_cdf"))
    values, weights = values[weights > 0], weights[weights > 0]
    order = np.argsort(values)
    reached = np.cumsum(weights[order])
    # Sums of weights such as 0.1 carry rounding error, which must not decide which side a tie falls on.
    wanted, slack = shares * reached[-1], 1e-11 * reached[-1]
    sides = np.searchsorted(reached, [wanted - slack, wanted + slack]).clip(max=len(values) - 1)
    result: Floats = values[order[sides]].mean(axis=0)
    return result


def median(values: Floats, weights: Floats | None = None) -> float:
    return float(quantiles(values, [0.5], weights)[0])
