"""Lengths of time that the user typed."""

import calendar
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from heldout.schema.exceptions import HeldoutError
from heldout.tables.table import Table
from heldout.tables.zones import Zone

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_LONGEST_DAYS = 365_000
_DAYS_A_MONTH = 365.25 / 12


@dataclass(frozen=True)
class Length:
    """Months and days are the calendar's, and so vary in length."""

    months: float = 0
    days: float = 0
    seconds: float = 0

    def before(self, utc: datetime, zone: Zone) -> datetime:
        local = zone.local(utc).replace(tzinfo=None)
        year, month = divmod(local.year * 12 + local.month - 1 - int(self.months), 12)
        day = min(local.day, calendar.monthrange(year, month + 1)[1])
        earlier = local.replace(year, month + 1, day) - timedelta(self.days)
        return (utc if earlier == local else zone.utc(earlier)) - timedelta(seconds=self.seconds)

    @property
    def most_days(self) -> float:
        """So many months are never longer, and one more is never as short."""
        return self.months * _DAYS_A_MONTH + 2 * bool(self.months) + self.days + self.seconds / 86_400


_UNITS = {
    name: length
    for names, length in {
        "s sec second": Length(seconds=1),
        "min minute": Length(seconds=60),
        "h hr hour": Length(seconds=3600),
        "d day": Length(days=1),
        "w wk week": Length(days=7),
        "mo month": Length(months=1),
        "q quarter": Length(months=3),
        "half-year": Length(months=6),
        "y yr year": Length(months=12),
    }.items()
    for name in names.split()
}


def length_of_time(table: Table, column: str, text: str, setting: str) -> Length:
    """For a column of times. A plain number is in its own periods, or else in days."""
    periods = table.clock(column).periods
    typed, length = text.strip().lower(), None
    if parts := re.fullmatch(rf"{_NUMBER}\s*([a-z]*?)((?<=[a-z]{{2}})s)?", typed):
        count, unit = float(parts[1]), _UNITS.get(parts[2] or (periods.unit if periods else "day"))
        length = unit and Length(count * unit.months, count * unit.days, count * unit.seconds)
    elif parts := re.fullmatch(rf"(?:(\d+) days?,? )?(\d+):(\d\d):{_NUMBER}", typed):  # a timedelta
        days, hours, minutes, seconds = (float(part or 0) for part in parts.groups())
        length = Length(days=days, seconds=(hours * 60 + minutes) * 60 + seconds)
    if length is None or length.months % 1 or length.most_days > _LONGEST_DAYS:
        own = f"a whole number of {periods.unit}s, or " if periods else ""
        raise HeldoutError(
            f"`{setting}` for '{column}' must be {own}a length such as 30s, 15min, 12h, 7d, 2w, 3mo or 1y, "
            f"not '{text}'."
        )
    return length


def length_in_numbers(column: str, text: str, setting: str) -> float:
    if not re.fullmatch(_NUMBER, text.strip()):
        raise HeldoutError(f"`{setting}` for '{column}' must be a number, 0 or more, not '{text}'.")
    return float(text)
