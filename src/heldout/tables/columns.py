"""Decide what each column holds: numbers, times, categories or text."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import polars as pl

from heldout.schema.base import ColumnType
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, as_text, from_objects, matching, sampled, sentences
from heldout.tables.clock import Clock
from heldout.tables.dates import iso_moments, plainest
from heldout.tables.kinds import TRUTH, beyond_floats, is_text, plainly_words
from heldout.tables.markers import ALWAYS, NOT_AVAILABLE, blanked, without_markers
from heldout.tables.number_columns import NumberColumns
from heldout.tables.numbers import (
    look_like_numbers,
    plain_numbers,
)
from heldout.tables.stored_times import without_extension
from heldout.tables.table import Table, fold_name
from heldout.tables.time_columns import TimeColumns
from heldout.tables.typing_log import TypingLog
from heldout.tables.zones import in_utc, named_zone


def _is_named(column: str, name: str | None) -> bool:
    return name is not None and fold_name(column) == fold_name(name)


class Typist:
    """Types the columns of one source, and keeps a list of what it decided."""

    def __init__(
        self,
        cells: Cells,
        reading: Reading,
        target: str | None,
        time: str | None,
        settled: Clock | None = None,
    ) -> None:
        """`settled` is how to read the time column, if these rows are only a part of it."""
        self.log = TypingLog(cells, reading, target, time)
        self.numbers, self.times = NumberColumns(self.log), TimeColumns(self.log, settled)
        self.codes = {matching(name, cells.frame.columns) for name in reading.categorical}
        self.labels = [name for name in cells.frame.columns if _is_named(name, reading.label_column)]

    def typed(self, column: pl.Series) -> tuple[pl.Series, ColumnType]:
        self.log.name = column.name
        typed, kind = self._typed(column.alias(""))
        return typed.alias(column.name), kind

    def table(self, columns: Mapping[str, tuple[pl.Series, ColumnType]], notes: Sequence[str]) -> Table:
        return Table(
            pl.DataFrame([column for column, _ in columns.values()]).rechunk(),  # NumPy then needs no copy
            {name: kind for name, (_, kind) in columns.items()},
            self.log.cells.places,
            self.log.cells.source,
            (*notes, *sentences(self.log.decisions)),
            infinite=self.log.infinite,
            clocks=self.log.clocks,
            dated_numbers=self.log.dated_numbers,
            used=frozenset(self.log.used),
        )

    def _typed(self, column: pl.Series) -> tuple[pl.Series, ColumnType]:
        name = self.log.name
        declared = name in (self.log.target, self.log.time)
        is_code = name in self.codes or (name == self.log.cells.row_labels and not declared)
        chosen_levels = column.dtype in (pl.Categorical, pl.Enum) and not declared
        column = self._simplified(column)
        if is_code:
            column = self._as_codes(column)
        elif column.dtype == pl.String:
            column = self._stripped(column) if chosen_levels else self._interpreted(column)
        if column.null_count() == len(column) and not is_code:
            self.log.decide("No values at all")
            return pl.Series([], dtype=pl.Float64).clear(len(column)), "number"
        if column.dtype.is_numeric():
            column = self._finished_numbers(column)
        if column.dtype.is_numeric():
            return column, "number"
        if column.dtype.is_temporal():
            return plainest(column), "time"
        return column, self._kind_of_strings(column)

    def _simplified(self, column: pl.Series) -> pl.Series:
        """The column as Int64, Float64, String, or a time with no zone."""
        column = without_extension(column)
        dtype = column.dtype
        if dtype.is_integer():
            whole = column.cast(pl.Int64, strict=False)
            return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
        if (
            dtype == pl.Float32 and self.log.name == self.log.time
        ):  # Widened as it is, 7.2021 would be 7.20209980011.
            return column.cast(pl.String).cast(pl.Float64)
        if dtype.is_numeric():
            return column.cast(pl.Float64)
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            self.log.decide("Times were converted to UTC")
            self.log.clocks[self.log.name] = Clock(zone=named_zone(dtype.time_zone))
            return in_utc(column)
        if dtype == pl.Duration:
            self.log.decide("Durations were read as seconds")
            return column.dt.total_microseconds() / 1e6
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
            return from_objects("", column.to_list()).cast(pl.String)
        return column if dtype in (pl.Date, pl.Datetime) else column.cast(pl.String)

    def _stripped(self, column: pl.Series) -> pl.Series:
        markers = [*ALWAYS, *(marker.strip() for marker in self.log.reading.missing)]
        sample = sampled(column)
        distinct = column.unique() if sample.n_unique() * 2 < len(sample) else column
        if (distinct.str.len_chars() > limits.CELL_CHARACTERS).any():
            row = (column.str.len_chars() > limits.CELL_CHARACTERS).arg_true()[0]
            raise limits.long_cell(self.log.cells.source, self.log.cells.places.describe(row))
        stripped = distinct.str.strip_chars()
        text = column if distinct.equals(stripped) else column.str.strip_chars()
        if not stripped.is_in(markers).any():
            return text
        missing = text.is_in(markers)
        self.log.note_markers(text, missing & (text != ""))
        return blanked(text, missing)

    def _as_codes(self, column: pl.Series) -> pl.Series:
        text = self._stripped(as_text(column))
        values = without_markers(text)
        numbers = values.cast(pl.Float64, strict=False)
        if numbers.count() < values.count() or not values.count():
            return text
        self.log.note_markers(text, values.is_null() & text.is_not_null())
        self.log.note_markers(values, missing := numbers.is_in(self._missing_numbers))
        return blanked(values, missing).str.replace(r"\.0*$", "")

    def _interpreted(self, strings: pl.Series) -> pl.Series:
        """Numbers or times if that is what the strings spell."""
        plain = self._plain(strings)
        if plain is not None:
            return plain
        text = self._stripped(strings)
        if self.log.name in self.labels and self._are_labels(text):
            self.log.note_markers(text, missing := text.str.to_lowercase().is_in(NOT_AVAILABLE))
            return blanked(text, missing)
        if (
            self.log.name != self.log.time
            and not self.log.reading.date_format
            and plainly_words(sampled(text))
        ):
            return text
        if text.count() and text.is_in(["true", "false"]).all():
            return text
        values = without_markers(text)
        if not values.count():
            return text if self.log.name != self.log.target else values
        if self.log.name == self.log.time:
            values = values.str.normalize("NFKC")  # full-width digits
        decided = len(self.log.decisions)
        # As a number, the week 2021.10 would come before 2021.9.
        for read in (
            (self.times.read, self.numbers.read)
            if self.log.name == self.log.time
            else (self.numbers.read, self.times.read)
        ):
            if (column := read(values)) is not None:
                self.log.note_markers(text, values.is_null() & text.is_not_null())
                return column
        if self.log.name == self.log.time and self.log.reading.date_format:
            raise self.log.refusal(values, values.is_not_null(), "does not fit `date_format`")
        if values.str.contains(TRUTH).all():
            return values.str.to_lowercase()
        if len(self.log.decisions) == decided and look_like_numbers(sampled(values)):
            words = values.is_not_null() & values.cast(pl.Float64, strict=False).is_null()
            self.log.decide(f"Not read as numbers, for values such as {self.log.example(values, words)}")
        return text

    def _are_labels(self, text: pl.Series) -> bool:
        """Classes such as 3+ and <=50K look like numbers, and stay as they are only if classes were asked for."""
        if not self.log.reading.is_of_classes:
            return plainly_words(sampled(text))
        values = without_markers(text).drop_nulls()
        is_plain = values.str.contains(r"^[+-]?[0-9]+([.,][0-9]+)?$").all()
        return not (is_plain or values.str.contains(TRUTH).all())

    def _plain(self, strings: pl.Series) -> pl.Series | None:
        """A shortcut for columns as programs write them."""
        if self.log.reading.date_format or self.log.reading.missing or self.log.reading.decimal == "comma":
            return None
        numbers = None if self.log.name == self.log.time else plain_numbers(strings)
        if numbers is not None:
            self.log.used.add("decimal")
            return None if self.log.cells.has_schema and numbers.dtype.is_integer() else numbers
        moments = iso_moments(strings)
        if moments is not None:
            self.log.decide("Read as dates")
        return moments

    @cached_property
    def _missing_numbers(self) -> list[float]:
        markers = pl.Series(self.log.reading.missing, dtype=pl.String).str.strip_chars()
        return markers.cast(pl.Float64, strict=False).drop_nulls().to_list()

    def _finished_numbers(self, column: pl.Series) -> pl.Series:
        if self._missing_numbers:
            missing = column.cast(pl.Float64).is_in(self._missing_numbers)
            self.log.note_markers(column, missing)
            column = blanked(column, missing)
        if column.dtype.is_float() and not (finite := column.is_finite()).all():
            if (infinite := column.is_infinite()).any():
                example = f"{infinite.sum():,}, the first {self.log.example(column, infinite)}"
                self.log.decide(f"Infinite values ({example}) were read as missing")
                self.log.infinite[self.log.name] = infinite.fill_null(False).to_numpy()
            column = blanked(column, ~finite)
        if self.log.name == self.log.time:
            if (moments := self.times.read(column)) is not None:
                return moments
        elif column.dtype.is_integer() and self.log.name != self.log.target and beyond_floats(column):
            self.log.decide("Kept as ids, being too long for exact arithmetic")
            return column.cast(pl.String)
        return column

    def _kind_of_strings(self, column: pl.Series) -> ColumnType:
        if self.log.name in self.codes:
            return "category"
        if self.log.name == self.log.cells.row_labels:
            self.log.decide("Read as the row labels of a saved frame")
            return "text"
        if is_text(column.drop_nulls()):
            self.log.decide("Read as free text or ids, not as categories")
            return "text"
        return "category"
