"""Where `test_from` and `gap` cut the time column, on the scale of `Table.numbers`."""

import math
import re
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.splitting import Splitting
from heldout.tables.clock import Clock
from heldout.tables.doubts import DoubtError
from heldout.tables.lengths import length_in_numbers, length_of_time
from heldout.tables.table import Table
from heldout.tables.times import moments_by, times_of_text
from heldout.tables.zones import Zone

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(1)
# In floating point 0.8 - 0.1 exceeds 0.7. With this slack, a row at the gap's very start is in it.
_ROUNDING = 4 * sys.float_info.epsilon


def first_test_time(table: Table, settings: Splitting) -> float:
    column, text = settings.time or "", settings.test_from or ""
    if table.types[column] == "number":
        with suppress(ValueError):
            if math.isfinite(value := float(text)):
                return value
        raise HeldoutError(f"`test_from` must be a number, as '{column}' holds numbers, not '{text}'.")
    return _on_scale(_moment(table.clock(column), settings))


def gap_before(start: float, table: Table, settings: Splitting) -> float:
    """Months differ in length, and so do the days of a zone with summer time."""
    column = settings.time or ""
    if not settings.gap:
        return 0
    if table.types[column] == "number":
        gap = length_in_numbers(column, settings.gap, "gap")
    else:
        length = length_of_time(table, column, settings.gap, "gap")
        moment = _EPOCH + start * _DAY
        gap = (moment - length.before(moment, table.clock(column).zone or Zone())) / _DAY
    return gap and gap + _ROUNDING * (abs(start) + gap)


def cut_notes(table: Table, settings: Splitting) -> list[str]:
    """What `test_from` was taken for, unless that is plain to see."""
    if not (settings.test_from and settings.time and table.types[settings.time] == "time"):
        return []
    clock = table.clock(settings.time)
    moment = _moment(clock, settings)
    taken = str(clock.zone.local(moment)) if clock.zone else str(moment).removesuffix(" 00:00:00")
    if taken == settings.test_from.replace("T", " "):
        return []
    zone = f" ({clock.zone.name})" if clock.zone and not clock.zone.stretches else ""
    return [f"`test_from` was taken as {revealed(taken)}{zone}."]


def _on_scale(moment: datetime) -> float:
    return (moment - _EPOCH) // timedelta(microseconds=1) / 86_400e6


def _moment(clock: Clock, settings: Splitting) -> datetime:
    """In UTC. With no offset of its own, it is in the column's zone."""
    text = (settings.test_from or "").strip()
    date_format = None if settings.date_format == "number" else settings.date_format
    with suppress(DoubtError):
        if moment := _like_the_column(text, clock, date_format) or _as_it_stands(text):
            if moment.tzinfo:
                return moment.astimezone(UTC).replace(tzinfo=None)
            return (clock.zone or Zone()).utc(moment)
    raise HeldoutError(
        f"`test_from` must be a date written as 2024-03-31, or as those of '{settings.time}' are, not '{text}'."
    )


def _like_the_column(text: str, clock: Clock, date_format: str | None) -> datetime | None:
    is_year = re.fullmatch(r"\d{4}", text) and not date_format
    if is_year or not (clock.periods or clock.digits or clock.order):
        return None
    return _with_own_offset(text, moments_by(clock, pl.Series([text]), date_format)[0])


def _as_it_stands(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, "%Y") if len(text) == 4 else datetime.fromisoformat(text)
    found = times_of_text(pl.Series([text]), None, is_time=True)
    return _with_own_offset(text, found.moments[0]) if found else None


def _with_own_offset(text: str, moment: datetime | None) -> datetime | None:
    """The reader of dates has applied any offset that the text has."""
    has_offset = re.search(r"(?i):\d\d.*(z|utc|gmt|[-+]\d\d?:?(\d\d)?)$", text)
    return moment.replace(tzinfo=UTC) if moment and has_offset else moment
