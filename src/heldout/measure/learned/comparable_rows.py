"""The training and test rows, as samples that can be compared."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.discovery import groupings, time_column
from heldout.measure.honest.ids import id_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats.dependence import ranks
from heldout.stats.shift import neighbour_likeness

_ROWS_A_SIDE = 5000


@dataclass(frozen=True)
class ComparableRows:
    """Each side's rows are in time order, or else group by group, so that dependent rows are neighbours."""

    train: Ints
    test: Ints
    inputs: list[str]  # those that ought to look the same on both sides
    is_in_time: bool
    groups: Ints | None

    def dependence(self, train: Floats, test: Floats, *, is_level: bool = False) -> float:
        """How many of these rows are worth one independent row. The values may be for each side's last rows."""
        if not self.is_in_time and self.groups is None:
            return 1.0
        values = np.concatenate([side if is_level else ranks(side) for side in (train, test)])
        rows = np.concatenate([self.train[-len(train) :], self.test[-len(test) :]])
        if self.groups is not None:
            pairs = np.flatnonzero(np.diff(self.groups[rows]) == 0)
            sizes = np.unique(self.groups[rows], return_counts=True)[1]
            return 1 + float(sizes @ sizes / len(rows) - 1) * neighbour_likeness(
                values, pairs, is_level=is_level
            )
        likeness = min(neighbour_likeness(values, np.arange(len(values) - 1), is_level=is_level), 0.999)
        return (1 + likeness) / (1 - likeness)


@once
def comparable_rows(study: Study) -> ComparableRows:
    purpose, table, time = "comparing training and test rows", study.table, time_column(study)
    whole = study.holdout
    train, test = (
        study.sampler.random(purpose).permutation(study.sampler.draw(rows, _ROWS_A_SIDE, purpose))
        for rows in whole
    )
    things = [grouping for grouping in groupings(study) if grouping.source in {"declared", "key"}]
    # New things have new names, and later rows have later times. Neither is drift.
    expected = {
        time,
        *id_columns(study),
        *(n for thing in things for n in thing.columns if _only_names(study, thing.columns, n)),
    }
    inputs = [name for name in study.inputs_of("number", "category") if name not in expected]
    are_new = bool(things) and not np.isin(things[0].groups[test], things[0].groups[train]).any()
    groups = things[0].groups if are_new else None
    order = groups if are_new else table.numbers(time) if time else None
    if order is not None:
        train, test = (rows[np.argsort(order[rows], kind="stable")] for rows in (train, test))
    if time and not are_new:
        both = np.concatenate([train, test])
        inputs = [name for name in inputs if not _is_clock(table.numbers(name)[both])]
    return ComparableRows(train, test, inputs, time is not None, groups)


def _only_names(study: Study, keys: tuple[str, ...], name: str) -> bool:
    return len(keys) == 1 or study.table.types[name] != "number"


def _is_clock(in_time_order: Floats) -> bool:
    """A year beside a date, or a running total: it only ever goes up, and did so in training too."""
    steps = np.diff(in_time_order)
    return bool((steps >= 0).all() and (steps[: len(steps) // 2] > 0).any())
