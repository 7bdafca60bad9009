"""Decide what each column holds: numbers, times, categories or text."""

from functools import cached_property

import polars as pl

from heldout._arrays import Bools
from heldout.schema.base import ColumnType
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, as_text, from_objects, listed, matching, quoted, sampled
from heldout.tables.dates import dates_from_numbers, iso_moments, plainest, read_dates
from heldout.tables.kinds import FEW_LEVELS, TRUTH, beyond_floats, is_text, plainly_words
from heldout.tables.markers import ALWAYS, blanked, without_markers
from heldout.tables.numbers import Mark, Readings, plain_numbers, read_numbers

_STRAY_SHARE = 0.02
_STRAY_WORDS = 5


class Typist:
    """Types the columns of one source, and keeps a list of what it decided."""

    def __init__(self, cells: Cells, reading: Reading, target: str | None, time: str | None) -> None:
        self.cells, self.reading = cells, reading
        self.target, self.time = (matching(name, cells.frame.columns) for name in (target, time))
        self.codes = {matching(name, cells.frame.columns) for name in reading.categorical}
        self.decisions: list[tuple[str, str]] = []
        self.infinite: dict[str, Bools] = {}

    def typed(self, column: pl.Series) -> tuple[pl.Series, ColumnType]:
        name = column.name
        declared = name in (self.target, self.time)
        is_code = name in self.codes or (name == self.cells.row_labels and not declared)
        chosen_levels = column.dtype in (pl.Categorical, pl.Enum) and not declared
        column = self._simplified(column)
        if is_code:
            column = self._as_codes(column)
        elif column.dtype == pl.String:
            column = self._stripped(column) if chosen_levels else self._interpreted(column)
        if column.null_count() == len(column) and not is_code:
            self._decide(column, "No values at all")
            return pl.Series(name, [], pl.Float64).clear(len(column)), "number"
        if column.dtype.is_numeric():
            column = self._finished_numbers(column)
        if column.dtype.is_numeric():
            return column, "number"
        if column.dtype.is_temporal():
            return plainest(column), "time"
        return column, self._kind_of_strings(column)

    def _decide(self, column: pl.Series, decision: str) -> None:
        self.decisions.append((column.name, decision))

    def _example(self, text: pl.Series, where: pl.Series) -> str:
        row = where.arg_true()[0]
        return f"{revealed(quoted(text[row]))} on {self.cells.places.describe(row)}"

    def _refusal(self, text: pl.Series, where: pl.Series, problem: str) -> HeldoutError:
        found = f"The column '{text.name}' of {self.cells.source} has {self._example(text, where)}"
        return HeldoutError(f"{found}, which {problem}.")

    def _simplified(self, column: pl.Series) -> pl.Series:
        """The column as Int64, Float64, String, or a time with no zone."""
        dtype = column.dtype
        if dtype.is_integer():
            whole = column.cast(pl.Int64, strict=False)
            return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
        if dtype.is_numeric():
            return column.cast(pl.Float64)
        if isinstance(dtype, pl.Datetime) and dtype.time_zone:
            self._decide(column, "Times were converted to UTC")
            return column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        if dtype == pl.Duration:
            self._decide(column, "Durations were read as seconds")
            return column.dt.total_microseconds() / 1e6
        if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
            return from_objects(column.name, column.to_list()).cast(pl.String)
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
            self._decide(text, f"Read {revealed(listed(markers))} as missing")

    def _as_codes(self, column: pl.Series) -> pl.Series:
        text = self._stripped(as_text(column))
        values = without_markers(text)
        numbers = values.cast(pl.Float64, strict=False)
        if numbers.count() < values.count() or not values.count():
            return text
        self._note_markers(text, values.is_null() & text.is_not_null())
        return blanked(values, numbers.is_in(self._missing_numbers)).str.replace(r"\.0*$", "")

    def _interpreted(self, strings: pl.Series) -> pl.Series:
        """Numbers or times if that is what the strings spell."""
        plain = self._plain(strings)
        if plain is not None:
            return plain
        text = self._stripped(strings)
        if text.name != self.time and not self.reading.date_format and plainly_words(sampled(text)):
            return text
        if text.count() and text.is_in(["true", "false"]).all():
            return text
        values = without_markers(text)
        if not values.count():
            return text if text.name != self.target else values
        column = self._numbers(values)
        if column is None:
            column = self._dates(values)
        if column is not None:
            self._note_markers(text, values.is_null() & text.is_not_null())
            return column
        if values.str.contains(TRUTH).all():
            return values.str.to_lowercase()
        return text

    def _plain(self, strings: pl.Series) -> pl.Series | None:
        """A shortcut for columns as programs write them."""
        if self.reading.date_format or self.reading.missing or self.reading.decimal == "comma":
            return None
        numbers = plain_numbers(strings)
        if numbers is not None:
            return None if self.cells.has_schema and numbers.dtype.is_integer() else numbers
        moments = iso_moments(strings)
        if moments is not None:
            self._decide(strings, "Read as dates")
        return moments

    def _numbers(self, text: pl.Series) -> pl.Series | None:
        declared = text.name in (self.target, self.time)
        if text.name == self.time and self.reading.date_format not in (None, "number"):
            dates = read_dates(text, self.reading.date_format)
            if dates is not None:
                return None
        readings = read_numbers(text)
        if readings is None:
            return None
        whole = text.cast(pl.Int64, strict=False)
        if not declared and (reason := self._why_codes(text, whole)):
            self._decide(text, reason)
            return None
        if whole.count() == text.count():
            return whole
        numbers = readings.under(self._mark(text, readings))
        if not self._only_strays(text, numbers):
            return None
        if readings.unit:
            unit = revealed(quoted(readings.unit))
            how = "as fractions (40% is 0.4)" if readings.unit == "%" else f"without {unit}"
            self._decide(text, f"Read as numbers {how}")
        return whole if whole.count() == numbers.count() else numbers

    def _why_codes(self, text: pl.Series, whole: pl.Series) -> str | None:
        digits = text.str.contains(r"^[0-9]+$")
        if digits.sum() * 2 <= text.count():
            return None
        if (digits & text.str.starts_with("0") & (text.str.len_bytes() > 1)).any():
            return "Kept as codes, for their leading zeros"
        if digits.all() and whole.count() < text.count():
            return "Kept as ids, being too long for exact arithmetic"
        if digits.all() and self.cells.has_schema and self.cells.frame[text.name].count() == text.count():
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
            self._decide(text, "Read with a decimal comma, and any points as thousands marks")
        elif not readings.is_plain and (text.str.contains(",") & readings.point.is_not_null()).any():
            self._decide(text, "Commas were read as thousands marks")
        elif not readings.is_plain and readings.under("point").count() > readings.point.count():
            self._decide(text, "Both points and commas were read as decimal marks")
        return mark or "point"

    @cached_property
    def _mark_elsewhere(self) -> Mark | None:
        """The decimal mark that the other columns agree on."""
        marks: set[Mark | None] = set()
        for column in self.cells.frame:
            if column.dtype == pl.String:
                text = without_markers(column.str.strip_chars())
                readings = read_numbers(text)
                if readings and readings.under("point").count() >= (1 - _STRAY_SHARE) * text.count():
                    marks.add(readings.proven_mark)
            elif column.dtype.is_float() and self.cells.separator:
                marks.add("point")
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def _only_strays(self, text: pl.Series, numbers: pl.Series) -> bool:
        """Whether the values that are no numbers are few enough to be slips, not levels or ids."""
        words = numbers.is_null() & text.is_not_null()
        count = int(words.sum())
        if not count or count > numbers.count():
            return not count
        if text.name in (self.target, self.time):
            raise self._refusal(text, words, "is not a number. Correct it, or list it in `missing`")
        rare = count <= _STRAY_SHARE * text.count() or (count == 1 and numbers.count() >= 3)
        measured = numbers.n_unique() > FEW_LEVELS
        example = self._example(text, words)
        if text.filter(words).n_unique() <= _STRAY_WORDS and (rare or measured):
            more = f" and {count - 1:,} more" if count > 1 else ""
            self._decide(text, f"Read {example}{more} as missing among numbers (`categorical` keeps them)")
            return True
        self._decide(text, f"Not read as numbers, for values such as {example} (`missing` can list them)")
        return False

    def _dates(self, text: pl.Series) -> pl.Series | None:
        dates = read_dates(text, self.reading.date_format)
        if dates is None:
            if text.name == self.time and self.reading.date_format:
                raise self._refusal(text, text.is_not_null(), "does not fit `date_format`")
            return None
        day, month = dates.day_first, dates.month_first
        moments = month if month.count() > day.count() else day
        differ = (day != month).fill_null(False)
        unread = moments.is_null() & text.is_not_null()
        # Only day-first countries write dates with points.
        if day.count() == month.count() and (differ & ~text.str.contains(r"^\d+\.")).any():
            problem = "may have its day or its month first. Set `date_format` to %d/%m/%Y or %m/%d/%Y"
            if text.name == self.time:
                raise self._refusal(text, differ, problem)
            self._decide(text, "Not read as dates, since day or month may come first (`date_format` says)")
            return None
        if unread.any():
            if text.name == self.time:
                problem = (
                    "is not a date like the others. Correct it, list it in `missing` or set `date_format`"
                )
                raise self._refusal(text, unread, problem)
            self._decide(text, f"Not read as dates, for values such as {self._example(text, unread)}")
            return None
        order = "" if day.equals(month) else ", day first" if moments is day else ", month first"
        self._decide(text, f"Read as dates{order}{dates.zones}")
        return moments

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
                self._decide(column, f"Infinite values ({example}) were read as missing")
                self.infinite[column.name] = infinite.fill_null(False).to_numpy()
            column = blanked(column, ~finite)
        if column.name == self.time:
            if dated := dates_from_numbers(column, self.reading.date_format):
                self._decide(column, dated[1])
                return dated[0]
        elif column.dtype.is_integer() and column.name != self.target and beyond_floats(column):
            self._decide(column, "Kept as ids, being too long for exact arithmetic")
            return column.cast(pl.String)
        return column

    def _kind_of_strings(self, column: pl.Series) -> ColumnType:
        if column.name in self.codes:
            return "category"
        if column.name == self.cells.row_labels:
            self._decide(column, "Read as the row labels of a saved frame")
            return "text"
        if is_text(column.drop_nulls()):
            self._decide(column, "Read as free text or ids, not as categories")
            return "text"
        return "category"
