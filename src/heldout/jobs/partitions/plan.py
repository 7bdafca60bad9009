"""From partitioned data and the settings to its pieces and its split."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from heldout.jobs.choice import choose_task
from heldout.jobs.given import Given
from heldout.jobs.loading import need_target, with_columns_of
from heldout.jobs.partitions.clock import whole_time
from heldout.jobs.partitions.passes import Passes, Piece, Survey, standing_for
from heldout.jobs.partitions.split_rule import SplitRule, drawn_by_stratum, drawn_rows
from heldout.jobs.prepare import candidate_inputs, is_all_test
from heldout.jobs.workers import Workers, is_dask_frame, later
from heldout.schema.data import SplitKind
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings
from heldout.schema.splitting import ROW_ORDER
from heldout.split.folds import test_count
from heldout.split.plan import split_kind
from heldout.split.times import first_test_time, gap_before
from heldout.stats import weighted
from heldout.tables.folders import unread_notes
from heldout.tables.partitions import Partition, parquet_files, parquet_partitions, typed
from heldout.tables.table import Places
from heldout.tasks import Task

IN_MEMORY_CELLS = 30_000_000
_MOST_ROWS_TO_SHUFFLE = 100_000_000
_MOST_ROWS_TO_STRATIFY = 10_000_000
_HEAD_ROWS = 5000
_MOST_TIMES = 1_000_000
_MARGIN = 0.015  # of the rows; the surveyed quantiles are off by less


@dataclass(frozen=True)
class Plan:
    source: str
    pieces: list[Any]  # each a Piece, or a Dask task that gives one
    passes: Passes
    rows: int
    columns: int
    dropped: Counter[str]
    notes: tuple[str, ...]
    used: frozenset[str]  # the settings that had a say in reading the first rows and the time column


def partitions_of(data: Any, given: Given, settings: Settings) -> list[tuple[Any, bool]] | None:
    """Each partition and whether it is of the test table; None for data that is better audited in memory."""
    found, cells, sources = [], 0.0, [source for source in (data, given.test) if source is not None]
    for is_test, source in enumerate(sources):
        if is_dask_frame(source):
            make = later(partial(Partition, declared=tuple(map(str, source.columns))))
            tasks = enumerate(source.to_delayed())
            found += [(make(f"partition {index}", task), bool(is_test)) for index, task in tasks]
            cells = np.inf
        elif parquet_files(source):
            partitions, size = parquet_partitions(source)
            found += [(partition, bool(is_test)) for partition in partitions]
            cells += size
        elif any(map(is_dask_frame, sources)):
            raise HeldoutError(
                "Beside a Dask frame, the other table must be a Dask frame or Parquet files too."
            )
        else:
            return None
    is_large = cells > IN_MEMORY_CELLS
    kind = (
        None
        if settings.test or (settings.prediction_columns and is_all_test(settings))
        else split_kind(settings)
    )
    needs_all = settings.close or settings.folds or given.arrays or settings.time == ROW_ORDER
    has_only_ranges = settings.lower and not (settings.model or settings.prediction)
    if needs_all or settings.for_forecasts or has_only_ranges or kind in {"folds", "splitter", "space"}:
        if cells > 10 * IN_MEMORY_CELLS and kind == "space":
            raise HeldoutError(
                "A split by space needs the whole table in memory. Add a column that names each row's area "
                "and give it as `same`, or use a smaller table."
            )
        if cells > 10 * IN_MEMORY_CELLS:
            raise HeldoutError(
                "`close`, folds, forecasts, ranges with no `prediction`, arrays of predictions and the row order as "
                "`time` need the whole table in memory. "
                "Use `same`, one split and columns for the predictions and the time, or a smaller table."
            )
        return None
    return found if found and (is_large or settings.scheduler) else None


def make_plan(
    data: Any, partitions: list[tuple[Any, bool]], settings: Settings, given: Given, workers: Workers
) -> Plan:
    source = "the Dask frame" if is_dask_frame(data) else Path(data).name
    tables = [data] if settings.test is None else [data, settings.test]
    folders = [Path(table).expanduser() for table in tables if isinstance(table, str | PathLike)]
    notes = [note for folder in folders if folder.is_dir() for note in unread_notes(folder)]
    heads = (workers.map(_head, [partition])[0] for partition, _ in partitions)
    first = next(filter(None, heads), None)
    if first is None:
        raise HeldoutError(f"There are no rows in {source}. Give a table with data in it.")
    frame, places = first
    times = whole_time(settings, frame, source, [partition for partition, _ in partitions], workers)
    clock = None if times is None else times.clock(times.frame.columns[0])
    head = typed(frame, places, source, settings, settings.time, clock)
    used = head.used if times is None else head.used | times.used
    notes += [] if times is None else times.notes
    for name in settings.categorical:
        head.find(name, "categorical")
    need_target(head, settings)
    # The predictions of a test table need not be in the training table.
    aside: dict[str, Any] = {"prediction": None, "probability": {}} if settings.test else {}
    named = with_columns_of(head, settings.model_copy(update=aside))
    settings = named.model_copy(update={name: getattr(settings, name) for name in aside})
    kind: SplitKind = (
        "given"
        if settings.test
        else "none"
        if settings.prediction_columns and is_all_test(settings)
        else split_kind(settings)
    )
    task = choose_task(head, settings, given)
    passes = Passes(settings, task, candidate_inputs(head, settings), SplitRule(kind, settings), clock)

    def pieces(chosen: list[int], drawn: list[Any], starts: list[int]) -> list[Any]:
        make = [Piece if isinstance(partition, Partition) else later(Piece) for partition, _ in partitions]
        return [
            make[at](partitions[at][0], at, partitions[at][1], bits, start)
            for at, bits, start in zip(chosen, drawn, starts, strict=True)
        ]

    count = len(partitions)
    surveys = workers.map(passes.survey, pieces(list(range(count)), [None] * count, [0] * count))
    filled = [index for index, survey in enumerate(surveys) if survey.rows]
    sizes = [surveys[index].rows for index in filled]
    wanted = test_count(sum(sizes), settings.test_size)
    if not filled or (kind in {"random", "group", "time"} and wanted >= sum(sizes)):
        raise HeldoutError(
            f"Too few rows: {source} has {sum(sizes):,} usable. Check `target` and `test_size`."
        )
    task, decided = task.knowing(sum((survey.labels for survey in surveys), Counter[Any]()), settings)
    passes, notes = replace(passes, task=task), notes + decided
    drawn = (
        _drawn(task, [surveys[index] for index in filled], wanted, settings.seed) if kind == "random" else []
    )
    kept = pieces(filled, drawn or [None] * len(filled), [0, *accumulate(sizes[:-1])])
    rule = replace(passes.rule, share=wanted / sum(sizes))
    if kind == "time" and settings.time:
        dated = head if times is None else times  # The first rows may have no times.
        if settings.test_from:
            start = first_test_time(dated, settings)
        else:
            start = _cut(passes, kept, [surveys[index] for index in filled], sum(sizes) - wanted, workers)
        rule = replace(rule, start=start, gap=gap_before(start, dated, settings))
    dropped = sum((survey.dropped for survey in surveys), Counter[str]())
    return Plan(
        source, kept, replace(passes, rule=rule), sum(sizes), len(head.types), dropped, tuple(notes), used
    )


def _drawn(task: Task, surveys: list[Survey], test_rows: int, seed: int) -> list[Any]:
    """Each partition's rows of the random test that memory would give. None, if there are too many to shuffle."""
    sizes, classes = [survey.rows for survey in surveys], task.classes
    if sum(sizes) > (_MOST_ROWS_TO_SHUFFLE if classes is None else _MOST_ROWS_TO_STRATIFY):
        return []
    if classes is None:
        return drawn_rows(sizes, test_rows, seed)
    counts = np.zeros((len(surveys), len(classes)), np.int64)
    for own, survey in zip(counts, surveys, strict=True):
        for label, rows in survey.labels.items():
            own[classes.find(label)] += rows
    return drawn_by_stratum(counts, test_rows, seed)


