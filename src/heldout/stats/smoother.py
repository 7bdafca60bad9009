"""A smooth surface through noisy points, which finds for itself the columns that matter.

It is ridge regression on Gaussian bumps. After each fit the columns are weighted by the surface's mean
squared slope along them (Radhakrishnan, Beaglehole, Pandit and Belkin 2024), so idle ones fade away.
"""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats
from heldout._rows import as_columns, spread, squares

_BUMPS = 200
_SHARPNESS_BY_ROUND = (0.25, 0.25, 0.5, 0.5, 2.0)
_PENALTIES = np.logspace(-9, 1, 21)  # as shares of the largest eigenvalue
_BINS = 8


@dataclass(frozen=True)
class Smoother:
    relevance: Floats  # each column's weight in a squared distance; they sum to 1
    sharpness: float
    centres: Floats
    heights: Floats
    level: Floats
    expected_error: float  # squared, on new rows, by generalised cross-validation

    def predict(self, x: Floats) -> Floats:
        return self.level + _bumps(x, self.centres, self.sharpness * self.relevance) @ self.heights


def fit_smoother(x: Floats, y: Floats) -> Smoother:
    """`x` has standardised columns, and rows in random order. If `y` has columns, each gets a surface."""
    relevance = shares(marginal_relevance(x, y)) / 2 + 0.5 / x.shape[1]
    centres, fits = x[: min(_BUMPS, len(x) // 2)], []
    for sharpness in _SHARPNESS_BY_ROUND:
        bumps = _bumps(x, centres, sharpness * relevance)
        heights, level, error = _ridge(bumps, y)
        fits.append(Smoother(relevance, sharpness, centres, heights, level, error))
        slopes = (
            (bumps @ (each[:, None] * centres) - x * (bumps @ each)[:, None]) * relevance
            for each in as_columns(heights).T
        )
        relevance = shares(np.sum([(each**2).mean(axis=0) for each in slopes], axis=0))
    return min(fits, key=lambda fit: fit.expected_error)


def marginal_relevance(x: Floats, y: Floats) -> Floats:
    """The variance of `y` that each column explains alone, beyond what chance would."""
    centred, variance, explained = as_columns(y - y.mean(axis=0)), spread(y), []
    for column in x.T:
        bins = np.searchsorted(np.quantile(column, np.arange(1, _BINS) / _BINS), column)
        sizes = np.bincount(bins)
        between = sum((np.bincount(bins, each) ** 2 / sizes.clip(min=1)).sum() for each in centred.T)
        explained.append(between - (np.count_nonzero(sizes) - 1) * variance)
    return np.array([max(0, each) / len(y) for each in explained], dtype=np.float64)


def shares(amounts: Floats) -> Floats:
    total = float(amounts.sum())
    return amounts / total if total > 0 else np.full(len(amounts), 1 / len(amounts))


def squared_distances(first: Floats, second: Floats, weights: Floats) -> Floats:
    distances: Floats = first @ (-2 * weights * second).T
    distances += (first**2 @ weights)[:, None]
    distances += second**2 @ weights
    return distances


def _bumps(x: Floats, centres: Floats, weights: Floats) -> Floats:
    exponents = squared_distances(x, centres, -weights)
    return np.exp(exponents, out=exponents)


def _ridge(features: Floats, y: Floats) -> tuple[Floats, Floats, float]:
    """Coefficients, intercept and expected squared error, at the penalty that makes the last least."""
    means, centred = features.mean(axis=0), y - y.mean(axis=0)
    features = features - means
    sizes, axes = np.linalg.eigh(features.T @ features)
    sizes = sizes.clip(min=0)
    along = axes.T @ (features.T @ centred)
    shrunk = sizes + _PENALTIES[:, None] * max(sizes[-1], 1e-9)
    left = np.vdot(centred, centred) - (squares(along) * (2 * shrunk - sizes) / shrunk**2).sum(axis=1)
    errors = left / len(y) / (1 - (1 + (sizes / shrunk).sum(axis=1)) / len(y)) ** 2
    best = errors.argmin()
    coefficients = axes @ (along.T / shrunk[best]).T
    return coefficients, y.mean(axis=0) - means @ coefficients, float(errors[best])
