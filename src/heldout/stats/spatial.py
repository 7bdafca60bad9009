"""Whether values hang together among near neighbours in a plane, and how far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.dependence import ranks

NEAREST, _AROUND = 4, 24
_DEGREE = 4
_POINTS_A_TERM, _POINTS_A_CELL, _POINTS_A_TILE = 8, 4, 50
_MOST_TILES_A_SIDE = 6
_WILD = 3  # standard deviations
_FADED = 0.1  # of the likeness of nearest neighbours


class Likeness(NamedTuple):
    correlation: float
    z: float  # in standard errors of chance


def left_by(terms: Floats, values: Floats) -> Floats:
    """What a linear fit on the columns of `terms` leaves of `values`."""
    terms, values = terms - terms.mean(axis=0), values - values.mean()
    gram = terms.T @ terms
    gram += np.diag(1e-8 * gram.diagonal() + 1e-12)
    left: Floats = values - terms @ np.linalg.solve(gram, terms.T @ values)
    return left


def bends(values: Floats, pieces: int) -> Floats:
    """Terms for a curve in one column: its values, and straight pieces of its ranks."""
    knots = np.arange(pieces) / pieces
    return np.column_stack([values / (values.std() or 1), np.maximum.outer(ranks(values), knots)])


def tamed(values: Floats) -> Floats:
    """Centred, with the wild ones pulled in."""
    for _ in range(3):
        values = (values - values.mean()).clip(-_WILD * values.std(), _WILD * values.std())
    centred: Floats = values - values.mean()
    return centred


def strips(values: Floats) -> Ints:
    """Bands of equal count. Two columns' bands cross in cells of a few points."""
    return np.asarray(ranks(values) * np.sqrt(len(values) / _POINTS_A_CELL), dtype=np.int64)


def likeness_in_cells(across: Ints, up: Ints, values: Floats) -> float:
    """A quick look: the correlation of centred `values` within the cells of two columns' `strips`."""
    cells = across * (up.max() + 1) + up
    totals, counts, squares = np.bincount(cells, values), np.bincount(cells), values @ values
    return float((totals @ totals - squares) / max(counts @ counts - len(cells), 1) * len(cells) / squares)


class Plane:
    """The distinct points among some rows. Rows at one point are a thing that recurs, and not neighbours."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        _, self.rows, self._spot = np.unique(points @ [1, 1j], return_index=True, return_inverse=True)
        self._points = points[self.rows]
        self._tree = KDTree(self._points)
        # For each point those around it, the nearest first.
        found = self._tree.query(self._points, min(_AROUND, len(self.rows)))[1]
        self.around: Ints = np.asarray(found, dtype=np.int64)[:, 1:]

    def at_points(self, values: Floats) -> Floats:
        """From a value for each row to a tamed one for each point."""
        return tamed(np.bincount(self._spot, values) / np.bincount(self._spot))

    def likeness(self, values: Floats, counted: Bools | None = None) -> Likeness:
        """Between each value and those of its nearest neighbours, among those `around` that are `counted`."""
        counted = np.ones(self.around.shape, dtype=np.bool_) if counted is None else counted
        point, place = np.nonzero(counted & (counted.cumsum(axis=1) <= NEAREST))
        low, high = np.sort([point, self.around[point, place]], axis=0)
        one, other = values[np.stack(np.divmod(np.unique(low * len(values) + high), len(values)))]
        if not (products := one * other).any():
            return Likeness(0, 0)
        spread = (one @ one + other @ other) / 2
        return Likeness(float(products.sum() / spread), float(products.sum() / np.sqrt(products @ products)))

    def rough_part(self, values: Floats) -> Floats:
        """What a smooth surface leaves."""
        x, y = ((self._points - self._points.mean(axis=0)) / self._points.std(axis=0)).T
        terms = [x**i * y ** (degree - i) for degree in range(1, _DEGREE + 1) for i in range(degree + 1)]
        return tamed(left_by(np.column_stack(terms[: len(x) // _POINTS_A_TERM]), values))

    def likeness_by_tile(self, values: Floats) -> list[float]:
        """The correlation of neighbours in each part of the map, after that part's own slope."""
        side = int(np.clip(np.sqrt(len(values) / _POINTS_A_TILE), 2, _MOST_TILES_A_SIDE))
        found = []
        for strip in np.array_split(np.argsort(self._points[:, 0]), side):
            for tile in np.array_split(strip[np.argsort(self._points[strip, 1])], side):
                left = np.full(len(values), np.nan)
                left[tile] = tamed(left_by(self._points[tile] / self._points.std(axis=0), values[tile]))
                products = left[tile, None] * left[self.around[tile, :NEAREST]]
                # Each of the three fitted terms takes a little from the likeness.
                found.append(float(np.nanmean(products) / (left[tile].var() or np.inf)) + 3 / len(tile))
        return found

    def reach(self, values: Floats, sizes: Sequence[float]) -> float:
        """The least of `sizes`, which fall, within which the likeness has faded. Else the first."""
        radii = [radius for size in sizes for radius in (size, size / 2)]
        within = [self._tree.count_neighbors(self._tree, radii, weights=each) for each in (None, values)]
        pairs, products = (np.asarray(total)[::2] - np.asarray(total)[1::2] for total in within)
        has_faded = products < _FADED * self.likeness(values).correlation * values.var() * pairs
        return sizes[max(int(np.argmin([*(has_faded & (pairs > 0)), False])) - 1, 0)]
