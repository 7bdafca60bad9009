"""How much of an error is shared by rows that look alike, and so is not noise.

This is the Gamma test (Stefánsson, Končar and Jones 1997), on errors: what neighbours share is followed
to a distance of zero.
"""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, squares
from heldout.stats.intervals import Resampler
from heldout.stats.smoother import squared_distances

_NEIGHBOURS = 8
_STANDARD_ERRORS = 2
# Far from zero a straight line is a guess, so it may at most double what the neighbours show.
_MOST_STRETCH = 2
_MOST_SHARED = 0.75


class Neighbours(NamedTuple):
    """A line for each row, nearest first."""

    positions: Ints
    distances: Floats  # squared


def nearest(x: Floats, relevance: Floats, apart: list[Ints]) -> Neighbours | None:
    """Rows with the same label in any of `apart` are never neighbours. None if too few others are left."""
    distances = squared_distances(x, x, relevance)
    np.fill_diagonal(distances, np.inf)
    for labels in apart:
        distances[labels[:, None] == labels] = np.inf
    if np.isfinite(distances).sum(axis=1).min() < _NEIGHBOURS:
        return None
    positions = np.argpartition(distances, _NEIGHBOURS - 1, axis=1)[:, :_NEIGHBOURS]
    found = np.take_along_axis(distances, positions, axis=1).clip(min=0)
    return Neighbours(np.take_along_axis(positions, found.argsort(axis=1), axis=1), np.sort(found, axis=1))


def shared_part(errors: Floats, neighbours: Neighbours, units: Ints) -> float:
    """The share of the squared errors that identical rows would have in common; 0 if it may be chance."""
    if not errors.any():
        return 0
    each = as_columns(errors)
    products = np.einsum("ik,ijk->ij", each, each[neighbours.positions]) / np.mean(squares(errors))
    shared = float(products.mean())
    # Most pairs are counted from both ends, which doubles the variance.
    if shared <= _STANDARD_ERRORS * np.sqrt(2) * Resampler(units).standard_error(products.mean(axis=1)):
        return 0
    distances = np.median(neighbours.distances, axis=0)
    at_zero = np.polyfit(distances, products.mean(axis=0), 1)[1] if np.ptp(distances) > 1e-9 else shared
    return min(float(np.clip(at_zero, shared, _MOST_STRETCH * shared)), _MOST_SHARED)
