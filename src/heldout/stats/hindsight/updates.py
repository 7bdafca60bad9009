"""Columns that take in one more step of a series at a time: smoothings, and running means and extremes."""

import numpy as np

from heldout._arrays import Bools, Floats
from heldout.stats.hindsight.strip import Misses, Strip, Used, misses_of, stands_out

_MOST_PLACES, _MOST_SLID = 600, 200
_SLACK = 2e-3


def updated_by(strip: Strip, values: Floats, column: Floats) -> Used | None:
    before, now = np.append(np.nan, column[:-1]), column
    moves = np.flatnonzero(
        (np.abs(now - before) > 1e-5 * np.abs(now)) & (np.diff(strip.series, prepend=-1) == 0)
    )
    moves = moves[np.unique(now[moves] + 1j * before[moves], return_index=True)[1]]  # Series may share them.
    places = moves[:: 1 + len(moves) // _MOST_PLACES]
    steps = np.concatenate([strip.unknown, strip.known])
    x = strip.around(column, places, np.array([-2, -1, 0]))
    y, earlier = (strip.around(values, places, steps + shift) for shift in (0, -1))

    # The share of the way to the new value that it goes is fixed, or falls as one over the count does.
    share, last_share = (
        (x[:, [at]] - x[:, [at - 1]]) / (to - x[:, [at - 1]]) for at, to in ((2, y), (1, earlier))
    )
    is_smoothing = (share > (1 - _SLACK) * last_share / (1 + last_share)) & (
        share < (1 + _SLACK) * last_share
    )
    is_smoothing &= (share > 0) & (share < 1 - _SLACK)
    tests: dict[str, tuple[Bools, Bools]] = {"mix": (~is_smoothing, np.isfinite(share + last_share))}
    rises = x[:, 2] > x[:, 1]
    if rises.all() or not rises.any():
        differs = ~np.isclose(y, x[:, [2]], rtol=1e-6, atol=0)
        tests["highest" if rises.any() else "lowest"] = differs, ~np.isnan(y)
    for statistic, test in tests.items():
        wrong, counted = misses_of(*test)
        unknown = len(strip.unknown)
        at = int(Misses(wrong[:unknown], counted[:unknown]).rates().argmin())
        is_copy = steps[at] == 0 and np.allclose(
            *np.nan_to_num([column, np.where(np.isnan(column), 0, values)])
        )
        if not is_copy and stands_out(wrong[at], counted[at], [Misses(wrong[unknown:], counted[unknown:])]):
            return Used(statistic, None, int(steps[at]))
    return None


def slid_by(strip: Strip, values: Floats, column: Floats) -> Used | None:
    """A mean or a sum of a run of steps changes by the step that comes in, less the one that goes out.

    That shows even where the table has lost some of the steps in between.
    """
    x = strip.around(column, strip.sample, np.array([0, -1]))
    changes = x[:, 0] - x[:, 1]
    moves = np.flatnonzero(np.abs(changes) > 1e-5 * np.abs(x[:, 0]))
    moves = np.sort(moves[np.unique(changes[moves], return_index=True)[1]])[:_MOST_SLID]
    places, changes, unknown = strip.sample[moves], changes[moves, None], len(strip.unknown)
    steps, widths = np.concatenate([strip.unknown, strip.known]), np.array([*range(2, 32), 56, 60, 90])
    misses = []
    for step in steps:
        y = strip.around(values, places, step - np.append(0, widths))
        swaps = y[:, :1] - y[:, 1:]
        is_right = np.isclose(swaps, changes, _SLACK, 0) | np.isclose(swaps / widths, changes, _SLACK, 0)
        misses.append(misses_of(~is_right, ~np.isnan(swaps)))
    at, width = np.unravel_index(
        np.argmin([each.rates() for each in misses[:unknown]]), (unknown, len(widths))
    )
    if not stands_out(misses[at].wrong[width], misses[at].counted[width], misses[unknown:]):
        return None
    return Used("mix", int(steps[at] + 1 - widths[width]), int(steps[at]))
