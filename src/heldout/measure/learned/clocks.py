"""Columns that tell the time, and so must differ between earlier and later rows."""

import numpy as np

from heldout._arrays import Floats, Ints

_FEWEST_TICKS = 3
_LEAST_FILLED = 0.99  # gaps that come or go are drift in any column
_MOSTLY = 0.75
_NEAR_AN_END = 0.25  # of the range
_UNEVEN_MONTHS = 0.15  # how far the length of a month or a season may be from the usual one


def tells_time(values: Floats, times: Floats, *, is_level: bool) -> bool:
    """A count of time, a part of the calendar, or the sine of one. Only the shape tells, not the name."""
    known = np.flatnonzero(~np.isnan(values) & ~np.isnan(times))
    if len(known) < _LEAST_FILLED * len(values):
        return False
    order = known[np.lexsort((values[known], times[known]))]
    values, times = values[order], times[order]
    changes = np.flatnonzero(np.diff(values)) + 1
    is_between_times = times[changes] > times[changes - 1]
    if not is_level and (np.diff(values) >= 0).all():
        # A year beside a date, or a running total. It must have risen early on too.
        rises = changes[is_between_times]
        is_steady = is_between_times.all() or len(rises) >= _FEWEST_TICKS
        return bool(is_steady and (rises <= len(values) // 2).any())
    if len(changes) < _FEWEST_TICKS or not is_between_times.all():
        return False
    if len(np.unique(values)) == 2:  # a flag for December, or for the weekend
        return len(changes) > _FEWEST_TICKS and _is_even(times[changes[2:]] - times[changes[:-2]])
    ticks = values[np.r_[0, changes]]
    if is_level:
        return _goes_round(_by_first_sight(ticks), times[changes])
    return _goes_round(ticks, times[changes]) or _is_sine(ticks)


def comes_round(values: Floats, rows: Ints, *, is_level: bool) -> bool:
    """A cycle down the file. A column that never starts again may just be what the file was sorted by."""
    spells = 1 + int(np.count_nonzero(np.diff(values[np.argsort(rows)])))
    return spells > len(np.unique(values)) and tells_time(values, rows.astype(np.float64), is_level=is_level)


def counts_within(groups: Ints, values: Floats, times: Floats) -> bool:
    """An age or a visit's number: for each thing, it goes up evenly with time and never down."""
    order = np.lexsort((values, times, groups))
    waits = np.diff(times[order])
    is_later = (np.diff(groups[order]) == 0) & (waits > 0)
    steps = np.diff(values[order])[is_later]
    if len(steps) < len(values) / 4 or not (steps >= 0).all():
        return False
    return _is_even(steps / waits[is_later]) or _is_even(steps)


def _goes_round(ticks: Floats, changed_at: Floats) -> bool:
    """It goes up at an even pace, and falls only from its top to its bottom, as December does to January."""
    steps, place = np.diff(ticks), (ticks - ticks.min()) / np.ptp(ticks)
    falls = np.flatnonzero(steps < 0)
    starts_again = (place[falls] >= 1 - _NEAR_AN_END) & (place[falls + 1] <= _NEAR_AN_END)
    return bool(starts_again.all()) and _is_even((steps[1:] / np.diff(changed_at))[steps[1:] > 0])


def _is_sine(ticks: Floats) -> bool:
    """Its angle moves by equal steps, and it goes most of the way round."""
    return bool(np.abs(ticks).max() <= 1 < np.ptp(ticks)) and _is_even(np.abs(np.diff(np.arcsin(ticks))))


def _is_even(steps: Floats) -> bool:
    usual = np.median(steps) if len(steps) > 1 else 0
    return bool(usual > 0 and (np.abs(steps - usual) <= _UNEVEN_MONTHS * usual).mean() >= _MOSTLY)


def _by_first_sight(levels: Floats) -> Floats:
    _, first, codes = np.unique(levels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes].astype(np.float64)
