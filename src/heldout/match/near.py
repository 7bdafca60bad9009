"""Rows that are nearly identical: far closer to each other than the density around them explains."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Floats, Ints
from heldout.match.groups import joined
from heldout.tables.table import Table

_FEWEST_ROWS = 40
_FEWEST_COLUMNS = 3  # in fewer, chance puts rows as close together as copying does
_MOST_COLUMNS = 32
_FEWEST_VALUES = 10  # a column with fewer makes clumps of its own
_LARGEST_GROUP = 64
_OUTER = 16  # neighbours beyond a group, from which the density around it is read
_GAP = 1.8  # the nearest outsider is at least this many times as far as the farthest member
_SURPRISE = 6.0  # minus the logarithm of the chance of such a gap
_FLAT = 2.5  # below this many dimensions chance leaves wide gaps, and twice the surprise is asked
_REDUNDANT = 0.99  # the rank correlation at which a column only repeats another
_FEWEST_LARGE_GROUPS = 15  # a handful of large groups are clusters: kinds of thing, not things
_LEAST_SHARE = 0.02
_FEWEST_HITS = 8
_PROBES = 512
_CONFIRMED = 16
_BLOCK = 4096
_DISTANCES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class _Scale:
    """A column on a scale where it is about as wide as any other, with its tails drawn in."""

    values: Floats
    centre: float
    spread: float
    common: Floats  # values that so many rows share that sharing them says nothing

    def points(self, rows: Ints) -> Floats:
        return np.arcsinh(np.nan_to_num((self.values[rows] - self.centre) / self.spread))

    def tells(self, rows: Ints) -> NDArray[np.bool_]:
        values = self.values[rows]
        return ~np.isnan(values) & ~np.isin(values, self.common)


def near_groups(table: Table, inputs: Sequence[str], seed: int) -> Ints | None:
    """Groups of nearly identical rows, or None unless clearly more rows have such a twin than by chance."""
    random = np.random.default_rng(seed)
    scales = _scales(table, inputs, random) if len(table) >= _FEWEST_ROWS else []
    rows = np.arange(len(table))
    usual = _usual_distance(scales, rows, random) if len(scales) >= _FEWEST_COLUMNS else None
    if usual is None:
        return None
    groups = rows
    # A cut parts the few twins that lie across it. Cutting a second time, elsewhere, brings most together.
    size = _BLOCK if len(rows) <= 8 * _BLOCK else _BLOCK // 4
    for _ in range(1 if len(rows) <= size else 2):
        links = [_links(scales, block, usual) for block in _blocks(scales, rows, size, random)]
        groups = joined(groups, *np.concatenate(links, axis=1))
    return groups


def _scales(table: Table, inputs: Sequence[str], random: np.random.Generator) -> list[_Scale]:
    sample = random.choice(len(table), min(len(table), 2000), replace=False)
    scales: list[_Scale] = []
    orders: list[Floats] = []
    for name in (name for name in inputs if table.types[name] == "number"):
        column = table.column(name)[sample]
        seen = column.drop_nulls().to_numpy().astype(float)
        distinct, counts = np.unique_counts(seen)
        if len(distinct) < _FEWEST_VALUES or len(seen) < len(sample) / 2:
            continue
        order = np.nan_to_num(column.rank().to_numpy() - (len(seen) + 1) / 2)
        order /= np.linalg.norm(order)
        if any(abs(order @ other) > _REDUNDANT for other in orders):
            continue
        orders.append(order)
        common = distinct[counts > max(0.1 * len(seen), 5)]
        low, high = np.quantile(distinct, [0.05, 0.95])
        scales.append(_Scale(table.numbers(name), float(np.median(seen)), float(high - low) / 2, common))
        if len(scales) == _MOST_COLUMNS:
            break
    return scales


def _blocks(scales: Sequence[_Scale], rows: Ints, size: int, random: np.random.Generator) -> Iterator[Ints]:
    """Rows in blocks of neighbours, which keep twins together where a random sample would part them."""
    if len(rows) <= size:
        yield rows
        return
    values = scales[int(random.integers(len(scales)))].values[rows]
    cut = int(len(rows) * random.uniform(0.4, 0.6))
    halves = np.split(rows[np.argpartition(values, cut)], [cut])
    for half in random.permutation(2):
        yield from _blocks(scales, halves[half], size, random)


def _points(scales: Sequence[_Scale], rows: Ints) -> Floats:
    return np.array([scale.points(rows) for scale in scales]).T


def _distinct(scales: Sequence[_Scale], rows: Ints) -> tuple[Floats, Ints, Ints, Ints]:
    """The distinct points, a row of each, each row's point, and the points that can show a twin."""
    points = _points(scales, rows)
    mixed = (points * np.sqrt(np.arange(2, len(scales) + 2) + np.pi)).sum(axis=1)
    _, first, inverse = np.unique(mixed, return_index=True, return_inverse=True)
    telling = np.sum([scale.tells(rows[first]) for scale in scales], axis=0)
    return points[first], rows[first], inverse, np.flatnonzero(telling >= _FEWEST_COLUMNS)


