"""A training table and a test table as one."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe

from heldout.schema.base import ColumnType
from heldout.tables.cells import (
    Cells,
    aligned,
    column_or_nulls,
    end_to_end,
    joined_places,
    listed,
    matching,
    sentences,
)
from heldout.tables.columns import Typist
from heldout.tables.read import read_beside
from heldout.tables.stored_times import without_extension
from heldout.tables.table import NO_ORIGIN, Native, Table


def stack(train: Table, test: Any) -> Table:
    """The training rows and then the test rows, typed as if they had been one file.

    `test` is a table, or better its source: then the training dates can settle the order of day and month.
    """
    test = test if isinstance(test, Table) else read_beside(train, test)
    test = renamed(test, aligned(test.frame.columns, train.frame.columns))
    sides = (train, test)
    sources = [train.source, test.source]
    if train.source == test.source or train.native or test.native:
        sources = [
            f"{role} {side.source.removeprefix('the ')}"
            for role, side in (("training", train), ("test", test))
        ]
    places = joined_places([(source, side.places) for source, side in zip(sources, sides, strict=True)])
    names = list(dict.fromkeys([*train.types, *test.types]))
    origin = train.origin or NO_ORIGIN
    # Each side alone may suggest another order of day and month, or months where the whole has weeks.
    time = matching(origin.time, names)
    settled = {name: kind for name in names if name != time and (kind := _agreed_type(name, train, test))}
    written = pl.DataFrame({name: _as_one_file(name, train, test) for name in names if name not in settled})
    cells = Cells(written, places, " and ".join(sources), separator=",")
    typist = Typist(cells, origin.reading, origin.target, origin.time)
    columns = {
        name: (end_to_end([column_or_nulls(side.frame, name) for side in sides]), settled[name])
        if name in settled
        else typist.typed(written[name])
        for name in names
    }

    notes, decisions = [], []
    for source, side in zip(sources, sides, strict=True):
        earlier = (side.origin or NO_ORIGIN).decisions
        decisions += [(name, what) for name, what in earlier if name in settled and side.column(name).count()]
        notes += [f"In {source}: {note}" for note in side.notes if note not in sentences(earlier)]
        if absent := [name for name in names if name not in side.types]:
            notes.append(f"Absent from {source}, and so missing in its rows: {listed(absent)}.")
    native = _stacked_native(train, test, notes)
    notes += sentences([*decisions, *typist.log.decisions])
    infinite = {
        name: np.concatenate([side.were_infinite(name) for side in sides])
        for name in {*train.infinite, *test.infinite}
    }
    table = typist.table(columns, ())
    clocks = {name: clock for name, clock in train.clocks.items() if name in settled} | typist.log.clocks
    used = table.used | train.used | test.used
    origin = replace(origin, written=_written_on_both_sides(train, test), decisions=())
    return replace(
        table, origin=origin, notes=tuple(notes), native=native, infinite=infinite, clocks=clocks, used=used
    )


def _written_on_both_sides(train: Table, test: Table) -> pl.DataFrame:
    """A model's own levels are matched to these cells."""
    first, second = ((side.origin or NO_ORIGIN).written for side in (train, test))
    shared = [name for name, kind in first.schema.items() if kind == second.schema.get(name) == pl.String]
    return pl.DataFrame(
        {name: pl.concat([first.get_column(name), second.get_column(name)]) for name in shared}
    )


def renamed(table: Table, names: dict[str, str]) -> Table:
    origin, native = table.origin or NO_ORIGIN, table.native
    decisions = tuple((names.get(name, name), what) for name, what in origin.decisions)
    notes = tuple(note for note in table.notes if note not in sentences(origin.decisions))
    if native:
        native = replace(
            native, labels={names.get(name, name): label for name, label in native.labels.items()}
        )
    return replace(
        table,
        frame=table.frame.rename(names),
        types={names[name]: kind for name, kind in table.types.items()},
        notes=notes,
        native=native,
        infinite={names[name]: cells for name, cells in table.infinite.items()},
        origin=replace(origin, written=origin.written.rename(names, strict=False), decisions=decisions),
    )


def _agreed_type(name: str, train: Table, test: Table) -> ColumnType | None:
    """The type of a column that need not be looked at again. Whether strings are text depends on all rows."""
    kinds = {side.types[name] for side in (train, test) if name in side.types and side.column(name).count()}
    if len(kinds) == 1 and (kinds <= {"number", "time"} or name not in train.types or name not in test.types):
        return kinds.pop()
    return None


