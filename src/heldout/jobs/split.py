"""Divide a table into honest training and test rows."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Ints
from heldout.jobs.choice import holds_labels
from heldout.jobs.loading import RowFilter, with_columns_of, with_row_order
from heldout.match import twin_groups
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings
from heldout.schema.splitting import GROUP_COLUMN, SplitSettings
from heldout.split.areas import area_notes, plain_sizes, points_of
from heldout.split.plan import plan_split, split_kind
from heldout.split.timeline import timeline_of, without_horizon
from heldout.split.unused import split_notes
from heldout.tables import Cells, Table, fold_name, read_cells, read_table
from heldout.tables.unused import unused_reading
from heldout.tasks import Classification


class Parts(NamedTuple):
    train: pl.DataFrame
    test: pl.DataFrame
    notes: list[str]


def cells_to_split(data: Any, settings: SplitSettings) -> Cells:
    if data == "-":
        raise HeldoutError(
            "Splitting reads its input twice, which standard input does not allow. Give a file."
        )
    return read_cells(data, settings, time=settings.time)


def run_split(data: Any, cells: Cells, settings: SplitSettings) -> Parts:
    table = with_row_order(read_table(data, settings, time=settings.time), settings)
    if settings.target and fold_name(settings.target) not in map(fold_name, table.types):
        # heldout.toml may name the target of another table.
        table = table.noting(
            f"There is no column {settings.target}, so the `target` has no say in the split."
        )
        settings = settings.model_copy(update={"target": None})
    settings = with_columns_of(table, settings)
    strata = _strata(table, settings)

    usable = RowFilter(table)
    usable.drop_without(settings.time)
    if settings.drop_missing:
        usable.drop_incomplete(list(table.types))
    frame, groups = cells.frame, None
    if settings.twin_columns:
        groups = twin_groups(table, settings.same, settings.close)
        frame = frame.with_columns(pl.Series(GROUP_COLUMN, np.unique(groups, return_inverse=True)[1] + 1))
        if settings.keep:
            others = usable.kept.copy()
            others[_one_of_each(table, groups, np.flatnonzero(usable.kept), settings)] = False
            usable.drop(others, f"a twin that comes {'earlier' if settings.keep == 'first' else 'later'}")
    rows, table = np.flatnonzero(usable.kept), usable.table()
    if split_kind(settings) == "space":
        points = points_of(table, settings.location)
        size = settings.area or plain_sizes(points)[0]
        settings = settings.model_copy(update={"area": size})
        table = table.noting(*area_notes(points, settings.location, size))
    split = plan_split(
        table,
        settings,
        None if groups is None else groups[rows],
        strata=None if strata is None else strata[rows],
    )
    if settings.horizon and split.kind == "time":
        split = without_horizon(split, timeline_of(table, settings))
    train, test = (np.sort(rows[side]) for side in split.folds[0])

    unused = [*unused_reading(settings, table.used), *split_notes(table, settings, split)]
    notes = [*table.notes, *unused, f"Split: {split.kind}."]
    if strata is not None and split.kind == "random":
        notes.append(f"Each class of {settings.target} has the same share on both sides.")
    if left_out := len(rows) - len(train) - len(test):
        notes.append(f"Left out {words.count(left_out, 'row')} in the gap.")
    if groups is not None:
        notes.append(
            f"{words.count(len(np.intersect1d(groups[train], groups[test])), 'thing is', 'things are')} on both sides."
        )
    elif split.kind == "random":
        notes.append(
            "Nothing says which rows are one thing, or which come later. `heldout init` looks for both."
        )
    return Parts(frame[train], frame[test], notes)


def _strata(table: Table, settings: SplitSettings) -> Ints | None:
    """Those of an audit. Rows with no class are one more."""
    target = settings.label_column
    if target is None or not (settings.is_of_classes or holds_labels(table, target)):
        return None
    strata = Classification().meeting(table, Settings(target=target))[0].strata(table, target)
    return None if strata is None else np.where(strata < 0, strata.max() + 1, strata)


def _one_of_each(table: Table, groups: Ints, rows: Ints, settings: SplitSettings) -> Ints:
    if settings.time:
        rows = rows[np.argsort(table.numbers(settings.time)[rows], kind="stable")]
    if settings.keep == "last":
        rows = rows[::-1]
    return rows[np.unique(groups[rows], return_index=True)[1]]