def _usual_distance(scales: Sequence[_Scale], rows: Ints, random: np.random.Generator) -> float | None:
    """The squared distance between near twins, from a few hundred rows. None if too few have one."""
    block = next(_blocks(scales, rows, _BLOCK, random))
    points, _, _, usable = _distinct(scales, block)
    if len(points) < _FEWEST_ROWS or not len(usable):
        return None
    probes = points[random.permutation(usable)[:_PROBES]]
    nearest = _nearest(_squared_distances(probes, points))
    sizes = _group_sizes(nearest)
    hits, nearest, sizes = probes[sizes > 0], nearest[sizes > 0], sizes[sizes > 0]
    groups = np.sum(1 / (sizes + 1)) * len(rows) / len(probes)
    needed = max(_FEWEST_HITS, _LEAST_SHARE * len(probes))
    if len(hits) < needed or (np.median(sizes) > 3 and groups < _FEWEST_LARGE_GROUPS):
        return None
    if len(block) < len(rows) and _share_confirmed(scales, rows, hits) < max(0.5, needed / len(hits)):
        return None
    return float(np.median(nearest[np.arange(len(hits)), sizes]))


def _share_confirmed(scales: Sequence[_Scale], rows: Ints, hits: Floats) -> float:
    """The edge of a block can cut a few rows off from their neighbours, so look at the whole table too."""
    checked = hits[:_CONFIRMED]
    parts = np.array_split(rows, 1 + len(rows) // 50_000)
    nearest = np.hstack([_nearest(_squared_distances(checked, _distinct(scales, p)[0])) for p in parts])
    return float(np.mean(_group_sizes(_nearest(nearest)) > 0))


def _links(scales: Sequence[_Scale], block: Ints, usual: float) -> Ints:
    """Pairs of near twins, as two rows of row numbers."""
    points, rows, inverse, usable = _distinct(scales, block)
    links = [np.array([block, rows[inverse]])[:, np.isin(inverse, usable)]]
    if len(points) >= _FEWEST_ROWS:
        for part in np.array_split(usable, 1 + len(usable) * len(points) // _DISTANCES_AT_ONCE):
            squared = _squared_distances(points[part], points)
            nearest = _nearest(squared)
            sizes = _group_sizes(nearest, usual)
            found = np.flatnonzero(sizes)
            left, right = np.nonzero(squared[found] <= nearest[found, sizes[found], None])
            links.append(np.array([rows[part[found[left]]], rows[right]]))
    return np.concatenate(links, axis=1)


def _squared_distances(probes: Floats, points: Floats) -> Floats:
    squared: Floats = (-2 * probes) @ points.T
    squared += (points**2).sum(axis=1)
    squared += (probes**2).sum(axis=1)[:, None]
    return squared


def _nearest(squared: Floats) -> Floats:
    """The smallest in each row, in order. The first is the point's distance to itself."""
    kept = min(squared.shape[1] - 1, _LARGEST_GROUP + _OUTER)
    return np.sort(np.partition(squared, kept, axis=1)[:, : kept + 1], axis=1)


def _group_sizes(nearest: Floats, usual: float | None = None) -> Ints:
    """For each point, how many of its neighbours lie before the first gap that chance would not leave.

    Among points scattered in d dimensions, the k-th neighbour is r times nearer than the next with a chance
    of r^(-dk). The neighbours beyond the gap give d (the estimator of Levina and Bickel).
    """
    logs = np.log(np.maximum(nearest[:, 1:], 1e-12)) / 2
    inner = np.arange(1, min(_LARGEST_GROUP, logs.shape[1] - _OUTER) + 1)
    gap = logs[:, inner] - logs[:, inner - 1]
    outer = inner + _OUTER - 1
    dimensions = np.log((outer + 1) / (inner + 1)) / np.maximum(logs[:, outer] - logs[:, inner], 1e-9)
    surprise = gap * inner * np.minimum(dimensions, _MOST_COLUMNS)
    clear = (gap >= np.log(_GAP)) & (surprise >= np.where(dimensions < _FLAT, 2, 1) * _SURPRISE)
    if usual is not None:
        # Once twins are known to exist, lying at their usual distance is evidence too.
        times_usual = np.exp(logs[:, inner - 1]) / np.sqrt(max(usual, 1e-12))
        likely = (gap >= np.log(_GAP) * 0.75) & (surprise >= _SURPRISE / 2) & (times_usual <= 1.5)
        clear = likely | (clear & ((times_usual <= 2) | (gap >= 2 * np.log(_GAP))))
    return np.where(clear.any(axis=1), clear.argmax(axis=1) + 1, 0)
