"""A table that ought to be like another, though its feed may have broken."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Bools
from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import aligned, as_text, column_or_nulls, end_to_end, joined_places
from heldout.tables.read import cells_to_type, typed_table
from heldout.tables.stacking import renamed
from heldout.tables.table import NO_ORIGIN, Table


class Conformed(NamedTuple):
    table: Table  # with the reference's columns and types
    unreadable: dict[str, Bools]  # cells that could not be given their column's type, and are now missing


class Restyled(NamedTuple):
    """Cells that heldout reads as it did the reference's, and that a model may not."""

    how: Literal["text", "padded"]  # numbers stored as text, or levels with spaces around them
    share: float


def read_like(
    reference: Table, source: Any, time: str | None, name: str | None = None
) -> tuple[Table, dict[str, Restyled]]:
    """With the reference's column names and categories."""
    origin = reference.origin or NO_ORIGIN
    cells = cells_to_type(source, origin.reading, origin.target, time)
    names = aligned(cells.frame.columns, reference.frame.columns)
    levels = tuple(own for own, known in names.items() if reference.types.get(known) == "category")
    reading = origin.reading.model_copy(update={"categorical": levels})
    cells = replace(cells, source=name or cells.source)
    try:
        table = typed_table(cells, reading, origin.target, time, reads_time=True)
    except HeldoutError:
        # A few days' dates may not show whether the day or the month comes first. The reference's do.
        if (clock := reference.clocks.get(time or "")) is None:
            raise
        table = typed_table(cells, reading, origin.target, time, reads_time=True, settled=clock)
    texts = {names[column.name] for column in cells.frame if _is_text(column, has_schema=cells.has_schema)}
    texts -= {column.name for column in origin.written if _is_text(column, has_schema=bool(reference.native))}
    table = renamed(table, names)
    numbers = (name for name in texts if table.types[name] == reference.types.get(name) == "number")
    restyled = {name: Restyled("text", 1) for name in numbers if table.column(name).count()}
    for own in levels if cells.has_schema else ():
        share = _padded(cells.frame[own])
        if share and not (names[own] in origin.written and _padded(origin.written[names[own]])):
            restyled[names[own]] = Restyled("padded", share)
    return table, restyled


def _padded(column: pl.Series) -> float:
    cells = column.alias("").cast(pl.String) if column.dtype in (pl.String, pl.Categorical, pl.Enum) else None
    return 0 if cells is None else float(cells.str.contains(r"^\s+\S|\S\s+$").sum()) / len(cells)


def _is_text(column: pl.Series, *, has_schema: bool) -> bool:
    """In a file that holds only text, numbers count as text if most come with a unit or the like."""
    if column.dtype != pl.String:
        return False
    cells = column.alias("").drop_nulls().head(1000)
    return has_schema or 2 * cells.str.contains(r"\d ?[^\d\s.,eE'+-]|[$€£¥]").sum() > len(cells)


def conformed(table: Table, reference: Table) -> Conformed:
    columns, unreadable = [], {}
    for name, kind in reference.types.items():
        column, wanted = column_or_nulls(table.frame, name), reference.frame[name].dtype
        if not column.count():
            column = pl.Series([], dtype=pl.Float64 if kind == "number" else wanted).clear(len(table))
        elif kind in {"category", "text"}:
            column = as_text(column)
        elif table.types[name] != kind:
            cast = as_text(column).cast(pl.Float64, strict=False).fill_nan(None)
            cast = (
                cast.set(cast.is_infinite(), None)
                if kind == "number"
                else pl.Series([], dtype=wanted).clear(len(table))
            )
            column, unreadable[name] = cast, np.asarray((cast.is_null() & column.is_not_null()).to_numpy())
        columns.append(column.alias(name))
    frame = table.frame.with_columns(columns)
    return Conformed(replace(table, frame=frame, types={**table.types, **reference.types}), unreadable)


def one_after_the_other(reference: Table, table: Table) -> Table:
    """`table` is conformed. Its further columns are missing in the reference's rows."""
    columns = {
        name: end_to_end([column_or_nulls(side.frame, name) for side in (reference, table)])
        for name in table.types
    }
    places = joined_places([("reference", reference.places), ("new", table.places)])
    return Table(
        pl.DataFrame(columns), table.types, places, table.source, clocks={**reference.clocks, **table.clocks}
    )
