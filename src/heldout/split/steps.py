"""The step of a forecast: the even spacing that its times keep, though some may be missing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.schema import words

_MONTH = 365.2425 / 12
_SECOND = 1 / 86_400
_SLACK = 0.15  # of a step: months differ in length, and so do the days of a zone with summer time
_MOSTLY = 0.9
_DAYS_TO_SHOW_A_WEEK = 15
_UNITS = {"week": 7, "day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": _SECOND}
_MONTH_UNITS = {"year": 12, "quarter": 3, "month": 1}


class Step(NamedTuple):
    size: float
    unit: str | None  # None for a column of numbers, and for uneven times
    place: Callable[[Floats], Ints]  # how many steps after the first time
    cycles: tuple[int, ...] | None = None  # the calendar's, in steps; None where there is no calendar
    is_even: bool = True
    worked: tuple[int, ...] = ()  # of working days: which of each 7 from the first time they are

    def in_days(self, steps: Ints) -> Ints:
        """Working days as days of the calendar. Other steps stay as they are."""
        if not self.worked:
            return steps
        weeks, days = np.divmod(steps, len(self.worked))
        return np.asarray(7 * weeks + np.array(self.worked)[days])

    def length(self, steps: int) -> str:
        """So many steps, in words."""
        if self.unit == "minute" and steps * self.size % 60 == 0:
            return words.count(round(steps * self.size / 60), "hour")
        return words.count(round(steps * self.size), self.unit) if self.unit else words.count(steps, "step")


def find_step(times: Floats, series: Ints, *, are_dates: bool) -> Step:
    """Dates are in days."""
    distinct, order = np.unique(times), np.lexsort((times, series))
    gaps = np.diff(times[order])[np.diff(series[order]) == 0]
    gaps = gaps[gaps > 0] if gaps.any() else np.diff(distinct)
    sizes, counts = np.unique(gaps.astype(np.float32), return_counts=True)
    for guess in (float(sizes[counts.argmax()]), float(sizes[0])) if len(sizes) else ():
        size = float(gaps[np.abs(gaps / guess - 1) <= _SLACK].mean())
        months = _months(gaps, size) if are_dates else 0
        size = months * _MONTH or size
        if np.mean(np.abs(gaps / size - np.round(gaps / size).clip(min=1)) <= _SLACK) >= _MOSTLY:
            return _even_step(distinct, size, months, are_dates=are_dates)
    return Step(1, None, lambda at: np.searchsorted(distinct, at, side="right") - 1, is_even=False)


def _months(gaps: Floats, size: float) -> int:
    """0 for a fixed number of days, such as four weeks."""
    months, single = round(size / _MONTH), gaps[np.abs(gaps / size - 1) <= _SLACK]
    is_fixed = len(single) > 3 and np.ptp(single) < 0.5 and round(size) != 365
    return months if abs(size - months * _MONTH) < 3 and not is_fixed else 0


def _even_step(distinct: Floats, size: float, months: int, *, are_dates: bool) -> Step:
    def place(times: Floats) -> Ints:
        return np.asarray(np.floor((times - distinct[0]) / size + 0.5 + 1e-6), np.int64)

    if not are_dates:
        return Step(size, None, place)
    if months:
        unit = next(name for name, length in _MONTH_UNITS.items() if months % length == 0)
        return Step(months / _MONTH_UNITS[unit], unit, place, _cycles(12 / months))
    whole = (name for name, length in _UNITS.items() if _is_whole(size / length))
    if (named := next(whole, None)) is None:
        return Step(size, None, place)
    count = round(size / _UNITS[named])
    if (count, named) == (1, "day") and len(distinct) >= _DAYS_TO_SHOW_A_WEEK:
        worked = np.unique(place(distinct) % 7)
        if len(worked) in (5, 6):
            return Step(
                1,
                "working day",
                lambda times: _working_days(place(times), worked),
                (len(worked),),
                worked=tuple(worked.tolist()),
            )
    days = count * _UNITS[named]
    return Step(count, named, place, _cycles(1 / 24 / days, 1 / days, 7 / days, 364 / days)[:2])


def _working_days(days: Ints, worked: Ints) -> Ints:
    return days // 7 * len(worked) + np.searchsorted(worked, days % 7, side="right") - 1


def _is_whole(count: float) -> bool:
    return round(count) >= 1 and abs(count - round(count)) < 0.02


def _cycles(*lengths: float) -> tuple[int, ...]:
    """A cycle of an hour counts only where it has many steps."""
    whole = [round(length) for length in lengths if _is_whole(length) and round(length) > 1]
    return tuple(whole[1:] if len(whole) > 3 and whole[0] < 12 else whole)