def _as_one_file(name: str, train: Table, test: Table) -> pl.Series:
    parts = []
    for side in (train, test):
        written = (side.origin or NO_ORIGIN).written
        parts.append(written[name] if name in written.columns else column_or_nulls(side.frame, name))
    parts = [without_extension(part.alias("")) for part in parts]
    column = end_to_end(parts)
    # Digits that the training side holds as levels must not turn into numbers now.
    are_levels = train.types.get(name) in ("category", "text") and column.dtype == pl.String
    if are_levels and parts[0].count() and parts[0].str.contains(r"^-?[\d.]+$").all():
        return column.cast(pl.Categorical)
    return column


def _stacked_native(train: Table, test: Table, notes: list[str]) -> Native | None:
    """The user's data with the training side's columns and dtypes, which are what their model knows."""
    if train.native is None:
        return None
    data, labels = train.native.data, train.native.labels
    theirs = test.native if test.native and type(test.native.data) is type(data) else None

    def test_column(name: str) -> Any:
        if theirs and name in theirs.labels:
            label = theirs.labels[name]
            return theirs.data[:, label] if isinstance(data, np.ndarray) else theirs.data[label]
        column = column_or_nulls(test.frame, name)
        return column if column.count() else column.cast(pl.Float64)

    if isinstance(data, np.ndarray):
        return Native(np.vstack([data, np.column_stack([test_column(name) for name in labels])]), labels)
    join = (
        _join_pandas
        if is_pandas_dataframe(data)
        else _join_polars
        if isinstance(data, pl.DataFrame)
        else _join_arrow
    )
    columns, lost = {}, []
    for name, label in labels.items():
        columns[label], missing = join(data[label], test_column(name))
        lost += [name] if missing > column_or_nulls(test.frame, name).null_count() else []
    if lost:
        notes.append(f"Test levels that the training dtype lacks reach the model as missing: {listed(lost)}.")
    return Native(type(data)(columns) if join is not _join_arrow else type(data).from_pydict(columns), labels)


def _join_pandas(first: Any, second: Any) -> tuple[Any, int]:
    """Each of these returns the joined column, and how many test values are missing in a category."""
    import pandas as pd

    second = pd.Series(second.to_numpy()) if isinstance(second, pl.Series) else second
    missing = 0
    if isinstance(first.dtype, pd.CategoricalDtype):
        codes = first.cat.categories.get_indexer(second.astype(object))
        second = pd.Series(pd.Categorical.from_codes(codes, dtype=first.dtype))
        missing = int((codes < 0).sum())
    elif second.dtype != first.dtype:
        try:
            cast = second.astype(first.dtype)
            if (
                first.dtype.kind in "fOM"
                or (cast.astype(object) == second.astype(object))[second.notna()].all()
            ):
                second = cast if cast.isna().equals(second.isna()) else second
        except (TypeError, ValueError):
            pass  # decimals or gaps among whole numbers: the joined column widens
    return pd.concat([first, second], ignore_index=True), missing


def _join_polars(first: pl.Series, second: pl.Series) -> tuple[pl.Series, int]:
    if first.dtype in (pl.Enum, pl.Categorical):
        second = second.cast(pl.String).cast(first.dtype, strict=False)
        return pl.concat([first, second]), second.null_count()
    if second.dtype != first.dtype and first.dtype.is_numeric() and second.dtype.is_numeric():
        cast = second.cast(first.dtype, strict=False)
        second = cast if first.dtype.is_float() or cast.eq_missing(second).all() else second
    return end_to_end([first, second]), 0


def _join_arrow(first: Any, second: Any) -> tuple[Any, int]:
    import pyarrow as pa
    import pyarrow.compute as pc

    second = pl.Series(second)
    if pa.types.is_dictionary(first.type):
        first = first.combine_chunks()
        values = second.cast(pl.String).to_arrow().cast(first.type.value_type)
        codes = pc.index_in(values, first.dictionary).cast(first.type.index_type)
        levels = pa.DictionaryArray.from_arrays(codes, first.dictionary, ordered=first.type.ordered)
        return pa.chunked_array([first, levels]), codes.null_count
    own = pl.Series(first)
    joined, _ = _join_polars(own, second)
    return joined.to_arrow().cast(first.type) if joined.dtype == own.dtype else joined.to_arrow(), 0
