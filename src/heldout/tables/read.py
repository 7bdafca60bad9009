"""Read any source, as it was typed or as a typed table."""

from dataclasses import replace
from os import PathLike
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables.cells import Cells, matching, sampled
from heldout.tables.clock import Clock
from heldout.tables.columns import Typist
from heldout.tables.files import read_files
from heldout.tables.frames import read_memory
from heldout.tables.periods import may_be_periods
from heldout.tables.table import NO_ORIGIN, Origin, Table, column_of
from heldout.tables.unused import used_by_source

# The strings behind number columns are kept for `stack` only while that is cheap.
_CELLS_KEPT = 2_000_000


def read_table(source: Any, reading: Reading, *, target: str | None = None, time: str | None = None) -> Table:
    """A file, glob, frame, array or (X, y) as a typed table. Its notes list what was decided on the way."""
    table = typed_table(cells_to_type(source, reading, target, time), reading, target, time, reads_time=True)
    for name in reading.categorical:
        table.find(name, "categorical")
    return table


def read_beside(train: Table, source: Any) -> Table:
    """A test table, read with the training table's settings. What its times mean is left to `stack`."""
    origin = train.origin or NO_ORIGIN
    target = origin.target or (train.frame.columns[-1] if isinstance(source, tuple) else None)
    cells = cells_to_type(source, origin.reading, target, origin.time)
    return typed_table(cells, origin.reading, target, origin.time, reads_time=False)


def cells_to_type(source: Any, reading: Reading, target: str | None, time: str | None) -> Cells:
    cells = _cells(source, reading, target, time, as_typed=False)
    name = matching(time, cells.frame.columns)
    # The numbers of a large file are parsed at once, and then the week 2021.10 is 2021.1.
    if name and cells.separator and cells.frame[name].dtype.is_float():
        sample = sampled(column_of(cells.frame, name)).cast(pl.String)
        if may_be_periods(sample.to_list(), reading.date_format):
            return _cells(source, reading, target, time, as_typed=True)
    return cells


def typed_table(
    cells: Cells,
    reading: Reading,
    target: str | None,
    time: str | None,
    *,
    reads_time: bool,
    settled: Clock | None = None,
) -> Table:
    typist = Typist(cells, reading, target, time if reads_time else None, settled)
    columns = {original.name: typist.typed(original) for original in cells.frame}
    table = typist.table(columns, cells.notes)
    is_small = cells.frame.height * cells.frame.width <= _CELLS_KEPT
    timed = matching(time, cells.frame.columns)
    written = [
        original
        for original in cells.frame
        if original.name == timed
        or (original.dtype == pl.String and (is_small or table.types[original.name] != "number"))
    ]
    origin = Origin(pl.DataFrame(written), reading, target, time, tuple(typist.log.decisions))
    return replace(table, native=cells.native, origin=origin, used=table.used | used_by_source(cells))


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
