"""Data too large for memory, as pieces that are read one at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables.cells import counted, listed
from heldout.tables.clock import Clock
from heldout.tables.columns import Typist
from heldout.tables.folders import (
    check_same_columns,
    folder_columns,
    input_files,
    is_delta,
    is_parquet_part,
    refuse_logged_tables,
)
from heldout.tables.read import read_cells
from heldout.tables.stored_times import scan_parquet
from heldout.tables.table import Places, Table

_CELLS_A_PARTITION = 5_000_000


@dataclass(frozen=True)
class Partition:
    """Some rows of a Parquet file, or a frame that a worker holds."""

    label: str
    source: Any
    first: int = 0
    rows: int | None = None
    keys: Sequence[pl.Series] = ()  # the columns that stand in the folders' names
    declared: tuple[str, ...] | None = None  # the columns of the Dask frame that it is from

    def read(self, columns: list[str] | None = None) -> pl.DataFrame:
        try:
            if isinstance(self.source, Path):
                rows = scan_parquet(self.source)
                rows = rows.slice(self.first, self.rows).with_columns(
                    pl.lit(key).first() for key in self.keys
                )
            elif len(self.source):
                self._check_columns()
                rows = read_cells(self.source, Reading()).frame.lazy()
            else:
                return pl.DataFrame()
            stored = {name.strip(): name for name in rows.collect_schema()}
            return (
                rows
                if columns is None
                else rows.select(pl.selectors.by_name([stored.get(n, n) for n in columns]))
            ).collect()
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise _unreadable(self.label, error) from None

    def places(self, rows: int) -> Places:
        # As in memory, a file's rows count from 1 and a frame's from 0.
        return counted(f"{self.label} row", rows, self.first + isinstance(self.source, Path))

    def _check_columns(self) -> None:
        own = set(map(str, self.source.columns))
        if self.declared is not None and (differing := sorted(own ^ set(self.declared))):
            raise HeldoutError(
                f"The Dask frame and its {self.label} differ in the columns {listed(differing)}. "
                "Give every partition the columns that the frame declares."
            )


def typed(
    frame: pl.DataFrame,
    places: Places,
    source: str,
    reading: Reading,
    time: str | None,
    clock: Clock | None = None,
) -> Table:
    """The rows as a table, which a model gets just as it would from a file."""
    # Notes and refusals must name the user's own file and row.
    cells = replace(read_cells(frame, reading), places=places, source=source)
    typist = Typist(cells, reading, None, time, clock)
    return typist.table({stored.name: typist.typed(stored) for stored in cells.frame}, cells.notes)


def parquet_files(source: Any) -> list[Path]:
    """The files that a source names, if they are all Parquet and all count."""
    files = input_files(source)
    if not files or is_delta(Path(source).expanduser()):
        return []
    refuse_logged_tables(Path(source).expanduser(), files)
    return files if all(is_parquet_part(file) and not _is_packed(file) for file in files) else []


def _is_packed(file: Path) -> bool:
    """A name such as .parquet.gzip mostly tells the codec inside, but the whole file may be packed."""
    if file.suffix.lower() not in {".gz", ".gzip"}:
        return False
    try:
        with file.open("rb") as stream:
            return stream.read(2) == b"\x1f\x8b"
    except OSError as error:
        raise _unreadable(file.name, error) from None


def parquet_partitions(source: Any, *, are_alike: bool = True) -> tuple[list[Partition], int]:
    """The partitions and their number of cells. Every footer is read first, so that a bad file is soon found."""
    files, folder = parquet_files(source), Path(source).expanduser()
    labels = [str(file.relative_to(folder)) if folder.is_dir() else file.name for file in files]
    labels = labels if len(set(labels)) == len(labels) else list(map(str, files))
    footers = [_footer(file, label) for file, label in zip(files, labels, strict=True)]
    schema = footers[0][0]
    if are_alike:
        check_same_columns(labels, [own for own, _ in footers])
    keys = [[key for key in own if key.name not in schema] for own in folder_columns(folder, files)]
    step = max(1, _CELLS_A_PARTITION // max(len(schema), 10))
    partitions = [
        Partition(label, file.resolve(), first, min(step, rows - first), own)
        for file, label, own, (_, rows) in zip(files, labels, keys, footers, strict=True)
        for first in range(0, rows, step)
    ]
    return partitions, len(schema) * sum(rows for _, rows in footers)


def _footer(file: Path, label: str) -> tuple[pl.Schema, int]:
    try:
        rows = scan_parquet(file)
        return rows.collect_schema(), rows.select(pl.len()).collect().item()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise _unreadable(label, error) from None


def _unreadable(label: str, error: BaseException) -> HeldoutError:
    reason = revealed(str(error).partition("\n")[0][:200])
    return HeldoutError(f"The partition {label} cannot be read ({reason}). Restore it, or write it again.")
