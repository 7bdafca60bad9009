"""The time zone of a column, whose times are held in UTC."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)")
_SUMMER_TIME = timedelta(hours=1)
_INSTANT = timedelta(microseconds=1)


class Stretch(NamedTuple):
    """Times, in UTC, that were all written with one offset."""

    first: datetime
    last: datetime
    offset: timedelta


@dataclass(frozen=True)
class Zone:
    """Known by its name, or else by the offsets that its times were written with."""

    name: str = "UTC"
    stretches: tuple[Stretch, ...] = ()

    def local(self, utc: datetime) -> datetime:
        if not self.stretches:
            return utc.replace(tzinfo=UTC).astimezone(ZoneInfo(self.name))
        offset = next((each for each in self.stretches if utc <= each.last), self.stretches[-1]).offset
        return (utc + offset).replace(tzinfo=timezone(offset))

    def utc(self, local: datetime) -> datetime:
        """When the clock first shows this time."""
        if not self.stretches:
            return local.replace(tzinfo=ZoneInfo(self.name)).astimezone(UTC).replace(tzinfo=None)
        earliest = datetime.min
        for stretch in self.stretches[:-1]:
            if local - stretch.offset <= stretch.last:
                return max(local - stretch.offset, earliest)
            earliest = stretch.last + _INSTANT
        return max(local - self.stretches[-1].offset, earliest)


def fixed_offset(name: str) -> timedelta | None:
    """Of a zone named like +05:30, as Arrow allows."""
    parts = _OFFSET.fullmatch(name)
    return timedelta(hours=int(parts[1] + parts[2]), minutes=int(parts[1] + parts[3])) if parts else None


def named_zone(name: str) -> Zone:
    offset = fixed_offset(name)
    return Zone(name) if offset is None else Zone(stretches=(Stretch(datetime.min, datetime.max, offset),))


def written_zone(moments: pl.Series, offsets: pl.Series) -> Zone:
    """One place's clock changes by an hour, twice a year. Times from several places have only UTC in common."""
    times = pl.DataFrame({"utc": moments, "offset": offsets}).drop_nulls().sort("utc")
    runs = times.group_by(pl.col("offset").rle_id().alias("run"), maintain_order=True).agg(
        first=pl.col("utc").first(), last=pl.col("utc").last(), offset=pl.col("offset").first()
    )
    distinct = runs["offset"].unique().to_list()
    if runs.is_empty() or not any(distinct) or max(distinct) - min(distinct) > _SUMMER_TIME:
        return Zone()
    if len(runs) > 3 + 4 * (runs["last"][-1].year - runs["first"][0].year):
        return Zone()
    return Zone(stretches=tuple(Stretch(*run) for run in runs.drop("run").rows()))


def zoned_text(moments: pl.Series, zone: str) -> pl.Series:
    """Each time with its offset. Polars cannot write one whose zone is named like +05:30."""
    offset = fixed_offset(zone)
    if offset is None:
        return moments.cast(pl.String)
    return (in_utc(moments) + offset).cast(pl.String) + zone


def in_utc(moments: pl.Series) -> pl.Series:
    return moments.dt.epoch("us").cast(pl.Datetime("us"))
