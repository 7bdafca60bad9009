"""The column that orders rows in time, when the user has named none."""

import numpy as np

from heldout._arrays import Floats
from heldout.measure.entities import name_words
from heldout.measure.study import Study
from heldout.stats.intervals import memory

_ROWS = 20_000
_FEWEST_TIMES = 5
# Days of the month and weeks of the year come round again; a longer count does not.
_LONGEST_CYCLE = 53
_TIME_WORDS = {
    "t",
    "ts",
    "time",
    "timestamp",
    "date",
    "day",
    "week",
    "month",
    "quarter",
    "year",
    "yr",
    "period",
}


def find_time(study: Study) -> str | None:
    """A column of dates, or else a number that behaves like a clock. Of several, the one that rows follow."""
    rows = study.sample(np.arange(len(study.table)), _ROWS, "finding the time column")
    ranked = []
    for name in study.descriptive:
        if study.table.types[name] not in {"time", "number"}:
            continue
        values = study.table.numbers(name)[rows]
        known = values[~np.isnan(values)]
        if len(known) >= 0.95 * len(values) and (kind := _clock(study, name, known)):
            ranked.append((kind, _sortedness(known), name))
    return max(ranked, key=lambda found: found[:2])[2] if ranked else None


def _clock(study: Study, name: str, values: Floats) -> int:
    """How surely this is the time: 3 for dates, 2 for a number, 1 for a row counter, 0 for not at all."""
    is_date, is_named = study.table.types[name] == "time", bool(name_words(name) & _TIME_WORDS)
    is_sorted = _sortedness(values) > 0.99
    if not (is_date or is_named or is_sorted):
        return 0
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < _FEWEST_TIMES:
        return 0
    if is_date:
        return 3
    is_whole = bool((distinct == distinct.round()).all())
    is_year = is_whole and 1900 <= distinct[0] <= distinct[-1] <= 2100
    is_epoch = any(6e8 * unit < distinct[0] <= distinct[-1] < 4.2e9 * unit for unit in (1, 1e3))
    if (is_sorted and (is_named or is_year)) or (is_named and is_epoch):
        return 2
    if is_named:
        # Records pile up evenly over time, unlike a year of birth or a duration.
        evenly = np.histogram(values, min(5, len(distinct)))[0]
        lasts = is_year or len(distinct) > _LONGEST_CYCLE
        return 2 if is_whole and lasts and evenly.min() >= 0.4 * evenly.max() else 0
    is_counter = is_whole and counts.max() == 1
    return (
        1
        if is_counter and memory(study.actual[:_ROWS]) > 5 and _sortedness(study.actual[:_ROWS]) < 0.9
        else 0
    )


def _sortedness(values: Floats) -> float:
    """The share of changes from row to row that go the commoner way."""
    steps = np.diff(values)
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / max(up + down, 1)
