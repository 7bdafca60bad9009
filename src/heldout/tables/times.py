"""Whether a column holds times, and how they are to be read."""

from datetime import datetime, timedelta
from typing import NamedTuple

import polars as pl

from heldout.tables.cells import sampled
from heldout.tables.clock import Clock
from heldout.tables.dates import (
    MICROSECONDS_A_DAY,
    MOMENT,
    formatted,
    iso_moments,
    may_be_dates,
    read_dates,
    span,
)
from heldout.tables.doubts import NOT_LIKE_THE_OTHERS, DoubtError
from heldout.tables.periods import Periods, find_periods, may_be_periods
from heldout.tables.zones import written_zone

_SERIAL_ZERO = datetime(1899, 12, 30)
_SERIALS = (20_000, 60_000)  # 1954 to 2064
_DIGITS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_FEWEST_SHORT_DATES = 20  # Fewer numbers of six digits may all be dates by chance.
_LONGEST_SHORT_SPAN = timedelta(40 * 365)  # The last two digits of a count take any value.
_SHORT_YEARS = ", with two-digit years in 1970 to 2069"
_KEEP_NUMBERS = " (set `date_format` to number to keep the numbers)"


class Times(NamedTuple):
    moments: pl.Series
    clock: Clock
    decision: str
    is_told: bool = False  # `date_format` had a say


def times_of_text(text: pl.Series, date_format: str | None, *, is_time: bool) -> Times | None:
    """Of stripped text, or None if it is mostly something else."""
    sample = sampled(text)
    if not (is_time or date_format or may_be_dates(sample)):
        return None
    if not date_format and (moments := iso_moments(text)) is not None:
        return Times(moments, Clock(), "Read as dates")
    if found := _periods(text, date_format, is_time=is_time):
        return found
    if read_dates(sample, date_format).count * 2 < len(sample):
        return None
    dates = read_dates(_distinct(text), date_format)
    order = dates.order()
    moments = dates.readings[order]
    if order == "year" and not (is_time or dates.is_told):
        return None  # 45-01-12 may as well be a part's number.
    zone = written_zone(moments, dates.offsets) if dates.offsets.count() else None
    readings = dates.readings
    is_chosen = not dates.is_told and (order == "year" or not readings["day"].equals(readings["month"]))
    decision = "Read as dates" + f", {order} first" * is_chosen
    if dates.has_short_years:
        _check_century(dates.text, moments)
        decision += _SHORT_YEARS
    decision += ", converted to UTC" if zone else ", at the clock time written" * dates.has_zone_names
    return Times(_spread(text, dates.text, moments), Clock(order=order, zone=zone), decision, dates.is_told)


def times_of_numbers(numbers: pl.Series, date_format: str | None) -> Times | None:
    """The times that the time column's numbers stand for; None for a year or a counter."""
    if not numbers.count():
        return None
    is_whole = (numbers % 1 == 0).all()
    sample = digits_of(sampled(numbers), is_whole=is_whole)
    if may_be_periods(sample.to_list(), date_format):
        text = digits_of(numbers, is_whole=is_whole)
        if found := _periods(text, date_format, is_time=True, were_floats=not is_whole):
            return found
    _check_are_decimals(sample)
    usual = _DIGITS.get(len(sample[0])) if sample.str.contains(r"^(19|20)\d+$").all() else None
    for spelling in filter(None, (date_format, usual) if is_whole else ()):
        if formatted(sample, spelling).count() * 2 <= len(sample):
            continue
        clock, is_told = Clock(digits=spelling), spelling == date_format
        moments = moments_by(clock, numbers, None)
        misfits = numbers.filter(moments.is_null()).drop_nulls()
        if misfits.is_empty():
            return Times(moments, clock, f"Read as dates written {spelling}", is_told)
        if is_told:
            raise DoubtError(misfits.cast(pl.String), NOT_LIKE_THE_OTHERS)
    if numbers.drop_nulls().is_between(*_SERIALS).all():
        clock = Clock(digits="serial")
        return Times(
            moments_by(clock, numbers, None), clock, f"Read as spreadsheet serial dates{_KEEP_NUMBERS}"
        )
    if is_whole:
        _check_year_is_not_last(sample.unique(maintain_order=True))
    return None


def moments_by(clock: Clock, values: pl.Series, date_format: str | None) -> pl.Series:
    """Text or numbers as the clock reads them, with null where it cannot."""
    if clock.digits == "serial":
        days = values.cast(pl.Float64, strict=False)
        days = days.zip_with(days.is_between(0, 10 * _SERIALS[1]), days.clear(len(days)))
        milliseconds = (days * MICROSECONDS_A_DAY / 1000).round().cast(pl.Int64)
        return (milliseconds * 1000).cast(pl.Duration("us")) + _SERIAL_ZERO
    text = digits_of(values, is_whole=(values % 1 == 0).all()) if values.dtype.is_numeric() else values
    distinct = _distinct(text)
    if clock.periods:
        moments = pl.Series([clock.periods.first_day(value) for value in distinct], dtype=pl.Date).cast(
            MOMENT
        )
    elif clock.digits:
        moments = formatted(distinct, clock.digits)
    elif date_format or (iso := iso_moments(text)) is None:
        readings = read_dates(distinct, date_format).readings
        moments = readings.get(clock.order or "day", next(iter(readings.values())))
    else:
        return iso
    return _spread(text, distinct, moments)


