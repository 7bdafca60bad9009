"""Whether a partitioned time column has its day or its month first. One partition alone may not show it."""

from functools import partial

import numpy as np
import polars as pl

from heldout.jobs.workers import Workers
from heldout.schema.settings import Settings
from heldout.tables.cells import matching
from heldout.tables.dates import iso_moments, read_dates
from heldout.tables.partitions import Partition


def settled_format(
    settings: Settings, head: pl.DataFrame, partitions: list[Partition], workers: Workers
) -> str | None:
    """The `date_format` that the whole column proves, if it needs one."""
    time = matching(settings.time, head.columns)
    if settings.date_format or time is None or not _may_be_ambiguous(head[time]):
        return None
    day, month = np.sum(workers.map(partial(_dates_read, time), partitions), axis=0)
    return None if day == month else "%d/%m/%Y" if day > month else "%m/%d/%Y"


def _may_be_ambiguous(column: pl.Series) -> bool:
    return (
        column.dtype in (pl.String, pl.Categorical, pl.Enum) and iso_moments(column.cast(pl.String)) is None
    )


def _dates_read(time: str, partition: Partition) -> tuple[int, int]:
    """How many of the distinct values are dates with the day first, and with the month first."""
    frame = partition.read([time])
    if frame.is_empty() or not _may_be_ambiguous(frame.to_series()):
        return 0, 0
    dates = read_dates(frame.to_series().cast(pl.String).str.strip_chars().unique(), None)
    return (dates.day_first.count(), dates.month_first.count()) if dates else (0, 0)
