"""How to read a partitioned time column. One partition alone may not show what comes first, or in what unit."""

from functools import partial

import numpy as np
import polars as pl

from heldout.jobs.workers import Workers
from heldout.schema.settings import Settings
from heldout.tables.cells import matching
from heldout.tables.dates import iso_moments, without_clock_time
from heldout.tables.partitions import Partition, typed
from heldout.tables.stored_times import without_extension
from heldout.tables.table import Places, Table, column_of

_MOST_VALUES = 20_000  # of a partition. Days and periods are fewer, so the rest are stamps or counts


def whole_time(
    settings: Settings, head: pl.DataFrame, source: str, partitions: list[Partition], workers: Workers
) -> Table | None:
    """The telling values of the whole time column, typed together. None if its type says all."""
    time = matching(settings.time, head.columns)
    if time is None or _is_plain(column_of(head, time), settings):
        return None
    parts = [part for part in workers.map(partial(_telling_values, time), partitions) if part is not None]
    values, places = zip(*parts, strict=True)
    whole = Places(
        tuple(each.labels[0] for each in places),
        np.repeat(np.arange(len(places)), [len(each.number) for each in places]),
        np.concatenate([each.number for each in places]),
    )
    return typed(pl.concat(values, how="vertical_relaxed"), whole, source, settings, time)


def _is_plain(column: pl.Series, settings: Settings) -> bool:
    if column.dtype == pl.String and not settings.date_format:
        return iso_moments(column) is not None
    return column.dtype.is_temporal()


def _telling_values(time: str, partition: Partition) -> tuple[pl.DataFrame, Places] | None:
    """Each distinct value. Of stamps, the first and the last that each day has with each offset."""
    frame = partition.read([time])
    if frame.is_empty():
        return None
    column = without_extension(frame.to_series().alias(""))
    column = column if column.dtype.is_numeric() else column.cast(pl.String)
    rows = column.arg_unique().sort().to_numpy()
    if column.dtype == pl.String and len(rows) > _MOST_VALUES:
        rows = rows[column[rows].arg_sort().to_numpy()]
        days = without_clock_time(column[rows])
        rows = np.sort(rows[(days.is_first_distinct() | days.is_last_distinct()).to_numpy()])
    if len(rows) > _MOST_VALUES:
        evenly = np.linspace(0, len(rows) - 1, _MOST_VALUES).astype(np.int64)
        rows = np.sort(rows[column[rows].arg_sort().to_numpy()[evenly]])
    return column[rows].to_frame(time), partition.places(len(column)).take(rows.astype(np.int64))