def _head(partition: Partition) -> tuple[pl.DataFrame, Places] | None:
    frame = replace(partition, rows=min(partition.rows or _HEAD_ROWS, _HEAD_ROWS)).read().head(_HEAD_ROWS)
    return None if frame.is_empty() else (frame, partition.places(len(frame)))


def _cut(
    passes: Passes, pieces: list[Any], surveys: list[Survey], train_rows: int, workers: Workers
) -> float:
    """The time that leaves the nearest to `train_rows` before it.

    Quantiles narrow the search to a few percent, again and again, until the times that are left fit in memory.
    """
    values, counts = zip(*(standing_for(survey.times, survey.rows) for survey in surveys), strict=True)
    below, left, is_exact = (0,), float(sum(survey.rows for survey in surveys)), False
    while not is_exact:
        times, weights = np.concatenate(values), np.concatenate(counts)
        share = (train_rows - sum(below)) / weights.sum()
        low, high = weighted.quantiles(times, np.clip([share - _MARGIN, share + _MARGIN], 0, 1), weights)
        # If many rows tie at the end of that span, the best cut may be the next time after it.
        low, high = times[times <= low].max(), times[times > high].min(initial=times.max())
        left *= 2 * _MARGIN
        is_exact = left <= _MOST_TIMES
        between = partial(passes.times_between, low, high, is_exact=is_exact)
        below, values, counts = zip(*workers.map(between, pieces), strict=True)
    distinct, position = np.unique(np.concatenate(values), return_inverse=True)
    sizes = np.bincount(position, np.concatenate(counts))
    before = sum(below) + np.cumsum(sizes) - sizes
    if not before.any():
        raise HeldoutError(
            "This split needs at least 2 time values, and the table has 1. Choose another `split`."
        )
    return float(distinct[np.where(before > 0, np.abs(before - train_rows), np.inf).argmin()])
