"""Columns that hold one figure for a whole spell of steps, such as the mean of the row's own month."""

import numpy as np

from heldout._arrays import Floats
from heldout.stats.hindsight.strip import Strip, Used, stands_out
from heldout.stats.hindsight.windows import FEWEST_LEVELS, equal_but_for_rounding, in_order

_STATISTICS = ("mean", "sum", "highest", "lowest")


def summed_by(strip: Strip, values: Floats, column: Floats) -> Used | None:
    known = ~np.isnan(column) & ~np.isnan(values)
    x, y, series = column[known], values[known], strip.series[known]
    starts = np.flatnonzero((np.diff(x, prepend=np.nan) != 0) | (np.diff(series, prepend=-1) != 0))
    lengths = np.diff(starts, append=len(x))
    if len(starts) < 2 or np.median(lengths) < 2:
        return None
    sums = np.add.reduceat(y, starts)
    figures = np.column_stack(
        [sums / lengths, sums, np.maximum.reduceat(y, starts), np.minimum.reduceat(y, starts)]
    )
    # The spell before, and the time itself, are honest accounts. The first and last may have lost some steps.
    whole = np.flatnonzero(series[starts[:-2]] == series[starts[2:]]) + 1
    if not len(whole):
        return None
    x, honest = x[starts[whole]], np.column_stack([figures[whole - 1], strip.steps[known][starts[whole]]])
    for judge in (equal_but_for_rounding(x), *[in_order] * (len(np.unique(x)) >= FEWEST_LEVELS)):
        misses = judge(x, figures[whole])
        at = int(misses.rates().argmin())
        if stands_out(misses.wrong[at], misses.counted[at], [judge(x, honest)]):
            reach = int(np.median(lengths)) - 1
            return Used(f"spell {_STATISTICS[at]}", -reach, reach, is_transformed=judge is in_order)
    return None
