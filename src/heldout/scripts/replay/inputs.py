"""A model's inputs, from any library, compared and changed a column at a time."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.scripts.values import Array, is_numeric

_ROUNDING = 1e-6  # of a column's size; a sum in another order differs by less, in single precision too


@dataclass(frozen=True, eq=False)
class Inputs:
    data: Any
    names: list[str]
    rows: Ints  # where each row's answer stands in the table that was read, or -1

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _by_column(self) -> Any:
        return self.data.tocsc() if hasattr(self.data, "tocsc") else self.data

    def column(self, name: str) -> Array:
        data, position = self._by_column, self.positions[name]
        if hasattr(data, "iloc"):
            return np.asarray(data.iloc[:, position])
        if hasattr(data, "toarray"):
            return np.asarray(data[:, [position]].toarray()).ravel()
        return np.asarray(data if len(data.shape) == 1 else data[:, position])

    def numbers(self, name: str) -> Floats:
        return as_numbers(self.column(name))

    def replaced(self, columns: Mapping[str, Array]) -> Any:
        """The data with other values in these columns."""
        data = self.data
        if hasattr(data, "with_columns"):
            old = [data[:, self.positions[name]] for name in columns]
            new = zip(old, columns.values(), strict=True)
            return data.with_columns(type(was)(was.name, now.tolist()).cast(was.dtype) for was, now in new)
        data = data.tolil(copy=True) if hasattr(data, "tolil") else data.copy()
        for name, values in columns.items():
            position = self.positions[name]
            if hasattr(data, "iloc"):
                was = data.iloc[:, position]
                now = type(was)(values, index=was.index)
                data.isetitem(
                    position, now if is_numeric(values) and was.dtype != "category" else now.astype(was.dtype)
                )
            else:
                data[:, [position]] = values[:, None]
        return data.tocsr() if hasattr(data, "tocsr") else data


def as_numbers(values: Array) -> Floats:
    """A word gets the same number in every run, and a gap is NaN."""
    if values.dtype.kind in "biufmM":
        return values.astype(float)
    return np.array([_number(value) for value in values.tolist()], dtype=float)


def _number(value: Any) -> float:
    if isinstance(value, int | float | np.number):
        return float(value)
    return np.nan if value is None or str(value) == "<NA>" else zlib.crc32(str(value).encode())


def change(before: Floats, after: Floats) -> Floats:
    """Zero where only rounding differs. A gap that opens or closes counts as a large change."""
    known = before[np.isfinite(before)]
    spread = (np.ptp(known) if len(known) else 0) or 1.0
    is_gap, was_gap = ~np.isfinite(after), ~np.isfinite(before)
    moved = np.where(is_gap | was_gap, spread * (is_gap.astype(float) - was_gap), after - before)
    return np.where(np.abs(moved) > _ROUNDING * (spread + np.where(was_gap, 0, np.abs(before))), moved, 0)


def find(rows: Ints, among: Ints) -> Ints:
    """Where each row stands among the others, or -1."""
    if np.array_equal(rows, among):
        return np.arange(len(rows))
    places = np.full(max(rows.max(initial=0), among.max(initial=0)) + 2, -1)
    places[among] = np.arange(len(among))
    return np.where(rows >= 0, places[rows], -1)
