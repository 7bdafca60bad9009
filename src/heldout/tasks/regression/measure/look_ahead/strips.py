"""The ways in which a table's series may have been lined up when its columns were made."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from heldout._arrays import Ints
from heldout.measure.past import Past
from heldout.stats.hindsight.strip import Strip

_MOST_CELLS = 60_000
_MOST_EMPTY = 5  # places for each cell
_NO_STEP = -(2**40)
_FEWEST_ALONE = 40
_NEARLY_ALL = 0.95


def strips_of(past: Past) -> list[Strip]:
    """Step by step; row by row, if steps are missing; and one series alone, in case each was scaled its own way."""
    history, line = past.history, past.timeline
    counts = np.bincount(line.ahead if line.has_origin is None else line.ahead[line.has_origin])
    # Of the predictions for one time, that from the earliest origin knew least.
    horizon = int(np.flatnonzero(counts >= counts.max() / 2)[-1])
    examined = np.flatnonzero(line.ahead == horizon)
    rows = np.full(len(history.values), -1)
    rows[history.cells[examined]] = examined

    cells = _some_series(past)
    series, steps = history.series[cells], history.steps[cells]
    strips = [Strip(series, steps, rows[cells], _in_rows(series, steps, horizon), past.season)]
    by_rows = strips[0]
    if by_step := _with_gaps(by_rows, steps, horizon):
        strips = [by_step, replace(by_step, skips_gaps=True), by_rows]
    is_tested = np.zeros(len(line.steps) + 1, np.bool_)
    is_tested[past.split.test] = True
    if (~is_tested[examined]).any():  # The test's columns may have been made by other code.
        strips.append(replace(by_rows, rows=np.where(is_tested[by_rows.rows], by_rows.rows, -1)))
    if line.step.worked and (by_day := _with_gaps(by_rows, line.step.in_days(steps), horizon)):
        strips.append(replace(by_day, season=7, is_in_days=True))
    moves = np.bincount(
        series[1:], (np.diff(history.values[cells]) != 0) & (np.diff(series) == 0), minlength=1
    )
    if line.series_count > 1 and moves.max() >= _FEWEST_ALONE:
        own = series == moves.argmax()
        strips.append(Strip(series[own], steps[own], by_rows.rows[own], by_rows.horizon, past.season))
    return [strip for strip in strips if len(strip.sample) and len(strip.unknown)]


def _with_gaps(strip: Strip, steps: Ints, horizon: int) -> Strip | None:
    """With a place for each missing step, if there are some, and not too many."""
    gaps = np.where(np.diff(strip.series) == 0, np.diff(steps), 1)
    if gaps.max(initial=1) == 1 or gaps.sum() > _MOST_EMPTY * _MOST_CELLS:
        return None
    places = np.append(0, gaps.cumsum())
    latest = np.searchsorted(places, np.arange(places[-1] + 1), side="right") - 1
    since = np.arange(places[-1] + 1) - places[latest]
    rows = np.where(since == 0, strip.rows[latest], -1)
    return Strip(
        strip.series[latest], np.where(since == 0, strip.steps[latest], _NO_STEP), rows, horizon, strip.season
    )


def _some_series(past: Past) -> Ints:
    """The cells of whole series, or the latest of long ones."""
    history = past.history
    sizes = np.bincount(history.series).clip(max=_MOST_CELLS // min(past.timeline.series_count, 10))
    order = np.random.default_rng(0).permutation(len(sizes))
    is_taken = np.zeros(len(sizes), np.bool_)
    is_taken[order[sizes[order].cumsum() <= _MOST_CELLS]] = True
    is_late = history.bounds[1] - np.arange(len(history.series)) < sizes[history.series]
    return np.flatnonzero(is_taken[history.series] & is_late)


def _in_rows(series: Ints, steps: Ints, horizon: int) -> int:
    """Where steps are missing, fewer rows reach as far back."""

    def reaches(rows: int) -> bool:
        apart = (steps[rows:] - steps[:-rows])[series[rows:] == series[:-rows]]
        return len(apart) > 0 and np.mean(apart >= horizon) >= _NEARLY_ALL

    return bisect_left(range(1, horizon), True, key=reaches) + 1
