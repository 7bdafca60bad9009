"""Rows and columns whose values are still as the user wrote them."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from heldout.tables.table import Native, Places, fold_name
from heldout.tables.zones import zoned_text

_SAMPLED = 200
_NAMES_LISTED = 6
_CHARACTERS_QUOTED = 40


@dataclass(frozen=True)
class Cells:
    """Strings for delimited text; the stored types for everything else."""

    frame: pl.DataFrame
    places: Places
    source: str
    notes: tuple[str, ...] = ()
    separator: str | None = None  # for delimited text; " " stands for any run of white space
    has_header: bool = True
    native: Native | None = None
    has_schema: bool = False  # whether someone chose the types, as in a frame or a Parquet file
    row_labels: str | None = None  # the column that holds a saved frame's index

    def noting(self, *notes: str) -> "Cells":
        return replace(self, notes=(*self.notes, *notes))

    def without(self, unwanted: pl.Series, what: str) -> "Cells":
        """Leave out some rows, and say so."""
        if not unwanted.any():
            return self
        rows = unwanted.arg_true()
        first = self.places.describe(rows[0])
        where = first if len(rows) == 1 else f"{first} and {len(rows) - 1:,} more"
        kept = ~unwanted.fill_null(False)
        places = self.places.take(np.flatnonzero(kept.to_numpy()))
        return replace(self, frame=self.frame.filter(kept), places=places).noting(f"Skipped {what}: {where}.")


def sampled(column: pl.Series) -> pl.Series:
    """Some values from all along a column, to rule out a type cheaply."""
    filled = column.drop_nulls()
    return filled.gather_every(len(filled) // _SAMPLED + 1)


def counted(label: str, rows: int, first: int) -> Places:
    return Places((label,), np.zeros(rows, np.int64), np.arange(first, first + rows))


def quoted(value: object) -> str:
    text = " ".join(str(value).split())
    return f"'{text}'" if len(text) <= _CHARACTERS_QUOTED else f"'{text[:_CHARACTERS_QUOTED]}…'"


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_LISTED:,} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(map(quoted, names[:_NAMES_LISTED])) + more


def matching(name: str | None, columns: Iterable[str]) -> str | None:
    """The one column that `name` means, if there is one."""
    columns = list(columns)
    if name is None or name in columns:
        return name
    folded = fold_name(name)
    matches = [column for column in columns if fold_name(column) == folded]
    return matches[0] if len(matches) == 1 else None


def column_names(labels: Iterable[object]) -> tuple[list[str], list[str]]:
    """Distinct names without padding, and notes on those that had to be made up."""
    given = [" ".join(str(label).splitlines()).strip().strip("\ufeff\u200b") for label in labels]
    given = [unicodedata.normalize("NFC", label) for label in given]
    names: list[str] = []
    taken, seen, repeated = set(given), set(), []
    for position, label in enumerate(given, 1):
        name, copy = label, 1
        if not label or label in seen:
            name = stem = label or f"column {position}"
            while name in taken:
                copy += 1
                name = f"{stem} ({copy})"
            repeated += [name] if label else []
        seen.add(label)
        taken.add(name)
        names.append(name)
    return names, [f"Repeated column names were numbered: {listed(repeated)}."] if repeated else []


def as_text(column: pl.Series) -> pl.Series:
    """Values as a person would write them: 1, not 1.0."""
    if column.dtype.is_float():
        text = column.alias("").fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return text.str.replace(r"e(\d)", "e+${1}").alias(column.name)  # Polars 1.31 leaves the plus out
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        return zoned_text(column.alias(""), column.dtype.time_zone).alias(column.name)
    return column.cast(pl.String)


def from_objects(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values as a column. Mixed kinds become text, for the typing of columns to sort out."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({str}, {bool}, {date}, set()):
        return pl.Series(name, values)
    if bool not in kinds and all(issubclass(kind, Real) for kind in kinds):
        if not all(issubclass(kind, Integral) for kind in kinds):
            return pl.Series(name, [None if value is None else float(value) for value in values], pl.Float64)
        if all(value is None or abs(value) < 2**63 for value in values):
            return pl.Series(name, [None if value is None else int(value) for value in values], pl.Int64)
    return pl.Series(name, [_written(value) for value in values], pl.String)


def _written(value: Any) -> str | None:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, datetime):
        return value.isoformat()
    return None if value is None else str(value)


def end_to_end(parts: Sequence[pl.Series]) -> pl.Series:
    """One column from several, as text if their types cannot be reconciled."""
    filled = [part.dtype for part in parts if part.null_count() < len(part)] or [parts[0].dtype]
    if len(set(filled)) == 1:
        dtype = filled[0]
    elif all(dtype.is_numeric() for dtype in filled):
        dtype = pl.Int64() if all(dtype.is_integer() for dtype in filled) else pl.Float64()
    elif all(dtype in (pl.Date, pl.Datetime("us")) for dtype in filled):
        dtype = pl.Datetime("us")
    else:
        return pl.concat([as_text(part) for part in parts])
    return pl.concat(
        (part if part.dtype == dtype else part.cast(dtype))
        if part.null_count() < len(part)
        else pl.Series(part.name, [], dtype).clear(len(part))
        for part in parts
    )


def aligned(columns: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """For each of `columns`, its name among the `known` ones, or else its own."""
    exact, own = set(known), set(columns)
    free = {fold_name(name): name for name in known if name not in own}
    return {name: name if name in exact else free.pop(fold_name(name), name) for name in columns}


def one_after_another(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Frames end to end, with columns matched by folded name and null where a frame lacks one."""
    names: dict[str, None] = {}
    renamed = []
    for frame in frames:
        renamed.append(frame.rename(aligned(frame.columns, list(names))))
        names |= dict.fromkeys(renamed[-1].columns)
    return pl.DataFrame([end_to_end([column_or_nulls(frame, name) for frame in renamed]) for name in names])


def column_or_nulls(frame: pl.DataFrame, name: str) -> pl.Series:
    column = frame.get_column(name, default=None)
    return pl.Series(name).clear(frame.height) if column is None else column


def joined_places(parts: Sequence[tuple[str, Places]]) -> Places:
    """Places end to end. Each is told the name of its source, unless it is several files already."""
    labels: list[str] = []
    sources = []
    for source, places in parts:
        sources.append(places.source + len(labels))
        labels += places.labels if len(places.labels) > 1 else [f"{source} {places.labels[0]}"]
    numbers = np.concatenate([places.number for _, places in parts])
    return Places(tuple(labels), np.concatenate(sources), numbers)


def sentences(decisions: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """One note for each decision, with the columns that it was taken for."""
    columns: dict[str, dict[str, None]] = {}
    for column, decision in decisions:
        columns.setdefault(decision, {})[column] = None
    return tuple(f"{decision}: {listed(list(names))}." for decision, names in columns.items())
