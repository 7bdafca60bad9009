"""The ways in which a table's series may have been lined up when its columns were made."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from heldout._arrays import Ints
from heldout.measure.past import Past
from heldout.stats.hindsight.strip import Strip

_MOST_CELLS = 60_000
_MOST_EMPTY = 5  # places for each cell
_FEWEST_ALONE = 40
_NEARLY_ALL = 0.95


def strips_of(past: Past) -> list[Strip]:
    """Step by step; row by row, if steps are missing; and one series alone, in case each was scaled in its own way."""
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
    gaps = np.where(np.diff(series) == 0, np.diff(steps), 1)
    if gaps.max(initial=1) > 1 and gaps.sum() < _MOST_EMPTY * _MOST_CELLS:
        places = np.append(0, gaps.cumsum())
        latest = np.searchsorted(places, np.arange(places[-1] + 1), side="right") - 1
        since = np.arange(places[-1] + 1) - places[latest]
        filled = np.where(since == 0, rows[cells][latest], -1)
        by_step = Strip(series[latest], steps[latest] + since, filled, horizon, past.season)
        strips = [by_step, replace(by_step, skips_gaps=True), *strips]
    moves = np.bincount(
        series[1:], (np.diff(history.values[cells]) != 0) & (np.diff(series) == 0), minlength=1
    )
    if line.series_count > 1 and moves.max() >= _FEWEST_ALONE:
        last, own = strips[-1], series == moves.argmax()
        strips.append(Strip(series[own], steps[own], last.rows[own], last.horizon, past.season))
    return [strip for strip in strips if len(strip.sample) and len(strip.unknown)]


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
