"""The column that orders rows in time, when the user has named none."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout.measure.column_names import name_words, names_a_thing
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats.intervals import memory

_ROWS = 20_000
_FEWEST_TIMES = 5
_LEAST_FILLED = 0.95  # of the rows
_IN_ORDER = 0.99  # of the steps from row to row go the same way
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
_FIRST_EPOCH, _LAST_EPOCH = 6e8, 4.2e9  # seconds since 1970: from 1989 to 2103
_LEAST_EVEN = 0.4  # the rows in the emptiest part of the range, over those in the fullest
_TICK_SLACK, _LEAST_TICKS = 0.01, 0.8  # how nearly equal the steps of a clock are, and how many of them
_SLOW = 5  # rows in a row whose targets are worth one independent row
_SORTED_BY_TARGET = 0.9  # of the steps
# Days of the month, weeks of the year and minutes come round again; a longer count does not.
_LONGEST_CYCLE = 60
_TIME_WORDS = {"t", "ts", "time", "timestamp", "date", "step", "period", "year", "yr", "quarter"}
_TIME_WORDS |= {
    f"{unit}{s}" for unit in ("second", "minute", "hour", "day", "week", "month") for s in ("", "s")
}
_FILLERS = {"index", "idx", "id", "no", "num", "number"}
# When a thing began is one of its features, not the time at which its row was recorded.
_ORIGIN_WORDS = {"birth", "birthday", "birthdate", "born", "dob", "built", "founded"}


class Evidence(IntEnum):
    NONE = 0
    NAME = 1  # part of its name, as in year_sold, but also in prep_time
    ORDER = 2  # it numbers the rows, and the target moves slowly along them
    CLOCK = 3
    DATES = 4


class TimeColumn(NamedTuple):
    column: str
    evidence: Evidence


@once
def find_time(study: Study) -> TimeColumn | None:
    """A column of dates, or else a number that behaves like a clock. Of several, the one that rows follow."""
    rows = study.sampler.draw(np.arange(len(study.table)), _ROWS, "finding the time column")
    ranked = []
    for name in study.descriptive:
        if study.table.types[name] not in {"time", "number"}:
            continue
        values = study.table.numbers(name)[rows]
        known = values[~np.isnan(values)]
        if len(known) >= _LEAST_FILLED * len(values) and (evidence := _evidence(study, name, known)):
            ranked.append((evidence, _sortedness(known), TimeColumn(name, evidence)))
    return max(ranked, key=lambda found: found[:2])[2] if ranked else None


def _evidence(study: Study, name: str, values: Floats) -> Evidence:
    is_date, words, is_sorted = (
        study.table.types[name] == "time",
        name_words(name),
        _sortedness(values) > _IN_ORDER,
    )
    if not (is_date or words & _TIME_WORDS or is_sorted) or words & _ORIGIN_WORDS:
        return Evidence.NONE
    distinct = np.unique(values)
    if len(distinct) < _FEWEST_TIMES:
        return Evidence.NONE
    if is_date:
        return Evidence.DATES
    is_year = not (distinct % 1).any() and _FIRST_YEAR <= distinct[0] <= distinct[-1] <= _LAST_YEAR
    is_epoch = any(
        _FIRST_EPOCH * unit < distinct[0] <= distinct[-1] < _LAST_EPOCH * unit for unit in (1, 1e3)
    )
    if words & _TIME_WORDS:
        if is_sorted or is_epoch:
            return Evidence.CLOCK
        # Records pile up evenly over time, unlike an age or a duration.
        evenly = np.histogram(values, _FEWEST_TIMES)[0]
        if evenly.min() < _LEAST_EVEN * evenly.max() or not (is_year or len(distinct) > _LONGEST_CYCLE):
            return Evidence.NONE
        if words <= _TIME_WORDS | _FILLERS:
            return Evidence.CLOCK
        return Evidence.NONE if (distinct % 1).any() else Evidence.NAME
    if is_epoch or (is_year and not names_a_thing(name)):
        return Evidence.ORDER
    return Evidence.ORDER if len(distinct) == len(values) and _moves_slowly(study, name) else Evidence.NONE


def _moves_slowly(study: Study, name: str) -> bool:
    """Whether the column ticks evenly, and neighbouring rows have like targets without being sorted by it."""
    steps, target = np.abs(np.diff(study.table.numbers(name)[:_ROWS])), study.actual[:_ROWS]
    ticks = np.isclose(steps, np.nanmedian(steps), rtol=_TICK_SLACK).mean() > _LEAST_TICKS
    return bool(ticks) and memory(target) > _SLOW and _sortedness(target) < _SORTED_BY_TARGET


def _sortedness(values: Floats) -> float:
    """The share of changes from row to row that go the commoner way."""
    steps = np.diff(values)
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / max(up + down, 1)
