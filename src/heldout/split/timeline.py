"""Where each row of a forecast stands: its series, its step in time, and how far ahead it is predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from heldout._arrays import Bools, Ints
from heldout.match.groups import identical_groups
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.splitting import Splitting
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.split.steps import Step, find_step
from heldout.tables.table import Table

_FEW_REPEATS = 0.01  # of the rows; the hour in which summer time ends makes one a year
_MOST_FOLDS = 100
_MOST_STEPS = 2**31


@dataclass(frozen=True)
class Timeline:
    """Each array has an entry for every row of the table."""

    series: Ints  # from 0, in the order in which they first appear
    steps: Ints
    ahead: Ints  # the target is known up to this many steps before the row's own
    step: Step
    has_origin: Bools | None = None

    @property
    def known_until(self) -> Ints:
        return self.steps - self.ahead

    @property
    def series_count(self) -> int:
        return int(self.series.max()) + 1

    @property
    def horizon(self) -> int:
        return int(self.ahead.max())


def series_codes(table: Table, columns: Sequence[str]) -> Ints:
    firsts = identical_groups(table, columns)
    return np.asarray(np.cumsum(firsts == np.arange(len(table)))[firsts] - 1)


def timeline_of(table: Table, settings: Splitting, origin: str | None = None) -> Timeline:
    time, series = settings.time or "", series_codes(table, settings.series)
    times, are_dates = table.numbers(time), table.types[time] == "time"
    ahead = np.full(len(table), settings.horizon or 1)
    if origin is None:
        step = find_step(times, series, are_dates=are_dates)
        if step.worked and ahead[0] % 7 == 0:  # Whoever says 7 or 14 of daily values means whole weeks.
            ahead = ahead // 7 * len(step.worked)
        return _checked(Timeline(series, step.place(times), ahead, step), time)
    table.need_values(origin, "origin")
    if table.types[origin] != table.types[time]:
        raise HeldoutError(
            f"The origin '{origin}' holds values such as {table.first_value(origin)}, and the time '{time}' such as "
            f"{table.first_value(time)}. Write both in the same way."
        )
    origins = table.numbers(origin)
    has = ~np.isnan(origins)
    step = find_step(np.append(times, origins[has]), np.append(series, series[has]), are_dates=are_dates)
    steps = step.place(times)
    ahead[has] = steps[has] - step.place(origins[has])
    if len(late := np.flatnonzero(ahead < 1)):
        raise HeldoutError(
            f"The origin is the last time whose value was known, so it comes before the time that is predicted. "
            f"In {words.count(len(late), 'row')}, such as {table.places.describe(int(late[0]))}, '{origin}' is not "
            f"before '{time}'. If it is the first time that was predicted, move it back one step."
        )
    return _checked(Timeline(series, steps, ahead, step, has), time)


def _checked(timeline: Timeline, time: str) -> Timeline:
    if timeline.steps.max() >= _MOST_STEPS:
        raise HeldoutError(f"'{time}' spans over {_MOST_STEPS:,} steps. Look for a stray value in it.")
    return timeline


def notes_on_repeats(table: Table, settings: Splitting, timeline: Timeline, first_test: int) -> list[str]:
    """Refuses more than a few. Rows from `first_test` on are of a test table, which may overlap the other."""
    cells: dict[str, Ints | Bools] = {
        "series": timeline.series,
        "step": timeline.steps,
        "ahead": timeline.ahead,
    }
    cells["side"] = np.arange(len(table)) >= first_test
    if timeline.has_origin is not None:
        cells["has origin"] = timeline.has_origin
    is_first = pl.DataFrame(cells).select(pl.struct(pl.all()).is_first_distinct()).to_series()
    if not len(repeats := np.flatnonzero(~is_first.to_numpy())):
        return []
    within = " within a series" * bool(settings.series)
    found = (
        f"{words.count(len(repeats), 'row repeats', 'rows repeat')} a step of '{settings.time}'{within}, "
        f"the first at {table.places.describe(int(repeats[0]))}."
    )
    if len(repeats) <= _FEW_REPEATS * len(table):
        return [f"{found} Each is scored, and the baselines take their mean."]
    backtest = ", or `origin` if one time was predicted several times" * (timeline.has_origin is None)
    raise HeldoutError(
        f"{found} A series has one row for each time. Name all columns that tell the series apart as `series`"
        f"{backtest}. Otherwise add up or remove the repeats."
    )


def without_horizon(split: Split, timeline: Timeline) -> Split:
    """Each fold trains only on answers that were known when its first prediction was made."""
    known = timeline.known_until
    folds = [Fold(train[timeline.steps[train] <= known[test].min()], test) for train, test in split.folds]
    if not all(len(fold.train) for fold in folds):
        raise HeldoutError(
            f"A horizon of {timeline.step.length(timeline.horizon)} leaves no training rows before the test. "
            "It counts in steps. Lower it, or test on fewer rows."
        )
    return replace(split, folds=tuple(folds))


def backtest_split(timeline: Timeline, is_test: Bools) -> Split:
    """A fold for each origin, or for each run of origins if they are many. The other rows are the history."""
    test, history, known = np.flatnonzero(is_test), np.flatnonzero(~is_test), timeline.known_until
    if timeline.has_origin is None:
        return Split("origins" if len(history) else "none", (Fold(history, test),))
    origins, position = np.unique(known[test], return_inverse=True)
    part = position * min(len(origins), _MOST_FOLDS) // len(origins)
    steps, folds = timeline.steps[history], []
    for rows in (test[part == index] for index in range(part.max() + 1)):
        was_known = steps <= known[rows].min()
        folds.append(Fold(history if was_known.all() else history[was_known], rows))
    if all(len(fold.train) for fold in folds):
        return Split("origins", tuple(folds))
    return Split("none", tuple(Fold(test[:0], fold.test) for fold in folds))