def digits_of(numbers: pl.Series, *, is_whole: bool) -> pl.Series:
    text = numbers.cast(pl.String)
    return text.str.strip_suffix(".0") if is_whole else text


def _distinct(text: pl.Series) -> pl.Series:
    return text.drop_nulls().unique(maintain_order=True)


def _spread(text: pl.Series, distinct: pl.Series, moments: pl.Series) -> pl.Series:
    return text.replace_strict(distinct, moments, default=None, return_dtype=MOMENT)


def _periods(
    text: pl.Series, date_format: str | None, *, is_time: bool, were_floats: bool = False
) -> Times | None:
    sample = sampled(text)
    if not may_be_periods(sample.to_list(), date_format):
        if is_time:
            _check_are_decimals(sample)
            _check_zeros_mean_nothing(text)
        return None
    periods = find_periods(_distinct(text).to_list(), date_format, is_time=is_time, were_floats=were_floats)
    if periods is None:
        return None
    clock = Clock(periods=periods)
    moments = moments_by(clock, text, None)
    if periods.has_short_years:
        _check_century(text, moments)
    return Times(moments, clock, _as_periods(periods, sample), periods.is_told)


def _as_periods(periods: Periods, sample: pl.Series) -> str:
    decision = (
        f"Read as {periods.unit}s, each dated by its first day" + _SHORT_YEARS * periods.has_short_years
    )
    are_numbers = sample.str.contains(r"^[\d.,]+$").all()
    return decision + _KEEP_NUMBERS * (are_numbers and not periods.is_told)


def _check_century(text: pl.Series, moments: pl.Series) -> None:
    years = moments.dt.year()
    if (years < 2000).any() and (years >= 2050).any():
        problem = (
            "may be in this century or the last, before the other rows or after them. Write the year in full"
        )
        raise DoubtError(text.filter(years >= 2050), problem, "since their century is unclear")


def _check_are_decimals(sample: pl.Series) -> None:
    """As decimals, 12.21 for December and 1.22 for January are in the order of their months."""
    if not sample.str.contains(r"^\d\d?[.,]\d\d?$").all():
        return
    pairs = [value.replace(",", ".").split(".") for value in sample]
    firsts, lasts = {int(first) for first, _ in pairs}, {int(last.ljust(2, "0")) for _, last in pairs}
    if _are_parts_and_years(firsts, lasts) or sample.str.contains(r"^0\d").any():
        problem = "may be a decimal, or a month and a year. Set `date_format` to number, %m.%y or the like"
        raise DoubtError(sample, problem)


def _are_parts_and_years(firsts: set[int], lasts: set[int]) -> bool:
    are_parts = len(firsts) > 3 and min(firsts) > 0 and max(firsts) <= 53
    return are_parts and 0 < max(lasts) - min(lasts) < min(2 * len(lasts), 30)


def _check_zeros_mean_nothing(text: pl.Series) -> None:
    """Nobody writes one decimal as both 21.1 and 21.10. Weeks, months and days are written so."""
    padded = text.filter(text.str.contains(r"^\d+[.,][1-9]\d?0$"))
    twice = padded.filter(padded.str.head(-1).is_in(text.implode())) if len(padded) else padded
    if len(twice):
        problem = (
            "is also there without its last zero, so it may be no decimal but a week, a month or a day. "
            "Set `date_format` to number, %y.%m, %g.%V or the like"
        )
        raise DoubtError(twice, problem)


def _check_year_is_not_last(digits: pl.Series) -> None:
    """As numbers, dates such as 15032024 are in the order of their days."""
    if digits.str.contains(r"^\d\d?[1-9]\d$").all():
        firsts, lasts = zip(*(divmod(int(value), 100) for value in digits), strict=True)
        if _are_parts_and_years(set(firsts), set(lasts)):
            raise DoubtError(
                digits, "may be a month or a week, and a year. Set `date_format` to %m%y, %V%g or number"
            )
    most = 0.9 * len(digits)
    if digits.str.contains(r"^\d{3,4}(19|20)\d\d$").sum() >= most:
        year = "%Y"
    elif len(digits) >= _FEWEST_SHORT_DATES and digits.str.contains(r"^\d{5,6}$").sum() >= most:
        year = "%y"
    else:
        return
    year_first = formatted(digits, f"{year}%m%d")
    for spelling in (f"%d%m{year}", f"%m%d{year}"):
        moments = formatted(digits, spelling)
        are_dates = moments.count() >= most and (year == "%Y" or span(moments) < _LONGEST_SHORT_SPAN)
        if are_dates and (year_first.count() < most or span(moments) * 2 < span(year_first)):
            problem = (
                f"may be a date with its year last. Set `date_format` to %d%m{year}, %m%d{year} or number"
            )
            raise DoubtError(digits.filter(moments.is_not_null()), problem)
