"""Read a column as times. A doubt is a refusal in the time column, and a note in any other."""

import polars as pl

from heldout.tables.cells import as_text
from heldout.tables.clock import Clock
from heldout.tables.doubts import NOT_LIKE_THE_OTHERS, DoubtError
from heldout.tables.numbers import (
    as_plain_numbers,
    read_numbers,
)
from heldout.tables.times import moments_by, times_of_numbers, times_of_text
from heldout.tables.typing_log import TypingLog


class TimeColumns:
    def __init__(self, log: TypingLog, settled: Clock | None) -> None:
        self.log, self.settled = log, settled
        if log.time and settled:
            log.clocks[log.time] = settled

    def read(self, values: pl.Series) -> pl.Series | None:
        """The times that stripped text, or the time column's numbers, stand for."""
        date_format, is_time = self.log.reading.date_format, self.log.name == self.log.time
        is_text = values.dtype == pl.String
        if is_time and date_format == "number" and not (is_text and read_numbers(values) is None):
            self.log.used.add("date_format")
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
                raise self.log.refusal(values, where, doubt.problem) from None
            self.log.decide(
                f"Not read as dates, {doubt.note or 'for values such as ' + self.log.example(values, where)}"
            )
            return None
        if found is None:
            return None
        self.log.decide(found.decision)
        self.log.clocks[self.log.name] = found.clock
        self.log.used.update(["date_format"] * found.is_told)
        self._keep_numbers(values)
        return found.moments

    def _settled_times(self, values: pl.Series, clock: Clock) -> pl.Series | None:
        if not (clock.periods or clock.digits or clock.order):
            return None
        date_format = self.log.reading.date_format
        moments = moments_by(clock, values, None if date_format == "number" else date_format)
        if (misfits := moments.is_null() & values.is_not_null()).any():
            raise self.log.refusal(values, misfits, NOT_LIKE_THE_OTHERS)
        self._keep_numbers(values)
        return moments

    def _keep_numbers(self, values: pl.Series) -> None:
        """The user's model may have been fitted on 202107 as a number."""
        if self.log.name == self.log.time and (numbers := as_plain_numbers(values)) is not None:
            self.log.dated_numbers[self.log.name] = numbers
