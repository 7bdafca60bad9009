"""Dates and times as people write them."""

import re
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import sampled
from heldout.tables.clock import Order
from heldout.tables.doubts import NOT_LIKE_THE_OTHERS, DoubtError

MOMENT = pl.Datetime("us")
MICROSECONDS_A_DAY = 86_400_000_000

_FEWEST_STEPS = 5  # Fewer may be equal by chance.
_ISO = {
    r"^\d{4}-\d\d-\d\d$": "%Y-%m-%d",
    r"^\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+$": "%Y-%m-%d %H:%M:%S%.f",
    r"^\d{4}-\d\d-\d\dT\d\d:\d\d:[\d.]+$": "%Y-%m-%dT%H:%M:%S%.f",
}
_CLOCK = (
    r"(?:t|,?\s+(?:at\s)?)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])(?::(?<second>[0-6][0-9](?:[.,][0-9]+)?))?"
    r"\s*(?:(?<half>[ap])\.?m\.?)?\s*(?<zone>z|[a-z]{3,4})?"
    r"\s*(?:(?<sign>[-+])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?(?:\[[\w/+-]+\])?$"
)
# Shapes of the day, once every separator is a slash and every month's name has three letters.
_SHAPES = {
    r"^[12]\d{3}/\d\d?/\d\d?$": "%Y/%m/%d",
    r"^[12]\d{3}/[a-z]{3}/\d\d?$": "%Y/%b/%d",
    r"^[12]\d{3}/w\d\d/[1-7]$": "%G/w%V/%u",
    r"^\d\d?/[a-z]{3}/\d{4}$": "%d/%b/%Y",
    r"^\d\d[a-z]{3}\d{4}$": "%d%b%Y",
    r"^[a-z]{3}/\d\d?/\d{4}$": "%b/%d/%Y",
    r"^[a-z]{3}/\d\d?/\d\d$": "%b/%d/%y",
}
_SHORT, _LONG, _NAMED = r"^\d\d?/\d\d?/\d\d$", r"^\d\d?/\d\d?/\d{4}$", r"^\d\d?/[a-z]{3}/\d\d$"
_ORDERS: dict[Order, dict[str, str]] = {
    "day": {_LONG: "%d/%m/%Y", _SHORT: "%d/%m/%y", _NAMED: "%d/%b/%y"},
    "month": {_LONG: "%m/%d/%Y", _SHORT: "%m/%d/%y", _NAMED: "%d/%b/%y"},
    "year": {r"^\d\d/\d\d?/\d\d?$": "%y/%m/%d", r"^\d\d/[a-z]{3}/\d\d?$": "%y/%b/%d"},
}
_MONTH = (
    r"\b(?:(jan)uary|(feb)ruary|(mar)ch|(apr)il|(jun)e|(jul)y|(aug)ust|(sep)t(?:ember)?|(oct)ober"
    r"|(nov)ember|(dec)ember)\b"
)


@dataclass(frozen=True)
class Dates:
    """Some text under each order that is open, with null where a value is no date."""

    text: pl.Series
    readings: dict[Order, pl.Series]
    offsets: pl.Series  # from UTC, where one is written
    has_zone_names: bool
    has_short_years: bool
    is_told: bool  # `date_format` had a say

    @property
    def count(self) -> int:
        return max(moments.count() for moments in self.readings.values())

    def order(self) -> Order:
        """The one order that fits every value."""
        readings = self._plausible()
        most = max(moments.count() for moments in readings.values())
        best, *rivals = (order for order, moments in readings.items() if moments.count() == most)
        differ = {order: (readings[order] != readings[best]).fill_null(False) for order in rivals}
        if "month" in differ:  # Only day-first countries write dates with points.
            differ["month"] &= ~self.text.str.contains(r"^\d+\.")
        if rivals := [order for order in rivals if differ[order].any()]:
            values, orders = self.text.filter(differ[rivals[-1]]), [best, *rivals]
            formats = " or ".join(_format_for(values[0], order) for order in orders)
            raise DoubtError(
                values,
                f"may have its {' or its '.join(orders)} first. Set `date_format` to {formats}",
                f"since {' or '.join(orders)} may come first (`date_format` says)",
            )
        if readings[best].has_nulls():
            raise DoubtError(self.text.filter(readings[best].is_null()), NOT_LIKE_THE_OTHERS)
        return best

    def _plausible(self) -> dict[Order, pl.Series]:
        """Nearly any 25/01/24 would also fit with its year first, so that needs a reason."""
        others: dict[Order, pl.Series] = {
            order: each for order, each in self.readings.items() if order != "year"
        }
        if len(others) in (0, len(self.readings)):
            return self.readings
        year, usual = self.readings["year"], max(others.values(), key=pl.Series.count)
        if year.count() == usual.count() and _is_regular(year) != _is_regular(usual):
            return others if _is_regular(usual) else self.readings  # 23/12/01, 24/01/01, 24/02/01
        is_like_iso = year.count() == usual.count() and self.text.str.contains(r"^\d\d-\d\d-\d\d\b").any()
        is_likelier = usual.count() * 2 < year.count() or span(year) * 2 < span(usual)
        return self.readings if is_like_iso or is_likelier else others


def _is_regular(moments: pl.Series) -> bool:
    """Whether the days follow each other in equal steps, as nearly as months do."""
    steps = moments.drop_nulls().dt.epoch("d").unique().sort().diff().drop_nulls().sort()
    return len(steps) >= _FEWEST_STEPS and bool(steps[-1] < 1.2 * steps[0])


