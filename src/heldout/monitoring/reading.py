"""Read the new rows: all of them if they are few, and else a random sample, a partition at a time."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Bools, Floats, Ints
from heldout.jobs.workers import Workers, is_dask_frame, later
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings
from heldout.tables.cells import counted, matching, one_after_another
from heldout.tables.folders import unread_notes
from heldout.tables.likeness import Restyled, read_like
from heldout.tables.partitions import Partition, parquet_files, parquet_partitions
from heldout.tables.table import Table, column_of

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 100_000, 4_000_000, 10_000


class Arrivals(NamedTuple):
    table: Table  # the sample, and further rows that have a label
    is_sampled: Bools
    restyled: dict[str, Restyled]
    rows: int
    labelled: int


class _Kept(NamedTuple):
    """The rows with the lowest random keys are a fair sample, however the data is divided."""

    frame: pl.DataFrame
    keys: Floats
    has_label: Bools
    rows: int
    labelled: int


def read_new(source: Any, reference: Table, settings: Settings, workers: Workers) -> Arrivals:
    most = int(np.clip(_MOST_CELLS // len(reference.types), _FEWEST_ROWS, _MOST_ROWS))
    partitions = _partitions(source)
    if not partitions:
        table, restyled = read_like(reference, source, settings.time)
        kept = _keyed(table.frame, settings, 0)
        rows = _chosen(kept, most)
        table = table.take(rows) if len(rows) < len(table) else table
        return Arrivals(table, _lowest(kept.keys[rows], most), restyled, kept.rows, kept.labelled)
    kept = workers.fold(partial(_sample, settings, most), partitions, partial(_joined, most))
    name = "the Dask frame" if is_dask_frame(source) else Path(source).name
    if not kept.rows:
        raise HeldoutError(f"There are no rows in {name}. Give a table with data in it.")
    table, restyled = read_like(reference, kept.frame, settings.time, name)
    if len(table) != len(kept.keys):  # The reader passes over rows that are empty.
        kept = kept._replace(keys=kept.keys[table.places.number])
    folder = None if is_dask_frame(source) else Path(source).expanduser()
    table = table.noting(*(unread_notes(folder) if folder and folder.is_dir() else ()))
    table = replace(table, places=counted("examined row", len(table), 1))
    return Arrivals(table, _lowest(kept.keys, most), restyled, kept.rows, kept.labelled)


def _partitions(source: Any) -> list[Any]:
    """Each with its number. Their columns may differ, since that is one of the things to find."""
    if is_dask_frame(source):
        return [later(_numbered)(index, task) for index, task in enumerate(source.to_delayed())]
    return list(enumerate(parquet_partitions(source, are_alike=False)[0])) if parquet_files(source) else []


def _numbered(index: int, frame: Any) -> tuple[int, Partition]:
    is_named = frame.index.name is not None and frame.index.name not in frame  # as the time often is
    return index, Partition(f"partition {index}", frame.reset_index() if is_named else frame)


def _keyed(frame: pl.DataFrame, settings: Settings, index: int) -> _Kept:
    target = matching(settings.target, frame.columns)
    has_label = np.zeros(len(frame), np.bool_)
    if target:
        labels = column_of(frame, target)
        has_label = (labels.fill_nan(None) if labels.dtype.is_float() else labels).is_not_null().to_numpy()
    keys = np.random.default_rng([settings.seed, index]).random(len(frame))
    return _Kept(frame, keys, has_label, len(frame), int(has_label.sum()))


def _sample(settings: Settings, most: int, numbered: tuple[int, Partition]) -> _Kept:
    return _thinned(_keyed(numbered[1].read(), settings, numbered[0]), most)


def _joined(most: int, first: _Kept, second: _Kept) -> _Kept:
    if not (first.rows and second.rows):
        return first if first.rows else second
    both = _Kept(
        one_after_another([first.frame, second.frame]),
        np.append(first.keys, second.keys),
        np.append(first.has_label, second.has_label),
        first.rows + second.rows,
        first.labelled + second.labelled,
    )
    return _thinned(both, most)


def _thinned(kept: _Kept, most: int) -> _Kept:
    if len(rows := _chosen(kept, most)) == len(kept.keys):
        return kept
    return kept._replace(frame=kept.frame[rows], keys=kept.keys[rows], has_label=kept.has_label[rows])


def _chosen(kept: _Kept, most: int) -> Ints:
    """Labels are often few, and so have a sample of their own."""
    is_chosen, labelled = _lowest(kept.keys, most), np.flatnonzero(kept.has_label)
    is_chosen[labelled[_lowest(kept.keys[labelled], most // 2)]] = True
    return np.flatnonzero(is_chosen)


def _lowest(keys: Floats, most: int) -> Bools:
    return keys <= (np.partition(keys, most - 1)[most - 1] if len(keys) > most else 1)
