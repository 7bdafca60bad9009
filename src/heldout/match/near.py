"""Rows that are nearly identical: far closer to each other than the density around them explains."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.match import gaps
from heldout.match.groups import joined
from heldout.tables.table import Table

_FEWEST_ROWS = 40
_FEWEST_COLUMNS = 3  # in fewer, chance puts rows as close together as copying does
_FEWEST_VALUES = 10  # a column with fewer makes clumps of its own
_REDUNDANT = 0.99  # the rank correlation at which a column only repeats another
_FEWEST_LARGE_GROUPS = 15  # a handful of large groups are clusters: kinds of thing, not things
_LEAST_SHARE = 0.02
_FEWEST_HITS = 8
_PROBES = 512
_CONFIRMED = 16
_BLOCK = 4096
_ROWS_AT_ONCE = 50_000
_DISTANCES_AT_ONCE = 1 << 18
_MOST_THREADS = 4  # more would mostly wait for the interpreter


@dataclass(frozen=True)
class _Scale:
    """A column on a scale where it is about as wide as any other, with its tails drawn in."""

    values: Floats
    centre: float
    spread: float
    common: Floats  # values that so many rows share that sharing them says nothing

    def points(self, rows: Ints) -> Floats:
        return np.arcsinh(np.nan_to_num((self.values[rows] - self.centre) / self.spread, copy=False))

    def tells(self, rows: Ints) -> Bools:
        values = self.values[rows]
        return ~np.isnan(values) & ~np.isin(values, self.common)


@dataclass(frozen=True)
class _Cloud:
    """Rows as points."""

    rows: Ints
    points: Floats
    keys: Floats  # equal for equal points
    is_telling: Bools  # has enough uncommon values to show a twin

    @classmethod
    def of(cls, scales: Sequence[_Scale], rows: Ints) -> Self:
        points, keys, telling = (
            np.empty((len(rows), len(scales))),
            np.zeros(len(rows)),
            np.zeros(len(rows), int),
        )
        for start in range(0, len(rows), _BLOCK):
            part = slice(start, start + _BLOCK)
            for at, scale in enumerate(scales):
                points[part, at] = column = scale.points(rows[part])
                keys[part] += column * np.sqrt(at + 2 + np.pi)
                telling[part] += scale.tells(rows[part])
        return cls(rows, points, keys, telling >= _FEWEST_COLUMNS)

    def distinct(self, among: Ints) -> tuple["_Cloud", Ints]:
        """The distinct points at these positions, and for each position which of them it has."""
        _, first, inverse = np.unique(self.keys[among], return_index=True, return_inverse=True)
        kept = among[first]
        return _Cloud(
            self.rows[kept], self.points.take(kept, axis=0), self.keys[kept], self.is_telling[kept]
        ), inverse


class _Hits(NamedTuple):
    """Probed rows that have a near twin."""

    points: Floats
    usual: float  # the squared distance between twins
    least_confirmed: float  # the share of them that must keep their twin in the whole table


def near_groups(table: Table, inputs: Sequence[str], seed: int) -> Ints | None:
    """Groups of nearly identical rows, or None unless clearly more rows have such a twin than by chance."""
    random = np.random.default_rng(seed)
    scales = _scales(table, inputs, random) if len(table) >= _FEWEST_ROWS else []
    rows = np.arange(len(table))
    hits = _probe(scales, rows, random) if len(scales) >= _FEWEST_COLUMNS else None
    if hits is None:
        return None
    cloud = _Cloud.of(scales, rows)
    if len(rows) > _BLOCK and _share_confirmed(cloud, hits.points) < hits.least_confirmed:
        return None
    # A cut parts the few twins that lie across it. Cutting a second time, elsewhere, brings most together.
    size = _BLOCK if len(rows) <= 8 * _BLOCK else _BLOCK // 4
    cuts = range(1 if len(rows) <= size else 2)
    blocks = (block for _ in cuts for block in _blocks(scales, rows, size, random))
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        links = list(pool.map(lambda block: _links(cloud, block, hits.usual), blocks))
    finally:
        pool.shutdown(cancel_futures=True)
    return joined(rows, *np.concatenate(links, axis=1))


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
        if len(scales) == gaps.MOST_DIMENSIONS:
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


def _probe(scales: Sequence[_Scale], rows: Ints, random: np.random.Generator) -> _Hits | None:
    """Try a few hundred rows. None if too few have a near twin."""
    block = next(_blocks(scales, rows, _BLOCK, random))
    cloud, _ = _Cloud.of(scales, block).distinct(np.arange(len(block)))
    if len(cloud.rows) < _FEWEST_ROWS or not cloud.is_telling.any():
        return None
    probes = cloud.points[random.permutation(np.flatnonzero(cloud.is_telling))[:_PROBES]]
    nearest = gaps.nearest(gaps.squared_distances(probes, cloud.points))
    sizes = gaps.group_sizes(nearest)
    hits, nearest, sizes = probes[sizes > 0], nearest[sizes > 0], sizes[sizes > 0]
    groups = np.sum(1 / (sizes + 1)) * len(rows) / len(probes)
    needed = max(_FEWEST_HITS, _LEAST_SHARE * len(probes))
    if len(hits) < needed or (np.median(sizes) > 3 and groups < _FEWEST_LARGE_GROUPS):
        return None
    return _Hits(hits, float(np.median(nearest[np.arange(len(hits)), sizes])), max(0.5, needed / len(hits)))


def _share_confirmed(cloud: _Cloud, hits: Floats) -> float:
    """The edge of a block can cut a few rows off from their neighbours, so look at the whole table too."""
    parts = (
        cloud.distinct(part)[0] for part in np.array_split(cloud.rows, 1 + len(cloud.rows) // _ROWS_AT_ONCE)
    )
    nearest = np.hstack([gaps.nearest(gaps.squared_distances(hits[:_CONFIRMED], p.points)) for p in parts])
    return float(np.mean(gaps.group_sizes(gaps.nearest(nearest)) > 0))


def _links(whole: _Cloud, block: Ints, usual: float) -> Ints:
    """Pairs of near twins, as two rows of row numbers."""
    cloud, inverse = whole.distinct(block)
    points, rows = cloud.points, cloud.rows
    links = [np.array([block, rows[inverse]])[:, cloud.is_telling[inverse] & (block != rows[inverse])]]
    if len(points) >= _FEWEST_ROWS:
        usable = np.flatnonzero(cloud.is_telling & gaps.may_have_group(points, usual))
        for part in np.array_split(usable, 1 + len(usable) * len(points) // _DISTANCES_AT_ONCE):
            squared = gaps.squared_distances(points[part], points)
            nearest = gaps.nearest(squared)
            sizes = gaps.group_sizes(nearest, usual)
            reach = np.where(sizes > 0, nearest[np.arange(len(part)), sizes], -np.inf)
            left, right = np.divmod(np.flatnonzero(squared <= reach[:, None]), len(points))
            links.append(np.array([rows[part[left]], rows[right]]))
    return np.concatenate(links, axis=1)
