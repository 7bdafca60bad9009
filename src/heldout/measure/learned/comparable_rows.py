"""The training and test rows, as samples that can be compared."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.discovery import Grouping, groupings, time_column
from heldout.measure.honest.ids import id_columns
from heldout.measure.learned.clocks import comes_round, counts_within, tells_time
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats.dependence import ranks
from heldout.stats.shift import neighbour_likeness

_ROWS_A_SIDE = 5000
_MAY_BE_LATER = {"time", "given", "column"}  # kinds of split


@dataclass(frozen=True)
class ComparableRows:
    """Each side's rows are in time order, or else group by group, so that dependent rows are neighbours."""

    train: Ints
    test: Ints
    inputs: list[str]  # those that ought to look the same on both sides
    clocks: list[str]  # calendar columns and counters, which ought not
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
    if study.past and study.settings.series:
        things.append(Grouping("declared", study.settings.series, study.past.timeline.series))
    # New things have new names, and later rows have later times. Neither is drift.
    expected = {
        time,
        *id_columns(study),
        *(n for thing in things for n in thing.columns if _only_names(study, thing.columns, n)),
    }
    inputs = [name for name in study.inputs_of("number", "category") if name not in expected]
    if study.split.kind == "origins":  # A backtest holds other models' forecasts, which its history cannot.
        inputs = [name for name in inputs if table.column(name).gather(whole.train).count()]
    are_new = bool(things) and not np.isin(things[0].groups[test], things[0].groups[train]).any()
    groups = things[0].groups if are_new else None
    order = groups if are_new else table.numbers(time) if time else None
    if order is not None:
        train, test = (rows[np.argsort(order[rows], kind="stable")] for rows in (train, test))
    both = np.concatenate([train, test])
    clocks = [name for name in inputs if _is_clock(study, both, name, time, things)]
    inputs = [name for name in inputs if name not in clocks]
    return ComparableRows(train, test, inputs, clocks, time is not None, groups)


def _only_names(study: Study, keys: tuple[str, ...], name: str) -> bool:
    return len(keys) == 1 or study.table.types[name] != "number"


def _is_clock(study: Study, rows: Ints, name: str, time: str | None, things: list[Grouping]) -> bool:
    values, is_level = study.table.numbers(name)[rows], study.table.types[name] == "category"
    if time:
        times = study.table.numbers(time)[rows]
        if tells_time(values, times, is_level=is_level):
            return True
        if not is_level and any(counts_within(thing.groups[rows], values, times) for thing in things):
            return True
    # The order of the rows may be finer than the time, as beside a year, or all that there is.
    return study.split.kind in _MAY_BE_LATER and comes_round(values, rows, is_level=is_level)
