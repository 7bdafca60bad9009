"""Decide what each column holds: numbers, times, categories or text."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import polars as pl

from heldout._arrays import Bools
from heldout.schema.base import ColumnType
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, as_text, from_objects, listed, matching, quoted, sampled, sentences
from heldout.tables.clock import Clock
from heldout.tables.dates import iso_moments, plainest
from heldout.tables.doubts import NOT_LIKE_THE_OTHERS, DoubtError
from heldout.tables.kinds import FEW_LEVELS, TRUTH, beyond_floats, is_text, plainly_words
from heldout.tables.markers import ALWAYS, blanked, is_among, without_markers
from heldout.tables.numbers import (
    Mark,
    Readings,
    as_plain_numbers,
    look_like_numbers,
    plain_numbers,
    read_numbers,
)
from heldout.tables.stored_times import without_extension
from heldout.tables.table import Table
from heldout.tables.times import moments_by, times_of_numbers, times_of_text
from heldout.tables.zones import in_utc, named_zone

_STRAY_SHARE = 0.02
_STRAY_WORDS = 5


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
        self.cells, self.reading, self.settled = cells, reading, settled
        self.target, self.time = (matching(name, cells.frame.columns) for name in (target, time))
        self.codes = {matching(name, cells.frame.columns) for name in reading.categorical}
        self.keys = {matching(name, cells.frame.columns) for name in reading.key_columns}
        self.decisions: list[tuple[str, str]] = []
        self.infinite: dict[str, Bools] = {}
        self.clocks: dict[str, Clock] = {self.time: settled} if self.time and settled else {}
        self.dated_numbers: dict[str, pl.Series] = {}
        self.used: set[str] = set()  # the settings that had a say, and the markers of `missing`
        self._name = ""  # of the column at hand

    def typed(self, column: pl.Series) -> tuple[pl.Series, ColumnType]:
        self._name = column.name
        typed, kind = self._typed(column.alias(""))
        return typed.alias(column.name), kind

    def table(self, columns: Mapping[str, tuple[pl.Series, ColumnType]], notes: Sequence[str]) -> Table:
        return Table(
            pl.DataFrame([column for column, _ in columns.values()]).rechunk(),  # NumPy then needs no copy
            {name: kind for name, (_, kind) in columns.items()},
            self.cells.places,
            self.cells.source,
            (*notes, *sentences(self.decisions)),
            infinite=self.infinite,
            clocks=self.clocks,
            dated_numbers=self.dated_numbers,
            used=frozenset(self.used),
        )

    def _typed(self, column: pl.Series) -> tuple[pl.Series, ColumnType]:
        name = self._name
        declared = name in (self.target, self.time)
        is_code = name in self.codes or (name == self.cells.row_labels and not declared)
        chosen_levels = column.dtype in (pl.Categorical, pl.Enum) and not declared
        column = self._simplified(column)
        if is_code:
            column = self._as_codes(column)
        elif column.dtype == pl.String:
            column = self._stripped(column) if chosen_levels else self._interpreted(column)
        if column.null_count() == len(column) and not is_code:
            self._decide("No values at all")
            return pl.Series([], dtype=pl.Float64).clear(len(column)), "number"
        if column.dtype.is_numeric():
            column = self._finished_numbers(column)
        if column.dtype.is_numeric():
            return column, "number"
        if column.dtype.is_temporal():
            return plainest(column), "time"
        return column, self._kind_of_strings(column)

    def _decide(self, decision: str) -> None:
        self.decisions.append((self._name, decision))

    def _example(self, text: pl.Series, where: pl.Series) -> str:
        row = where.arg_true()[0]
        return f"{revealed(quoted(text[row]))} on {self.cells.places.describe(row)}"

    def _refusal(self, text: pl.Series, where: pl.Series, problem: str) -> HeldoutError:
        found = f"The column '{self._name}' of {self.cells.source} has {self._example(text, where)}"
        return HeldoutError(f"{found}, which {problem}.")

    def _simplified(self, column: pl.Series) -> pl.Series:
        """The column as Int64, Float64, String, or a time with no zone."""
        column = without_extension(column)
        dtype = column.dtype
        if dtype.is_integer():
            whole = column.cast(pl.Int64, strict=False)
            return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
        if (
            dtype == pl.Float32 and self._name == self.time
        ):  # Widened as it is, 7.2021 would be 7.20209980011.
            return column.cast(pl.String).cast(pl.Float64)
        if dtype.is_numeric():
            return column.cast(pl.Float64)
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            self._decide("Times were converted to UTC")
            self.clocks[self._name] = Clock(zone=named_zone(dtype.time_zone))
            return in_utc(column)
        if dtype == pl.Duration:
            self._decide("Durations were read as seconds")
            return column.dt.total_microseconds() / 1e6
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
            return from_objects("", column.to_list()).cast(pl.String)
        return column if dtype in (pl.Date, pl.Datetime) else column.cast(pl.String)

    def _stripped(self, column: pl.Series) -> pl.Series:
        markers = [*ALWAYS, *(marker.strip() for marker in self.reading.missing)]
        sample = sampled(column)
        distinct = column.unique() if sample.n_unique() * 2 < len(sample) else column
        if (distinct.str.len_chars() > limits.CELL_CHARACTERS).any():
            row = (column.str.len_chars() > limits.CELL_CHARACTERS).arg_true()[0]
            raise limits.long_cell(self.cells.source, self.cells.places.describe(row))
        stripped = distinct.str.strip_chars()
        text = column if distinct.equals(stripped) else column.str.strip_chars()
        if not stripped.is_in(markers).any():
            return text
        missing = text.is_in(markers)
        self._note_markers(text, missing & (text != ""))
        return blanked(text, missing)

    def _note_markers(self, text: pl.Series, missing: pl.Series) -> None:
        if missing.any():
            markers = as_text(text.filter(missing).unique().sort()).to_list()
            self._decide(f"Read {revealed(listed(markers))} as missing")
            self.used.update(
                f"missing {marker}" for marker in self.reading.missing if is_among(marker, markers)
            )

    def _as_codes(self, column: pl.Series) -> pl.Series:
        text = self._stripped(as_text(column))
        values = without_markers(text)
        numbers = values.cast(pl.Float64, strict=False)
        if numbers.count() < values.count() or not values.count():
            return text
        self._note_markers(text, values.is_null() & text.is_not_null())
        self._note_markers(values, missing := numbers.is_in(self._missing_numbers))
        return blanked(values, missing).str.replace(r"\.0*$", "")

    def _interpreted(self, strings: pl.Series) -> pl.Series:
        """Numbers or times if that is what the strings spell."""
        plain = self._plain(strings)
        if plain is not None:
            return plain
        text = self._stripped(strings)
        if self._name != self.time and not self.reading.date_format and plainly_words(sampled(text)):
            return text
        if text.count() and text.is_in(["true", "false"]).all():
            return text
        values = without_markers(text)
        if not values.count():
            return text if self._name != self.target else values
        if self._name == self.time:
            values = values.str.normalize("NFKC")  # full-width digits
        decided = len(self.decisions)
        # As a number, the week 2021.10 would come before 2021.9.
        for read in (self._times, self._numbers) if self._name == self.time else (self._numbers, self._times):
            if (column := read(values)) is not None:
                self._note_markers(text, values.is_null() & text.is_not_null())
                return column
        if self._name == self.time and self.reading.date_format:
            raise self._refusal(values, values.is_not_null(), "does not fit `date_format`")
        if values.str.contains(TRUTH).all():
            return values.str.to_lowercase()
        if len(self.decisions) == decided and look_like_numbers(sampled(values)):
            words = values.is_not_null() & values.cast(pl.Float64, strict=False).is_null()
            self._decide(f"Not read as numbers, for values such as {self._example(values, words)}")
        return text

    def _plain(self, strings: pl.Series) -> pl.Series | None:
        """A shortcut for columns as programs write them."""
        if self.reading.date_format or self.reading.missing or self.reading.decimal == "comma":
            return None
        numbers = None if self._name == self.time else plain_numbers(strings)
        if numbers is not None:
            self.used.add("decimal")
            return None if self.cells.has_schema and numbers.dtype.is_integer() else numbers
        moments = iso_moments(strings)
        if moments is not None:
            self._decide("Read as dates")
        return moments

    def _numbers(self, text: pl.Series) -> pl.Series | None:
        declared = self._name in (self.target, self.time)
        readings = read_numbers(text)
        if readings is None:
            return None
        whole = text.cast(pl.Int64, strict=False)
        if not declared and (reason := self._why_codes(text, whole)):
            self._decide(reason)
            return None
        if whole.count() == text.count():
            return whole
        numbers = readings.under(self._mark(text, readings))
        self.used.add("decimal")
        if not self._only_strays(text, numbers, readings):
            return None
        if readings.is_scaled:
            self._decide("Read as numbers with their multiples (2K is 2,000 and 2M is 2,000,000)")
        if readings.unit:
            unit = revealed(quoted(readings.unit))
            how = "as fractions (40% is 0.4)" if readings.unit == "%" else f"without {unit}"
            self._decide(f"Read as numbers {how}")
        return whole if whole.count() == numbers.count() else numbers

    def _why_codes(self, text: pl.Series, whole: pl.Series) -> str | None:
        digits = text.str.contains(r"^[0-9]+$")
        if digits.sum() * 2 <= text.count():
            return None
        if (digits & text.str.starts_with("0") & (text.str.len_bytes() > 1)).any():
            return "Kept as codes, for their leading zeros"
        if digits.all() and whole.count() < text.count():
            return "Kept as ids, being too long for exact arithmetic"
        if digits.all() and self.cells.has_schema and self.cells.frame[self._name].count() == text.count():
            return "Digits stored as strings were kept as codes"
        return None

    def _mark(self, text: pl.Series, readings: Readings) -> Mark:
        mark = self.reading.decimal or readings.proven_mark
        if mark is None and readings.differ.any():
            mark = self._mark_elsewhere
            # Semicolons are what programs separate with where the comma is the decimal mark.
            usual = self.cells.separator != ";" if readings.is_plain else self.cells.separator == ","
            if mark is None and not usual:
                problem = "may have a decimal mark or a thousands mark. Set `decimal` to point or comma"
                raise self._refusal(text, readings.differ, problem)
        if mark == "comma":
            self._decide("Read with a decimal comma, and any points as thousands marks")
        elif not readings.is_plain and (text.str.contains(",") & readings.point.is_not_null()).any():
            self._decide("Commas were read as thousands marks")
        elif not readings.is_plain and readings.under("point").count() > readings.point.count():
            self._decide("Both points and commas were read as decimal marks")
        return mark or "point"

    @cached_property
    def _mark_elsewhere(self) -> Mark | None:
        """The decimal mark that the other columns agree on."""
        marks: set[Mark | None] = set()
        for column in self.cells.frame:
            if column.dtype == pl.String:
                text = without_markers(column.alias("").str.strip_chars())
                readings = read_numbers(text)
                if readings and readings.under("point").count() >= (1 - _STRAY_SHARE) * text.count():
                    marks.add(readings.proven_mark)
            elif column.dtype.is_float() and self.cells.separator:
                marks.add("point")
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def _only_strays(self, text: pl.Series, numbers: pl.Series, readings: Readings) -> bool:
        """Whether the values that are no numbers are few enough to be slips, not levels or ids."""
        words = numbers.is_null() & text.is_not_null()
        count = int(words.sum())
        if not count or count > numbers.count():
            return not count
        if self._name in (self.target, self.time):
            raise self._refusal(text, words, "is not a number. Correct it, or list it in `missing`")
        # A missing key matches nothing, so the rows of a site called WEB would fall on both sides.
        if self._name in self.keys and text.filter(words).n_unique() < count:
            self._decide("Kept as labels, being a key with words among its numbers")
            return False
        rare = count <= _STRAY_SHARE * text.count() or (count == 1 and numbers.count() >= 3)
        measured = numbers.n_unique() > FEW_LEVELS
        example = self._example(text, words)
        # However many values are in another unit, they are one slip.
        kinds = text.filter(words).n_unique() - (readings.in_other_units if rare else 0)
        if kinds <= _STRAY_WORDS and (rare or measured):
            more = f" and {count - 1:,} more" if count > 1 else ""
            self._decide(f"Read {example}{more} as missing among numbers (`categorical` keeps them)")
            return True
        way_out = "they are in another unit" if readings.in_other_units else "`missing` can list them"
        self._decide(f"Not read as numbers, for values such as {example} ({way_out})")
        return False

    def _times(self, values: pl.Series) -> pl.Series | None:
        """The times that stripped text, or the time column's numbers, stand for."""
        date_format, is_time = self.reading.date_format, self._name == self.time
        is_text = values.dtype == pl.String
        if is_time and date_format == "number" and not (is_text and read_numbers(values) is None):
            self.used.add("date_format")
            return None
        if is_time and self.settled:
            return self._settled_times(values, self.settled)
        date_format = None if date_format == "number" else date_format
        try:
            if is_text:
                found = times_of_text(values, date_format, is_time=is_time)
            else:
                found = times_of_numbers(values, date_format)
        except DoubtError as doubt:
            where = as_text(values).is_in(doubt.values) | values.cast(pl.String).is_in(doubt.values)
            if is_time:
                raise self._refusal(values, where, doubt.problem) from None
            self._decide(
                f"Not read as dates, {doubt.note or 'for values such as ' + self._example(values, where)}"
            )
            return None
        if found is None:
            return None
        self._decide(found.decision)
        self.clocks[self._name] = found.clock
        self.used.update(["date_format"] * found.is_told)
        self._keep_numbers(values)
        return found.moments

    def _settled_times(self, values: pl.Series, clock: Clock) -> pl.Series | None:
        if not (clock.periods or clock.digits or clock.order):
            return None
        date_format = self.reading.date_format
        moments = moments_by(clock, values, None if date_format == "number" else date_format)
        if (misfits := moments.is_null() & values.is_not_null()).any():
            raise self._refusal(values, misfits, NOT_LIKE_THE_OTHERS)
        self._keep_numbers(values)
        return moments

    def _keep_numbers(self, values: pl.Series) -> None:
        """The user's model may have been fitted on 202107 as a number."""
        if self._name == self.time and (numbers := as_plain_numbers(values)) is not None:
            self.dated_numbers[self._name] = numbers

    @cached_property
    def _missing_numbers(self) -> list[float]:
        markers = pl.Series(self.reading.missing, dtype=pl.String).str.strip_chars()
        return markers.cast(pl.Float64, strict=False).drop_nulls().to_list()

    def _finished_numbers(self, column: pl.Series) -> pl.Series:
        if self._missing_numbers:
            missing = column.cast(pl.Float64).is_in(self._missing_numbers)
            self._note_markers(column, missing)
            column = blanked(column, missing)
        if column.dtype.is_float() and not (finite := column.is_finite()).all():
            if (infinite := column.is_infinite()).any():
                example = f"{infinite.sum():,}, the first {self._example(column, infinite)}"
                self._decide(f"Infinite values ({example}) were read as missing")
                self.infinite[self._name] = infinite.fill_null(False).to_numpy()
            column = blanked(column, ~finite)
        if self._name == self.time:
            if (moments := self._times(column)) is not None:
                return moments
        elif column.dtype.is_integer() and self._name != self.target and beyond_floats(column):
            self._decide("Kept as ids, being too long for exact arithmetic")
            return column.cast(pl.String)
        return column

    def _kind_of_strings(self, column: pl.Series) -> ColumnType:
        if self._name in self.codes:
            return "category"
        if self._name == self.cells.row_labels:
            self._decide("Read as the row labels of a saved frame")
            return "text"
        if is_text(column.drop_nulls()):
            self._decide("Read as free text or ids, not as categories")
            return "text"
        return "category"
