"""Read any source, as it was typed or as a typed table."""

from os import PathLike
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables.cells import Cells, sentences
from heldout.tables.columns import Typist
from heldout.tables.files import read_files
from heldout.tables.frames import read_memory
from heldout.tables.table import NO_ORIGIN, Origin, Table

# The strings behind number columns are kept for `stack` only while that is cheap.
_CELLS_KEPT = 2_000_000


def read_table(source: Any, reading: Reading, *, target: str | None = None, time: str | None = None) -> Table:
    """A file, glob, frame, array or (X, y) as a typed table. Its notes list what was decided on the way."""
    table = _typed(_cells(source, reading, target, time, as_typed=False), reading, target, time)
    for name in reading.categorical:
        table.find(name, "categorical")
    return table


def read_beside(train: Table, source: Any) -> Table:
    """A test table, read with the training table's settings. What its times mean is left to `stack`."""
    origin = train.origin or NO_ORIGIN
    target = origin.target or (train.frame.columns[-1] if isinstance(source, tuple) else None)
    cells = _cells(source, origin.reading, target, origin.time, as_typed=False)
    return _typed(cells, origin.reading, target, None)


def _typed(cells: Cells, reading: Reading, target: str | None, time: str | None) -> Table:
    typist = Typist(cells, reading, target, time)
    is_small = cells.frame.height * cells.frame.width <= _CELLS_KEPT
    columns, types, written = [], {}, []
    for original in cells.frame:
        column, types[original.name] = typist.typed(original)
        columns.append(column)
        is_text = original.dtype == pl.String and (is_small or types[original.name] != "number")
        if is_text or original.name == typist.time:
            written.append(original)
    origin = Origin(pl.DataFrame(written), reading, target, time, tuple(typist.decisions))
    notes = (*cells.notes, *sentences(typist.decisions))
    frame = pl.DataFrame(columns).rechunk()  # so that NumPy can read it without a copy
    return Table(
        frame, types, cells.places, cells.source, notes, cells.native, origin, infinite=typist.infinite
    )


def read_cells(source: Any, reading: Reading, *, target: str | None = None, time: str | None = None) -> Cells:
    """The rows and columns that `read_table` gives, with their values as typed, for writing back."""
    return _cells(source, reading, target, time, as_typed=True)


def _cells(source: Any, reading: Reading, target: str | None, time: str | None, as_typed: bool) -> Cells:
    if isinstance(source, str | PathLike):
        cells = read_files(source, reading, target, as_typed)
    else:
        cells = read_memory(source, reading, target, time)
    if cells.frame.is_empty():
        raise HeldoutError(f"There are no rows in {cells.source}. Give a table with data in it.")
    return cells
