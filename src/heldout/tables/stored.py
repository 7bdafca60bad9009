"""Tables that come with their types: Parquet and Arrow."""

import polars as pl

from heldout.tables import limits
from heldout.tables.cells import Cells, column_names, counted
from heldout.tables.stored_times import allow_offsets, scan_parquet

_SCHEMA_BYTES = 1 << 22  # An Arrow file starts with its schema.
_MANY_CELLS, _TURNS = 5_000_000, 6


def typed_cells(frame: pl.DataFrame, source: str, kind: str) -> Cells:
    limits.check_columns(frame.width, source)
    frame.columns, notes = column_names(frame.columns)
    index = "__index_level_0__" if "__index_level_0__" in frame.columns else None
    places = counted("row", frame.height, 1)
    return Cells(frame, places, source, (f"Read as {kind}.", *notes), has_schema=True, row_labels=index)


def collected(rows: pl.LazyFrame, file_bytes: int, source: str, *, by_turns: bool = False) -> pl.DataFrame:
    """The rows, once the file's footer has shown that there are not too many."""
    cells = rows.select(pl.len()).collect().item() * len(rows.collect_schema())
    limits.check_typed_cells(cells, file_bytes, source)
    frame = _by_turns(rows) if by_turns and cells >= _MANY_CELLS else rows.collect()
    return _text_checked(frame, file_bytes, source)


def _by_turns(rows: pl.LazyFrame) -> pl.DataFrame:
    """Columns come in pieces. Joining a few columns' at a time spares a second copy of the whole table."""
    places = range(len(rows.collect_schema()))
    step = -(-len(places) // _TURNS)
    turns = (rows.select(pl.nth(places[at : at + step])).collect().rechunk() for at in places[::step])
    return pl.DataFrame([column for turn in turns for column in turn])


def _text_checked(frame: pl.DataFrame, file_bytes: int, source: str) -> pl.DataFrame:
    """A long string that every row shares is held once, until something copies the column."""
    lengths = (column.alias("").str.len_bytes() for column in frame if column.dtype == pl.String)
    limits.check_typed_text(sum(int(each.cast(pl.Int64).sum()) for each in lengths), file_bytes, source)
    return frame


def read_parquet(data: bytes, file_bytes: int, source: str) -> pl.DataFrame:
    return collected(scan_parquet(data), file_bytes, source, by_turns=True)


def read_arrow(data: bytes, file_bytes: int, source: str) -> pl.DataFrame:
    allow_offsets(data[:_SCHEMA_BYTES])
    return collected(pl.scan_ipc(data), file_bytes, source)


def read_arrow_stream(data: bytes, file_bytes: int, source: str) -> pl.DataFrame:
    """A stream has no footer, so it is read until it passes the limit."""
    allow_offsets(data[:_SCHEMA_BYTES])
    width = pl.read_ipc_stream(data, n_rows=1).width or 1
    frame = pl.read_ipc_stream(data, n_rows=limits.typed_cell_limit(file_bytes) // width + 1)
    return collected(frame.lazy(), file_bytes, source)
