"""Columns that stand side by side, read only as far as they are needed."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Floats, Ints
from heldout.scripts.rows.column import Column, rounded
from heldout.scripts.rows.data import column_of, flat, is_numeric_array, is_pandas, is_sparse, labels_of

WIDE = 300  # with more columns than this, a table is not gone through one column at a time
_CELLS_AT_ONCE = 2**18


class Part:
    """One snapshot's columns. Of a wide sparse matrix only the fullest are offered."""

    def __init__(self, data: Any) -> None:
        self.labels = labels_of(data)
        self.index = data.index if is_pandas(data) else None
        self.data = flat(data)
        self.rows, self.width = self.data.shape
        self.places: Ints = np.arange(self.width)
        if is_sparse(data):
            self.data = data.tocsr()
            filled = np.bincount(self.data.indices, minlength=self.width)
            self.places = np.sort(np.argsort(-filled, kind="stable")[:WIDE])
        elif self.width > WIDE and is_numeric_array(array := np.asarray(self.data)):
            self.data = array
        self.column: Callable[[int], Column] = cache(self._column)

    def _column(self, place: int) -> Column:
        return column_of(self.data, place)

    def block(self, rows: Ints, places: Ints) -> Floats:
        if is_sparse(self.data):
            return np.asarray(self.data[rows][:, places].toarray(), dtype=float)
        if is_numeric_array(self.data):
            return np.asarray(self.data[np.ix_(rows, places)], dtype=float)
        cells = [self.column(place).cells[rows] for place in places.tolist()]
        return np.array(cells, dtype=float).reshape(len(places), len(rows)).T

    def is_among(self, other: "Part") -> bool:
        """Whether each of its rows equals one of the other's."""
        return self.width == other.width and bool(np.isin(self.digest, other.digest).all())

    @cached_property
    def digest(self) -> NDArray[np.uint64]:
        """A hash of each row. Zeros add nothing, so sparse and dense agree."""
        weights = np.random.default_rng(0).integers(2**63, size=self.width, dtype=np.uint64) * 2 + 1
        if is_sparse(self.data):
            sums = np.cumsum(_mixed(self.data.data, weights[self.data.indices]))
            return np.asarray(np.diff(np.append(np.uint64(0), sums)[self.data.indptr]), dtype=np.uint64)
        digest = np.zeros(self.rows, dtype=np.uint64)
        if is_numeric_array(self.data):
            step = max(1, _CELLS_AT_ONCE // max(1, self.width))
            for start in range(0, self.rows, step):
                digest[start : start + step] = _mixed(self.data[start : start + step], weights).sum(axis=1)
        else:
            for place in range(self.width):
                digest += _mixed(self.column(place).cells, weights[place : place + 1])
        return digest


def _mixed(cells: NDArray[Any], weights: NDArray[np.uint64]) -> NDArray[np.uint64]:
    mixed: NDArray[np.uint64] = rounded(cells).view(np.uint32) * weights
    mixed ^= mixed >> np.uint64(32)
    return mixed


class Stack(Part):
    """Tables of much the same columns, one below the other. What one lacks is a gap."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self._keys = list(dict.fromkeys(key for part in parts for key in keys_of(part)))
        self.labels = self._keys if parts[0].labels else None
        self.index = self.data = None
        self.rows, self.width = sum(part.rows for part in parts), len(self._keys)
        self.places = np.arange(self.width)
        self._places = [{key: place for place, key in enumerate(keys_of(part))} for part in parts]
        self.column = cache(self._column)

    def _column(self, place: int) -> Column:
        key = self._keys[place]
        pieces = [
            part.column(places[key]) if key in places else Column(np.full(part.rows, np.nan))
            for part, places in zip(self.parts, self._places, strict=True)
        ]
        labels = {number: text for piece in pieces for number, text in piece.labels.items()}
        return Column(np.concatenate([piece.values for piece in pieces]), labels)


def keys_of(part: Part) -> list[Any]:
    return part.labels or part.places.tolist()


class Table:
    """Parts with the same rows, such as inputs and their target. The first is the main one."""

    def __init__(self, *parts: Part) -> None:
        self.parts, self.main = parts, parts[0]
        self.rows = self.main.rows
        self.slots = [(part, place) for part in parts for place in part.places.tolist()]
        self.width = len(self.slots)
        # pandas numbers the columns of an array that it wraps, and those numbers say nothing.
        self.names: list[str | None] = [
            part.labels[place] if part.labels and isinstance(part.labels[place], str) else None
            for part, place in self.slots
        ]

    def column(self, number: int) -> Column:
        part, place = self.slots[number]
        return part.column(place)

    def block(self, rows: Ints, numbers: Ints | None = None) -> Floats:
        """`numbers` must be in order."""
        numbers = np.arange(self.width) if numbers is None else numbers
        blocks, start = [], 0
        for part in self.parts:
            own = numbers[(numbers >= start) & (numbers < start + len(part.places))]
            blocks.append(part.block(rows, part.places[own - start]))
            start += len(part.places)
        return np.hstack(blocks)

    def some_columns(self, most: int) -> Ints:
        """Evenly spread, with the first and the last."""
        return spread(self.width, most)


def spread(count: int, most: int) -> Ints:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
