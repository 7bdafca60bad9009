"""The map as a grid of square areas."""

import math
from collections.abc import Sequence
from itertools import dropwhile

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.match.groups import joined, lowest_rows
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.tables.table import Table

_PLAIN = (5, 2, 1)
_FEWEST_AREAS = 15  # of equal weight, so that each of five folds has several, and about its share of the rows


def points_of(table: Table, location: Sequence[str]) -> Floats:
    """Two numbers a row, which are both NaN where either is missing."""
    points = np.column_stack([unwrapped(table.numbers(name)) for name in location])
    points[~is_located(points)] = np.nan
    if not is_located(points).any():
        raise HeldoutError(f"No row has both {location[0]} and {location[1]}. Check `location`.")
    return points


def is_located(points: Floats) -> Bools:
    return np.isfinite(points[:, 0]) & np.isfinite(points[:, 1])


def unwrapped(values: Floats) -> Floats:
    """Longitudes on both sides of the date line run on past 180, so that neighbours stay neighbours."""
    known = values[np.isfinite(values)]
    if not len(known) or not (-180 <= known.min() < -170 and 170 < known.max() <= 180):
        return values
    return values % 360 if np.ptp(known % 360) < 0.75 * np.ptp(known) else values


def area_groups(points: Floats, size: float, twins: Ints | None = None) -> Ints:
    """For each row, the first row of its area. A row with no location is alone, and twins join their areas."""
    located, labels = is_located(points), np.arange(len(points))
    labels[located] = np.flatnonzero(located)[_cells(points[located], size)]
    return labels if twins is None else joined(labels, np.arange(len(twins)), twins)


def area_notes(points: Floats, location: Sequence[str], size: float) -> list[str]:
    notes = [f"Each area is a square of {words.exact(size)} in {words.listing(location)}."]
    if unknown := int((~is_located(points)).sum()):
        notes.append(
            f"{words.count(unknown, 'row has', 'rows have')} no location, and went to a side at random."
        )
    return notes


def plain_sizes(points: Floats) -> list[float]:
    """The sizes that leave enough areas to split, among 1, 2, 5, 10, 20 and so on. The widest is first."""
    points = points[is_located(points)]
    span = float(np.ptp(points, axis=0).max()) or 1.0
    top = math.floor(math.log10(span))
    sizes = [float(f"{digit}e{power}") for power in range(top, top - 9, -1) for digit in _PLAIN]
    # Rows at one spot cannot be parted, however small the areas.
    fewest = min(_FEWEST_AREAS, 0.75 * _equal_areas(points, sizes[-1]))
    return list(dropwhile(lambda size: _equal_areas(points, size) < fewest, sizes))


def _equal_areas(points: Floats, size: float) -> float:
    """How many areas of equal weight would give two rows the same chance to share one."""
    return float(1 / np.square(np.bincount(_cells(points, size)) / len(points)).sum())


def _cells(points: Floats, size: float) -> Ints:
    size = max(size, 1e-15 * np.abs(points).max())  # Numbers are no finer, and a quotient could overflow.
    # Rounded first, as 0.3 / 0.1 falls just short of 3.
    across, up = (np.unique(np.floor(np.round(side / size, 9)), return_inverse=True)[1] for side in points.T)
    return lowest_rows(np.unique(across * len(points) + up, return_inverse=True)[1])
