"""Delta tables, whose log says which of their Parquet files still count."""

from pathlib import Path

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.cells import Cells
from heldout.tables.formats import from_extra, not_read
from heldout.tables.stored import collected, typed_cells


def read_delta(folder: Path, source: str) -> Cells:
    deltalake = from_extra("deltalake", "delta", source, "a Delta table")
    try:
        table = deltalake.DeltaTable(str(folder.resolve()))
        files = table.file_uris()
        if any("://" in file.removeprefix("file://") for file in files):
            raise not_read(source, "a Delta table with files on another machine")
        size = sum(file.stat().st_size for file in folder.rglob("*.parquet"))
        frame = collected(pl.scan_delta(table), size, source)
    except (deltalake.exceptions.DeltaError, pl.exceptions.PolarsError) as error:
        reason = revealed(str(error).partition("\n")[0][:200])
        raise HeldoutError(
            f"The Delta table {source} cannot be read ({reason}). Export it as plain Parquet."
        ) from None
    return typed_cells(frame, source, f"a Delta table, at version {table.version()}")
