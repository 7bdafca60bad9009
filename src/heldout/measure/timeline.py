"""The column that orders rows in time, when the user has named none."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout.measure.entities import ID_WORDS, name_words
from heldout.measure.study import Study
from heldout.stats.intervals import memory

_ROWS = 20_000
_FEWEST_TIMES = 5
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


class Timeline(NamedTuple):
    column: str
    evidence: Evidence


def find_time(study: Study) -> Timeline | None:
    """A column of dates, or else a number that behaves like a clock. Of several, the one that rows follow."""
    rows = study.sample(np.arange(len(study.table)), _ROWS, "finding the time column")
    ranked = []
    for name in study.descriptive:
        if study.table.types[name] not in {"time", "number"}:
            continue
        values = study.table.numbers(name)[rows]
        known = values[~np.isnan(values)]
        if len(known) >= 0.95 * len(values) and (evidence := _evidence(study, name, known)):
            ranked.append((evidence, _sortedness(known), Timeline(name, evidence)))
    return max(ranked, key=lambda found: found[:2])[2] if ranked else None


def _evidence(study: Study, name: str, values: Floats) -> Evidence:
    is_date, words, is_sorted = (
        study.table.types[name] == "time",
        name_words(name),
        _sortedness(values) > 0.99,
    )
    if not (is_date or words & _TIME_WORDS or is_sorted) or words & _ORIGIN_WORDS:
        return Evidence.NONE
    distinct = np.unique(values)
    if len(distinct) < _FEWEST_TIMES:
        return Evidence.NONE
    if is_date:
        return Evidence.DATES
    is_year = not (distinct % 1).any() and 1900 <= distinct[0] <= distinct[-1] <= 2100
    is_epoch = any(6e8 * unit < distinct[0] <= distinct[-1] < 4.2e9 * unit for unit in (1, 1e3))
    if words & _TIME_WORDS:
        if is_sorted or is_epoch:
            return Evidence.CLOCK
        # Records pile up evenly over time, unlike an age or a duration.
        evenly = np.histogram(values, _FEWEST_TIMES)[0]
        if evenly.min() < 0.4 * evenly.max() or not (is_year or len(distinct) > _LONGEST_CYCLE):
            return Evidence.NONE
        if words <= _TIME_WORDS | _FILLERS:
            return Evidence.CLOCK
        return Evidence.NONE if (distinct % 1).any() else Evidence.NAME
    if is_epoch or (is_year and not words & ID_WORDS):
        return Evidence.ORDER
    return Evidence.ORDER if len(distinct) == len(values) and _moves_slowly(study, name) else Evidence.NONE


def _moves_slowly(study: Study, name: str) -> bool:
    """Whether the column ticks evenly, and neighbouring rows have like targets without being sorted by it."""
    steps, target = np.abs(np.diff(study.table.numbers(name)[:_ROWS])), study.actual[:_ROWS]
    ticks = np.isclose(steps, np.nanmedian(steps), rtol=0.01).mean() > 0.8
    return bool(ticks) and memory(target) > 5 and _sortedness(target) < 0.9


def _sortedness(values: Floats) -> float:
    """The share of changes from row to row that go the commoner way."""
    steps = np.diff(values)
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / max(up + down, 1)
