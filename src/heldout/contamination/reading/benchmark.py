"""A benchmark's items."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.contamination.reading.fields import field_named
from heldout.contamination.reading.nested_text import text_of
from heldout.contamination.reading.saved_datasets import saved_shards
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.reading import Reading
from heldout.tables.cells import Cells, listed
from heldout.tables.decoding import as_utf8
from heldout.tables.read import read_cells
from heldout.tables.table import Places


@dataclass(frozen=True)
class Benchmark:
    cells: Cells
    fields: tuple[str, ...]
    texts: list[str]

    def place(self, row: int) -> str:
        return f"{self.cells.source}, {self.cells.places.describe(row)}"


def read_benchmark(source: Any, fields: Sequence[str], header: Sequence[str] = ()) -> Benchmark:
    if (
        isinstance(source, str | PathLike)
        and Path(source).suffix.lower() == ".txt"
        and Path(source).is_file()
    ):
        cells, fields = _lines(Path(source)), ()
    elif isinstance(source, list | tuple) and source and isinstance(source[0], str):
        cells, fields = read_cells({"text": list(source)}, Reading()), ()
    elif shards := saved_shards(source):
        cells = replace(read_cells(shards, Reading()), source=Path(source).name or str(source))
    else:
        cells = read_cells(source, Reading(names=tuple(header)), target=fields[0] if fields else None)
    names = cells.frame.columns
    if not fields and len(names) > 1:
        raise HeldoutError(
            f"Say which field of {cells.source} holds the items, with `field`: {listed(names)}."
        )
    chosen = [_values(cells, name) for name in fields or names]
    rows = zip(*(values for _, values in chosen), strict=True)
    return Benchmark(cells, tuple(name for name, _ in chosen), [text_of(list(row)) for row in rows])


def _values(cells: Cells, name: str) -> tuple[str, list[Any]]:
    """The field's name as the table spells it, and its value in each row."""
    if (field := field_named(name, cells.frame.columns)) is None:
        raise HeldoutError(f"{cells.source} has no field '{name}'. {suggestion(name, cells.frame.columns)}")
    values = [field.pick(cell) for cell in cells.frame[field.column].to_list()]
    if None in values:
        place = cells.places.describe(values.index(None))
        remedy = "Mend that item." if any(values) or not field.keys else "Check the name after the point."
        raise HeldoutError(f"{cells.source}, {place}: the field '{field.name}' is missing. {remedy}")
    return field.name, list(map(_unpacked, values))


def _unpacked(value: Any) -> Any:
    """A table holds a list, such as an item's choices, as JSON."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _lines(path: Path) -> Cells:
    data, notes = as_utf8(path.read_bytes(), path.name, None)
    lines = {number: line.strip() for number, line in enumerate(data.decode().split("\n"), 1) if line.strip()}
    if not lines:
        raise HeldoutError(f"{path.name} is empty. Give one item on each line.")
    places = Places(("line",), np.zeros(len(lines), np.int64), np.array(list(lines)))
    return Cells(pl.DataFrame({"text": list(lines.values())}), places, path.name, tuple(notes))
