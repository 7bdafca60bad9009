"""Columns that name a row and measure nothing."""

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout.measure.column_names import names_a_row
from heldout.measure.once import once
from heldout.measure.split_table import SplitTable
from heldout.schema.columns import IdColumn

_FEWEST_ROWS = 20
_FIRST_ROWS = 5_000  # enough to rule out nearly every other column
_DISTINCT = 0.9
_LONGEST_CODE = 64


def measure_ids(study: SplitTable) -> tuple[IdColumn, ...]:
    return tuple(
        found.model_copy(update={"follows": _time_told_by(study, found.column)})
        for found in _find_ids(study)
        if found.column in study.inputs
    )


def id_columns(study: SplitTable) -> list[str]:
    """Every column of the table that identifies rows, whether or not it is an input."""
    return [found.column for found in _find_ids(study)]


@once
def _find_ids(study: SplitTable) -> list[IdColumn]:
    table, settings = study.table, study.settings
    declared = {settings.target, settings.time, settings.prediction, settings.baseline, settings.weight}
    declared |= {settings.lower, settings.upper}
    found = []
    for name, kind in table.types.items():
        column = table.column(name)
        if name in declared or kind == "time" or column.count() < max(_FEWEST_ROWS, _DISTINCT * len(table)):
            continue
        first = column.head(_FIRST_ROWS).drop_nulls()
        if not len(first) or (kind == "number" and (first.to_numpy() % 1).any()):
            continue
        if first.n_unique() < len(first) / 2:
            continue
        if kind == "number" and _counts_rows(table.numbers(name)):
            found.append(IdColumn(column=name, kind="counter"))
        elif _is_serial(name, column) if kind == "number" else _is_code(column):
            found.append(IdColumn(column=name, kind="identifier"))
    return found


def _time_told_by(study: SplitTable, name: str) -> str | None:
    """A time column that puts the rows in just the same order, so that the number adds nothing to it."""
    table = study.table
    if table.types[name] != "number":
        return None
    values = table.numbers(name)[:_FIRST_ROWS]
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    steps = np.sign(np.diff(values[order]))
    for time, kind in table.types.items():
        is_time = kind == "time" or time == study.settings.time
        if is_time and (np.sign(np.diff(table.numbers(time)[order])) == steps).all():
            return time
    return None


def _counts_rows(values: Floats) -> bool:
    """Goes up or down by one from row to row. It may start again, as it does in a second file."""
    steps = np.diff(values[:_FIRST_ROWS])
    return bool(max(np.mean(steps == 1), np.mean(steps == -1)) >= _DISTINCT)


def _is_serial(name: str, column: pl.Series) -> bool:
    """Whole numbers that avoid repeating, where a measurement as dense would repeat by chance."""
    values = column.drop_nulls().to_numpy()
    named = names_a_row(name)
    if not named and float(values.max()) - float(values.min()) > 100 * len(values):
        return False
    gaps = np.diff(np.sort(values))
    repeats, neighbours = np.count_nonzero(gaps == 0), np.count_nonzero(gaps == 1)
    if repeats > (1 - _DISTINCT) * len(values):
        return False
    # Chance gives at least one repeat for every two neighbours.
    return bool(named or (neighbours >= min(50, _DISTINCT * len(gaps)) and repeats <= neighbours / 10))


def _is_code(column: pl.Series) -> bool:
    """Short texts that hardly ever repeat."""
    first = column.head(_FIRST_ROWS).drop_nulls()
    short = (first.str.len_chars() <= _LONGEST_CODE) & (first.str.count_matches(" ", literal=True) <= 1)
    return bool(short.sum() >= _DISTINCT * len(first) and column.n_unique() >= _DISTINCT * len(column))
