"""Whether a column of text holds numbers: with which decimal mark, and despite which words."""

from functools import cached_property

import polars as pl

from heldout.schema.privacy import revealed
from heldout.tables.cells import matching, quoted
from heldout.tables.kinds import FEW_LEVELS
from heldout.tables.markers import without_markers
from heldout.tables.numbers import (
    Mark,
    Readings,
    read_numbers,
)
from heldout.tables.typing_log import TypingLog

_STRAY_SHARE = 0.02
_STRAY_WORDS = 5


class NumberColumns:
    def __init__(self, log: TypingLog) -> None:
        self.log = log
        self.keys = {matching(name, log.cells.frame.columns) for name in log.reading.key_columns}

    def read(self, text: pl.Series) -> pl.Series | None:
        declared = self.log.name in (self.log.target, self.log.time)
        readings = read_numbers(text)
        if readings is None:
            return None
        whole = text.cast(pl.Int64, strict=False)
        if not declared and (reason := self._why_codes(text, whole)):
            self.log.decide(reason)
            return None
        if whole.count() == text.count():
            return whole
        numbers = readings.under(self._mark(text, readings))
        self.log.used.add("decimal")
        if not self._only_strays(text, numbers, readings):
            return None
        if readings.is_scaled:
            self.log.decide("Read as numbers with their multiples (2K is 2,000 and 2M is 2,000,000)")
        if readings.unit:
            unit = revealed(quoted(readings.unit))
            how = "as fractions (40% is 0.4)" if readings.unit == "%" else f"without {unit}"
            self.log.decide(f"Read as numbers {how}")
        return whole if whole.count() == numbers.count() else numbers

    def _why_codes(self, text: pl.Series, whole: pl.Series) -> str | None:
        digits = text.str.contains(r"^[0-9]+$")
        if digits.sum() * 2 <= text.count():
            return None
        if (digits & text.str.starts_with("0") & (text.str.len_bytes() > 1)).any():
            return "Kept as codes, for their leading zeros"
        if digits.all() and whole.count() < text.count():
            return "Kept as ids, being too long for exact arithmetic"
        if (
            digits.all()
            and self.log.cells.has_schema
            and self.log.cells.frame[self.log.name].count() == text.count()
        ):
            return "Digits stored as strings were kept as codes"
        return None

    def _mark(self, text: pl.Series, readings: Readings) -> Mark:
        mark = self.log.reading.decimal or readings.proven_mark
        if mark is None and readings.differ.any():
            mark = self._mark_elsewhere
            # Semicolons are what programs separate with where the comma is the decimal mark.
            usual = self.log.cells.separator != ";" if readings.is_plain else self.log.cells.separator == ","
            if mark is None and not usual:
                problem = "may have a decimal mark or a thousands mark. Set `decimal` to point or comma"
                raise self.log.refusal(text, readings.differ, problem)
        if mark == "comma":
            self.log.decide("Read with a decimal comma, and any points as thousands marks")
        elif not readings.is_plain and (text.str.contains(",") & readings.point.is_not_null()).any():
            self.log.decide("Commas were read as thousands marks")
        elif not readings.is_plain and readings.under("point").count() > readings.point.count():
            self.log.decide("Both points and commas were read as decimal marks")
        return mark or "point"

    @cached_property
    def _mark_elsewhere(self) -> Mark | None:
        """The decimal mark that the other columns agree on."""
        marks: set[Mark | None] = set()
        for column in self.log.cells.frame:
            if column.dtype == pl.String:
                text = without_markers(column.alias("").str.strip_chars())
                readings = read_numbers(text)
                if readings and readings.under("point").count() >= (1 - _STRAY_SHARE) * text.count():
                    marks.add(readings.proven_mark)
            elif column.dtype.is_float() and self.log.cells.separator:
                marks.add("point")
        marks.discard(None)
        return marks.pop() if len(marks) == 1 else None

    def _only_strays(self, text: pl.Series, numbers: pl.Series, readings: Readings) -> bool:
        """Whether the values that are no numbers are few enough to be slips, not levels or ids."""
        words = numbers.is_null() & text.is_not_null()
        count = int(words.sum())
        if not count or count > numbers.count():
            return not count
        is_worded = text.n_unique() <= FEW_LEVELS and text.str.contains(r"\p{L}{2}").all()
        if is_worded and self.log.name == self.log.target and self.log.reading.label_column:
            return False  # classes, such as 1. Low and 2. High
        if self.log.name in (self.log.target, self.log.time):
            raise self.log.refusal(text, words, "is not a number. Correct it, or list it in `missing`")
        # A missing key matches nothing, so the rows of a site called WEB would fall on both sides.
        if self.log.name in self.keys and text.filter(words).n_unique() < count:
            self.log.decide("Kept as labels, being a key with words among its numbers")
            return False
        rare = count <= _STRAY_SHARE * text.count() or (count == 1 and numbers.count() >= 3)
        measured = numbers.n_unique() > FEW_LEVELS
        example = self.log.example(text, words)
        # However many values are in another unit, they are one slip.
        kinds = text.filter(words).n_unique() - (readings.in_other_units if rare else 0)
        if kinds <= _STRAY_WORDS and (rare or measured):
            more = f" and {count - 1:,} more" if count > 1 else ""
            self.log.decide(f"Read {example}{more} as missing among numbers (`categorical` keeps them)")
            return True
        way_out = "they are in another unit" if readings.in_other_units else "`missing` can list them"
        self.log.decide(f"Not read as numbers, for values such as {example} ({way_out})")
        return False
