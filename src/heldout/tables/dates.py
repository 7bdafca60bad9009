"""Dates and times as people write them."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import sampled

_MOMENT = pl.Datetime("us")
_MICROSECONDS_A_DAY = 86_400_000_000
_SERIAL_ZERO = datetime(1899, 12, 30)
_SERIALS = (20_000, 60_000)  # 1954 to 2064

_ISO = {
    r"^\d{4}-\d\d-\d\d$": "%Y-%m-%d",
    r"^\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+$": "%Y-%m-%d %H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+$": "%Y-%m-%dT%H:%M:%S%.f",
}
_CLOCK = (
    r"(?:t|,?\s+(?:at\s)?)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-6][0-9](?:[.,][0-9]+)?))?"
    r"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<zone>z|[a-z]{3,4})?"
    r"\s*(?:(?<sign>[-+])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?$"
)
# Shapes of the day, once every separator is a slash and every month's name has three letters.
_SHAPES = {
    r"^[12]\d{3}/\d\d?/\d\d?$": "%Y/%m/%d",
    r"^[12]\d{3}/[a-z]{3}/\d\d?$": "%Y/%b/%d",
    r"^\d\d?/[a-z]{3}/\d{4}$": "%d/%b/%Y",
    r"^\d\d?/[a-z]{3}/\d\d$": "%d/%b/%y",
    r"^\d\d[a-z]{3}\d{4}$": "%d%b%Y",
    r"^[a-z]{3}/\d\d?/\d{4}$": "%b/%d/%Y",
    r"^(?:19|20)\d\d/\d\d$": "%Y/%m",
    r"^\d\d?/(?:19|20)\d\d$": "%m/%Y",
}
_DAY_FIRST = {r"^\d\d?/\d\d?/\d{4}$": "%d/%m/%Y", r"^\d\d?/\d\d?/\d\d$": "%d/%m/%y"}
_MONTH_FIRST = {shape: spelling.replace("%d/%m", "%m/%d") for shape, spelling in _DAY_FIRST.items()}
_MONTH = (
    r"\b(?:(jan)uary|(feb)ruary|(mar)ch|(apr)il|(jun)e|(jul)y|(aug)ust|(sep)t(?:ember)?|(oct)ober"
    r"|(nov)ember|(dec)ember)\b"
)


@dataclass(frozen=True)
class Dates:
    """A column under each order of day and month, with null where a value is no date."""

    day_first: pl.Series
    month_first: pl.Series
    zones: str = ""  # what became of time zones, as the end of a sentence


def may_be_dates(sample: pl.Series) -> bool:
    return sample.str.contains(r"\d{4}\D|\W\d{4}|\d\D+\d\d").any()


def iso_moments(text: pl.Series) -> pl.Series | None:
    """A column in one ISO 8601 spelling throughout, which needs no decision."""
    sample = sampled(text)
    for shape, spelling in _ISO.items():
        if len(sample) and sample.str.contains(shape).all():
            moments = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
            return moments if moments.count() == text.count() else None
    return None


def read_dates(text: pl.Series, date_format: str | None) -> Dates | None:
    """Both readings of stripped text, or None if it is mostly something else."""
    filled, sample = text.drop_nulls(), sampled(text)
    if not date_format and not may_be_dates(sample):
        return None
    moments = None if date_format else iso_moments(text)
    if moments is not None:
        return Dates(moments, moments)
    tried = _spelled(sample, date_format)
    if max(tried.day_first.count(), tried.month_first.count()) * 2 < len(sample):
        return None
    distinct = filled.unique()
    dates = _spelled(distinct, date_format)
    day_first, month_first = (
        text.replace_strict(distinct, moments, default=None, return_dtype=_MOMENT)
        for moments in (dates.day_first, dates.month_first)
    )
    return Dates(day_first, month_first, dates.zones)


def _spelled(text: pl.Series, date_format: str | None) -> Dates:
    lower = text.str.to_lowercase()
    clock = lower.str.extract_groups(_CLOCK).struct.unnest()
    days = _days(lower.str.replace(_CLOCK, ""))
    elapsed = clock.select(_time_of_day()).to_series()
    day_first, month_first = (
        _parsed(days, _SHAPES | order) + elapsed for order in (_DAY_FIRST, _MONTH_FIRST)
    )
    if date_format:
        month_leads = 0 <= date_format.find("%m") < date_format.find("%d")
        usual = month_first if month_leads else day_first
        told = _formatted(text, date_format)
        day_first = month_first = told.zip_with(told.is_not_null(), usual)
    zones = ""
    if clock["sign"].count():
        zones = ", converted to UTC"
    elif clock["zone"].count():
        zones = ", at the clock time written"
    return Dates(day_first, month_first, zones)


def _days(text: pl.Series) -> pl.Series:
    days = (
        text.str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", "")
        .str.replace(r"^\d\.\d\d?\.\d\d$|^\d\d?\.\d\.\d\d$|^\d+[.,]\d+$", "")  # versions and decimals
        .str.replace(r"(\d)(?:st|nd|rd|th)\b", "${1}")
        .str.replace(_MONTH, "".join(f"${{{group}}}" for group in range(1, 12)))
        .str.replace(r"^(\d{4})[-\s]?(q[1-4])$|^(q[1-4])[-\s/]?(\d{4})$", "${1}${4}/${2}${3}")
        .str.replace_all(r"[-/.,\s]+", "/")
        .str.replace(r"^([a-z]{3})/(\d{4})$", "${1}/1/${2}")
    )
    return days.str.replace_many({"/q1": "/01", "/q2": "/04", "/q3": "/07", "/q4": "/10"})


def _parsed(days: pl.Series, shapes: dict[str, str]) -> pl.Series:
    moments = pl.Series(days.name, [], _MOMENT).clear(len(days))
    for shape, spelling in shapes.items():
        if (fits := days.str.contains(shape)).any():
            moments = days.str.to_datetime(spelling, time_unit="us", strict=False).zip_with(fits, moments)
    return moments


def _time_of_day() -> pl.Expr:
    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)

    afternoon = pl.col("half").eq_missing("p").cast(pl.Int64)
    hour = pl.when(pl.col("half").is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * afternoon)
    offset = (part("hours") * 60 + part("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    seconds = (hour * 60 + part("minute") - offset) * 60 + part("second")
    return pl.when(part("hour") <= 24).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))


def _formatted(text: pl.Series, date_format: str) -> pl.Series:
    try:
        # Python's .%f is Polars' %.f.
        moments = text.str.to_datetime(date_format.replace(".%f", "%.f"), time_unit="us", strict=False)
    except pl.exceptions.PolarsError:
        raise HeldoutError(
            f"`date_format` cannot be '{date_format}'. Write it like %d/%m/%Y or %m/%d/%y %H:%M."
        ) from None
    moments = moments.dt.replace_time_zone(None)
    # %Y would take the 24 of 1/2/24 for the year 24.
    return moments.zip_with(moments.dt.year() >= 1000, moments.clear(len(moments)))


def dates_from_numbers(numbers: pl.Series, date_format: str | None) -> tuple[pl.Series, str] | None:
    """The dates that a time column's numbers stand for, and how; None for a year or a counter."""
    filled = numbers.drop_nulls()
    if filled.is_empty() or date_format == "number":
        return None
    spelling = date_format or ("%Y%m%d" if filled.is_between(19000101, 21001231).all() else None)
    if spelling:
        moments = _formatted(numbers.cast(pl.String).str.strip_suffix(".0"), spelling)
        if moments.count() == len(filled):
            return moments, f"Read as dates written {spelling}"
    if filled.is_between(*_SERIALS).all():
        milliseconds = (numbers.cast(pl.Float64) * _MICROSECONDS_A_DAY / 1000).round().cast(pl.Int64)
        moments = (milliseconds * 1000).cast(pl.Duration("us")) + _SERIAL_ZERO
        how = "Read as spreadsheet serial dates (set `date_format` to number to keep the numbers)"
        return moments.alias(numbers.name), how
    return None


def plainest(moments: pl.Series) -> pl.Series:
    """Dates if every time is midnight, so that the type does not depend on how the file was saved."""
    moments = moments.cast(_MOMENT)
    return moments if (moments.dt.epoch("us") % _MICROSECONDS_A_DAY != 0).any() else moments.cast(pl.Date)