def span(moments: pl.Series) -> timedelta:
    ends = moments.drop_nulls().sort()
    return ends[-1] - ends[0] if len(ends) else timedelta(0)


def _format_for(value: str, order: Order) -> str:
    spelling = {"day": "%d/%m/%Y", "month": "%m/%d/%Y", "year": "%Y/%m/%d"}[order]
    if not re.match(r"\w+\W\w+\W\d{4}", value):
        spelling = spelling.replace("%Y", "%y")
    if re.match(r"\d+\W[a-zA-Z]", value):
        spelling = spelling.replace("%m", "%b")
    separator = re.match(r"\d+([-. ])", value)
    return spelling.replace("/", separator[1]) if separator else spelling


def may_be_dates(sample: pl.Series) -> bool:
    return sample.str.contains(r"\d{4}\D|\D\d{4}|\d\D+\d\d").any()


def iso_moments(text: pl.Series) -> pl.Series | None:
    """A column in one ISO 8601 spelling throughout, which needs no decision."""
    sample = sampled(text)
    for shape, spelling in _ISO.items():
        if len(sample) and sample.str.contains(shape).all():
            moments = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
            return moments if moments.count() == text.count() else None
    return None


def read_dates(text: pl.Series, date_format: str | None) -> Dates:
    """Of stripped text with no nulls."""
    lower = text.str.to_lowercase()
    clock = lower.str.extract_groups(_CLOCK).struct.unnest()
    days = _days(lower.str.replace(_CLOCK, ""))
    offsets = clock.select(_offset()).to_series()
    elapsed = clock.select(_time_of_day()).to_series() - offsets.fill_null(timedelta(0))
    plain = _parsed(days, _SHAPES)
    readings = {order: _parsed(days, shapes).fill_null(plain) + elapsed for order, shapes in _ORDERS.items()}
    is_short, is_told = days.str.contains(r"^\w{1,3}/\w{1,3}/\d\d?$").any(), False
    if date_format:
        told, order = formatted(text, date_format), _order_of(date_format)
        is_short |= "%y" in date_format and told.count() > 0
        # The format also says what comes first in dates that are written a little otherwise.
        is_told = told.count() > 0 or (
            "%Y" not in date_format[:2] and readings[order].count() > plain.count()
        )
        if is_told:
            readings = {order: told.fill_null(readings[order])}
    return Dates(text, readings, offsets, clock["zone"].count() > 0, is_short, is_told)


def without_clock_time(text: pl.Series) -> pl.Series:
    """Each value's day and offset, as they are written."""
    return text.str.to_lowercase().str.replace(_CLOCK, " ${zone}${sign}${hours}${minutes}")


def _order_of(date_format: str) -> Order:
    first = re.search(r"%-?([demBbYy])", date_format)
    return "year" if first is None or first[1] in "Yy" else "day" if first[1] in "de" else "month"


def _days(text: pl.Series) -> pl.Series:
    return (
        text.str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+", "")
        .str.replace(r"^\d\.\d\d?\.\d\d$|^\d\d?\.\d\.\d\d$|^\d+[.,]\d+$", "")  # versions and decimals
        .str.replace(r"(\d)(?:st|nd|rd|th)\b", "${1}")
        .str.replace(_MONTH, "".join(f"${{{group}}}" for group in range(1, 12)))
        .str.replace_all(r"[-/.,\s年月]+", "/")
        .str.strip_suffix("日")
    )


def _parsed(days: pl.Series, shapes: dict[str, str]) -> pl.Series:
    moments = pl.Series(days.name, [], MOMENT).clear(len(days))
    for shape, spelling in shapes.items():
        if (fits := days.str.contains(shape)).any():
            moments = days.str.to_datetime(spelling, time_unit="us", strict=False).zip_with(fits, moments)
    return moments


def _part(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64).fill_null(0)


def _duration(seconds: pl.Expr) -> pl.Expr:
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))


def _offset() -> pl.Expr:
    seconds = (_part("hours") * 60 + _part("minutes")) * pl.when(pl.col("sign") == "-").then(-60).otherwise(
        60
    )
    is_written = pl.col("sign").is_not_null() | (pl.col("zone") == "z")
    return pl.when(is_written & (_part("hours") < 24) & (_part("minutes") < 60)).then(_duration(seconds))


def _time_of_day() -> pl.Expr:
    afternoon = pl.col("half").eq_missing("p").cast(pl.Int64)
    hour = (
        pl.when(pl.col("half").is_null()).then(_part("hour")).otherwise(_part("hour") % 12 + 12 * afternoon)
    )
    seconds = (hour * 60 + _part("minute")) * 60 + _part("second")
    is_sound = (_part("hour") <= 24) & (pl.col("sign").is_null() | _offset().is_not_null())
    return pl.when(is_sound).then(_duration(seconds))


def formatted(text: pl.Series, date_format: str) -> pl.Series:
    if re.fullmatch(r"(%[YymdjHMS])+", date_format):  # As a number, 01022024 has lost its zero.
        text = text.str.zfill(len(date_format) + 2 * date_format.count("%Y") + date_format.count("%j"))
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


def plainest(moments: pl.Series) -> pl.Series:
    """Dates if every time is midnight, so that the type does not depend on how the file was saved."""
    moments = moments.cast(MOMENT)
    return moments if (moments.dt.epoch("us") % MICROSECONDS_A_DAY != 0).any() else moments.cast(pl.Date)
