"""Read a source into a typed table."""

import csv
import re
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from heldout.schema.base import ColumnType
from heldout.schema.errors import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables.table import Native, Places, Table


def input_files(source: Any) -> list[Path]:
    return [Path(source)] if isinstance(source, str | Path) and source != "-" else []


def read_table(source: Any, reading: Reading, *, target: str | None = None, time: str | None = None) -> Table:
    native, label, first = None, "row", 0
    if isinstance(source, str | Path):
        path = Path(source)
        if not path.exists():
            raise HeldoutError(f"There is no file '{path}'. Check the path.")
        name, first = path.name, 1
        if path.suffix == ".parquet":
            frame = pl.read_parquet(path)
        else:
            frame, label, first = _text(path, reading), "line", 1 if reading.names else 2
    else:
        data, y = source if isinstance(source, tuple) else (source, None)
        data = pl.DataFrame(data) if isinstance(data, dict) else data
        data = data.collect() if isinstance(data, pl.LazyFrame) else data
        if isinstance(data, np.ndarray):
            names = reading.names or [f"x{i}" for i in range(data.shape[1])]
            frame = pl.DataFrame(data, schema=list(names), orient="row")
            native = Native(data, {name: i for i, name in enumerate(names)})
        else:
            wrapped = nw.from_native(data, eager_only=True)
            frame = wrapped.to_polars()
            native = Native(data, {str(label).strip(): label for label in wrapped.columns})
        if y is not None:
            frame = frame.with_columns(pl.Series(target or getattr(y, "name", None) or "y", np.ravel(y)))
        name = "the frame"
    frame = frame.rename(str.strip).fill_nan(None).cast({pl.Float32: pl.Float64})
    frame = frame.with_columns(pl.col(pl.Boolean, pl.Categorical, pl.Enum).cast(pl.String))
    frame = frame.cast(dict.fromkeys(reading.categorical, pl.String))
    places = Places((label,), np.zeros(frame.height, np.int64), np.arange(frame.height) + first)
    return Table(frame, {column.name: _type(column) for column in frame}, places, name, native=native)


def _text(path: Path, reading: Reading) -> pl.DataFrame:
    text = path.read_text(reading.encoding or "utf-8", errors="replace")
    separator = max(",;", key=text.partition("\n")[0].count)
    if separator not in text.partition("\n")[0]:
        lines = (re.sub(r"\s+", " ", line.strip()) for line in text.splitlines())
        separator = "\t"
        text = "\n".join(map(separator.join, csv.reader(lines, delimiter=" ")))
    return pl.read_csv(
        text.encode(),
        separator=separator,
        has_header=not reading.names,
        new_columns=reading.names or None,
        null_values=["?", "NA", *reading.missing],
        infer_schema_length=None,
        try_parse_dates=True,
    )


def _type(column: pl.Series) -> ColumnType:
    if column.dtype.is_numeric():
        return "number"
    if column.dtype.is_temporal():
        return "time"
    return "text" if column.n_unique() > max(20, len(column) / 2) else "category"


def stack(train: Table, test: Table) -> Table:
    frame = pl.concat([train.frame, test.frame], how="diagonal_relaxed")
    places = Places(
        tuple(f"{side.source} {side.places.labels[0]}" for side in (train, test)),
        np.repeat([0, 1], [len(train), len(test)]),
        np.concatenate([train.places.number, test.places.number]),
    )
    native = None
    if train.native and test.native:
        parts = [train.native.data, test.native.data]
        if isinstance(parts[0], np.ndarray):
            data = np.vstack(parts)
        else:
            data = nw.concat([nw.from_native(part) for part in parts], how="diagonal").to_native()
        native = Native(data, train.native.labels)
    return Table(frame, {**test.types, **train.types}, places, train.source, train.notes, native)
