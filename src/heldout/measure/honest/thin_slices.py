"""Levels, and pairs of levels, that have few test rows or no training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Bools, Ints
from heldout.measure.examples import shown_cell
from heldout.measure.honest.ids import id_columns
from heldout.measure.split_table import SplitTable
from heldout.schema.slices import ENOUGH_ROWS, ThinSlice

_FEW_VALUES = 20
_FIRST_ROWS = 5_000
_PAIRED_COLUMNS = 8
_MOST_KEPT = 5  # columns, and as many pairs


@dataclass(frozen=True)
class _Levels:
    """A code for each row's level, with 0 for missing."""

    name: str
    codes: NDArray[np.signedinteger]
    tested: Ints  # the codes of the test rows
    count: int
    common: Bools  # for each test row, whether its level has enough of them


def measure_thin_slices(study: SplitTable) -> tuple[ThinSlice, ...]:
    left_out = {*id_columns(study), *(study.settings.twin_columns if study.split.kind == "group" else ())}
    names = [name for name in study.inputs_of("category", "number") if name not in left_out]
    columns = [levels for name in names if (levels := _levels(study, name))]
    paired = [column for column in columns if column.count <= _FEW_VALUES + 1][:_PAIRED_COLUMNS]
    found: list[ThinSlice] = []
    for choices in (combinations(columns, 1), combinations(paired, 2)):
        slices = [thin for choice in choices if (thin := _thin(study, choice))]
        slices.sort(
            key=lambda thin: (
                not (thin.unseen_rows and study.table.types[thin.columns[0]] == "category"),
                thin.expected_share - thin.unseen_share if thin.unseen_rows else 1,
                thin.example_rows,
            )
        )
        found += slices[:_MOST_KEPT]
    return tuple(found)


def _levels(study: SplitTable, name: str) -> _Levels | None:
    values = study.table.numbers(name)
    codes: NDArray[np.signedinteger]
    if study.table.types[name] == "number":
        most = min(_FEW_VALUES, study.table.column(name).count() // ENOUGH_ROWS)
        if len(np.unique(values[:_FIRST_ROWS])) > most + 1:
            return None
        distinct = study.table.column(name).drop_nulls().unique().sort()
        if len(distinct) > most:
            return None
        codes = np.zeros(len(values), np.int8)
        for level in distinct:  # for so few levels, far quicker than a binary search
            codes += values >= level
    else:
        codes = np.fmax(values + 1, 0).astype(np.int32)
    tested = codes[study.split.test].astype(np.int64)
    count = int(codes.max()) + 1
    return (
        _Levels(name, codes, tested, count, np.bincount(tested)[tested] >= ENOUGH_ROWS) if count > 1 else None
    )


def _thin(study: SplitTable, columns: Sequence[_Levels]) -> ThinSlice | None:
    first, last = columns[0], columns[-1]
    is_pair = len(columns) == 2
    cells = first.tested * last.count + last.tested if is_pair else first.tested
    # A pair is news only where each of its levels is common.
    counted = (first.tested > 0) & (last.tested > 0) & (first.common & last.common if is_pair else True)
    tested = np.bincount(cells[counted], minlength=first.count * (last.count if is_pair else 1))
    thin = (tested > 0) & (tested < ENOUGH_ROWS)

    fold = study.split.folds[-1]
    is_future = study.split.kind == "time" and study.settings.time in (first.name, last.name)
    new = np.zeros(len(tested), np.int64)
    expected = 0.0
    if len(fold.train) and not is_future:
        new = np.bincount(cells[-len(fold.test) :][counted[-len(fold.test) :]], minlength=len(tested))
        for rows in (fold.train[:_FIRST_ROWS], fold.train):  # the first rows usually settle it
            if new.any():
                trained = last.codes[rows] + (
                    first.codes[rows].astype(np.int64) * last.count if is_pair else 0
                )
                new[trained] = 0
        if new.any():
            expected = _lone_share(trained, None if study.groups is None else study.groups[fold.train])
    if not thin.any() and not new.any():
        return None

    cell = int(new.argmax() if new.any() else np.where(thin, tested, ENOUGH_ROWS).argmin())
    row = int(study.split.test[np.argmax(cells == cell)])
    return ThinSlice(
        columns=tuple(column.name for column in columns),
        levels=len(np.unique(cells[(first.tested > 0) & (last.tested > 0)])),
        thin_levels=int(thin.sum()),
        unseen_levels=int(np.count_nonzero(new)),
        unseen_rows=int(new.sum()),
        unseen_share=new.sum() / len(fold.test),
        expected_share=expected,
        example=tuple(shown_cell(study.table, row, column.name) for column in columns)
        if study.settings.examples
        else (),
        example_rows=int(tested[cell]),
    )


def _lone_share(cells: Ints, groups: Ints | None) -> float:
    """The share of rows whose level occurs in no other row or group. As many new rows will have a new level."""
    units = np.arange(len(cells)) if groups is None else groups
    some_unit = np.zeros(cells.max() + 1, np.int64)
    some_unit[cells] = units
    shared = np.bincount(cells, units != some_unit[cells]) > 0
    return float(1 - shared[cells].mean())
