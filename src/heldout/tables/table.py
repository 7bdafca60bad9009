"""The typed table that every later stage works on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from heldout._arrays import Bools, Floats, Ints
from heldout.schema.base import ColumnType
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables.clock import Clock
from heldout.tables.zones import Zone

_MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True)
class Places:
    """Where each row stands in what the user gave, so that an example can be looked up."""

    labels: tuple[str, ...]  # one for each source: "line", "row", "test.csv line"
    source: Ints
    number: Ints

    def take(self, rows: Ints) -> "Places":
        return Places(self.labels, self.source[rows], self.number[rows])

    def describe(self, row: int) -> str:
        return f"{self.labels[self.source[row]]} {self.number[row]}"


@dataclass(frozen=True)
class Native:
    """The user's own frame or array, row for row beside the table. Their model gets its rows from here."""

    data: Any  # a pandas, Polars or PyArrow frame, or a two-dimensional NumPy array
    labels: Mapping[str, Any]  # our column name -> its label there (for an array, its position)

    def take(self, rows: Ints) -> "Native":
        if isinstance(self.data, np.ndarray):
            return replace(self, data=self.data[rows])
        return replace(self, data=nw.from_native(self.data, eager_only=True)[rows].to_native())


@dataclass(frozen=True)
class Origin:
    """How a table got its types, so that it can be typed afresh together with another."""

    written: pl.DataFrame  # columns as they were before typing, row for row beside the table
    reading: Reading
    target: str | None
    time: str | None
    decisions: tuple[tuple[str, str], ...]  # a column, and what was decided about it


NO_ORIGIN = Origin(pl.DataFrame(), Reading(), None, None, ())


@dataclass(frozen=True)
class Table:
    """Numbers are integers or Float64, with null for missing and no NaN or infinity.

    Categories and text are String. Times are Date, or Datetime in microseconds with no zone.
    """

    frame: pl.DataFrame
    types: Mapping[str, ColumnType]
    places: Places
    source: str  # what to call it in a message: a file's name, or "the frame"
    notes: tuple[str, ...] = ()  # every decision taken while reading, as a sentence
    native: Native | None = None
    origin: Origin | None = field(default=None, repr=False, compare=False)
    known_levels: Mapping[str, list[str]] = field(default_factory=dict, repr=False)  # these keep their codes
    infinite: Mapping[str, Bools] = field(default_factory=dict, repr=False)  # null cells that were infinite
    clocks: Mapping[str, Clock] = field(default_factory=dict, repr=False)  # of times that are more than dates
    dated_numbers: Mapping[str, pl.Series] = field(
        default_factory=dict, repr=False
    )  # 202107, if read as July
    used: frozenset[str] = frozenset()  # the settings that had a say in reading it
    _numbers: dict[str, Floats] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return self.frame.height

    def find(self, name: str, setting: str) -> str:
        """The column that the user means by `name` in `setting`, whatever its case and padding."""
        if name in self.types:
            return name
        matches = [column for column in self.types if fold_name(column) == fold_name(name)]
        if len(matches) == 1:
            return matches[0]
        raise HeldoutError(
            f"`{setting}` names the column '{name}', which {self.source} does not have. "
            + suggestion(name, self.types)
        )

    def column(self, name: str) -> pl.Series:
        return column_of(self.frame, name)

    def as_given(self, name: str) -> pl.Series:
        """For the user's model, which knows a time column such as 202107 as numbers."""
        return self.dated_numbers[name] if name in self.dated_numbers else self.column(name)

    def clock(self, name: str) -> Clock:
        return self.clocks.get(name, Clock())

    def value(self, name: str, row: int) -> Any:
        """To show. A time is in its column's own zone."""
        value, zone = self.frame[name][row], self.clock(name).zone
        if value is None or zone is None or zone == Zone():
            return value
        return zone.local(
            value if isinstance(value, datetime) else datetime.combine(value, datetime.min.time())
        )

    def were_infinite(self, name: str) -> Bools:
        return self.infinite.get(name, np.zeros(len(self), dtype=np.bool_))

    def need_values(self, name: str, setting: str) -> None:
        if self.column(name).null_count() == len(self):
            raise HeldoutError(f"The {setting} column '{name}' is empty. Name another.")

    def need_numbers(self, name: str, setting: str, why: str = "") -> None:
        self.need_values(name, setting)
        if self.types[name] != "number":
            raise HeldoutError(
                f"The {setting} column '{name}' holds values such as {self.first_value(name)}.{why} "
                "Name a column of numbers."
            )

    def first_value(self, name: str) -> str:
        """To quote in a message."""
        return revealed(f"'{str(self.column(name).drop_nulls().first())[:40]}'")

    def take(self, rows: Ints) -> "Table":
        native = self.native.take(rows) if self.native else None
        origin = self.origin
        if origin and origin.written.width:
            origin = replace(origin, written=origin.written[rows])
        places = self.places.take(rows)
        infinite = {name: cells[rows] for name, cells in self.infinite.items()}
        dated = {name: numbers[rows] for name, numbers in self.dated_numbers.items()}
        return replace(
            self,
            frame=self.frame[rows],
            places=places,
            native=native,
            origin=origin,
            infinite=infinite,
            dated_numbers=dated,
        )

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def levels(self, name: str) -> list[str]:
        """The distinct values of a category or text column, in the order of their codes."""
        own, known = self.column(name).drop_nulls().unique().sort().to_list(), self.known_levels.get(name)
        return list(dict.fromkeys([*known, *own])) if known else own

    def numbers(self, name: str) -> Floats:
        """Any column as read-only floats: NaN for missing, codes for levels, days since 1970 for times."""
        if name not in self._numbers:
            column = self.column(name)
            if self.types[name] == "time":
                # NumPy divides as Python does, so that a time which the user types compares exactly.
                column = pl.Series(column.dt.epoch("us").to_numpy() / _MICROSECONDS_A_DAY)
            elif self.types[name] != "number":
                column = column.cast(pl.Enum(self.levels(name))).to_physical()
            values = column.cast(pl.Float64).to_numpy()
            values.flags.writeable = False
            self._numbers[name] = values
        return self._numbers[name]

    def matrix(self, names: Sequence[str], rows: Ints) -> Floats:
        """`numbers` of some columns at some rows, stored column by column."""
        matrix = np.empty((len(rows), len(names)), order="F")
        for position, name in enumerate(names):
            np.take(self.numbers(name), rows, out=matrix[:, position])
        return matrix


def column_of(frame: pl.DataFrame, name: str) -> pl.Series:
    """Without its name. Polars takes one such as ^a$ for a pattern, even in a column's own methods."""
    return frame.get_column(name).alias("")


def numbered(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Some columns, named by their position, and so fit for any expression."""
    return pl.DataFrame([frame.get_column(name).alias(str(at)) for at, name in enumerate(names)])


def fold_name(name: str) -> str:
    """A column name without its case, padding and choice of word separator."""
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
