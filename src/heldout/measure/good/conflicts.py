"""Rows with identical inputs and different targets, and the error that they force on any model."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import are_known, as_columns, as_series
from heldout.match import identical_groups
from heldout.match.copies import are_all_distinct, are_repeated, repeats_by_chance, row_hashes
from heldout.measure.examples import example_rows
from heldout.measure.honest.ids import id_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.conflicts import Conflicts
from heldout.schema.data import ExampleRow
from heldout.schema.exceptions import CannotMeasureError

_GROUPS_SHOWN = 3
# A record is entered two or three times. Inputs that recur more often describe a shop or a product.
_MOST_ENTRIES = 3


@once
def measure_conflicts(study: Study) -> Conflicts:
    ids = id_columns(study)
    columns = tuple(name for name in study.inputs_of("number", "category", "time") if name not in ids)
    if not columns:
        raise CannotMeasureError("There are no inputs to compare, apart from ids and free text.")
    nothing = Conflicts(columns=columns, groups=0, rows=0, hard_floor=0, same_records=False)
    table, everything = study.table, np.arange(len(study.table))
    if are_all_distinct(cells := [table.column(name) for name in columns]):
        return nothing
    weights = study.weights(everything)
    weights = np.ones(len(table)) if weights is None else weights
    repeated = are_repeated(row_hashes(cells))
    rows = np.flatnonzero(repeated & (weights > 0) & are_known(study.actual))
    if not len(rows):
        return nothing
    groups = identical_groups(table.take(rows), columns)
    squares = np.zeros(groups.max() + 1)
    for values in as_columns(study.actual).T:
        squares += _squares_within(values[rows], groups, weights[rows])
    disagreeing = np.flatnonzero(squares)
    if not len(disagreeing):
        return nothing
    in_conflict = squares[groups] > 0
    worst = disagreeing[np.argsort(-squares[disagreeing], kind="stable")[:_GROUPS_SHOWN]]
    return Conflicts(
        columns=columns,
        groups=len(disagreeing),
        rows=int(in_conflict.sum()),
        hard_floor=float(np.sqrt(squares.sum() / weights[are_known(study.actual)].sum())),
        same_records=_are_same_records(study, columns, rows[in_conflict], groups[in_conflict]),
        examples=tuple(filter(None, (_extremes(study, rows[groups == group]) for group in worst))),
    )


def _squares_within(values: Floats, groups: Ints, weights: Floats) -> Floats:
    """Measured from the group's first value, so that a group which agrees gives exactly 0."""
    offsets = values - values[groups]
    means = np.bincount(groups, weights * offsets)[groups] / np.bincount(groups, weights)[groups]
    return np.bincount(groups, weights * (offsets - means) ** 2).astype(np.float64)


def _are_same_records(study: Study, columns: tuple[str, ...], rows: Ints, groups: Ints) -> bool:
    if np.median(np.bincount(groups)[groups]) > _MOST_ENTRIES:
        return False
    times = [
        name for name, kind in study.table.types.items() if kind == "time" or name == study.settings.time
    ]
    if times:
        # One thing seen on two days is two records.
        moments = identical_groups(study.table.take(rows), [*columns, *times])
        if np.mean(np.bincount(moments)[moments] > 1) < 0.5:
            return False
    return not repeats_by_chance([study.table.column(name) for name in columns])


def _extremes(study: Study, rows: Ints) -> tuple[ExampleRow, ...]:
    actual = as_series(study.actual[rows])
    return tuple(example_rows(study, rows[[actual.argmin(), actual.argmax()]], first=[study.target]))
