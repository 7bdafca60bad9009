"""The season of some series: the lag at which they come back nearest to an earlier value."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from heldout.stats.history import History

_MOST_CELLS = 20_000
_LONGEST = 370  # steps, where there is no calendar to go by
_FEWEST_PAIRS = 8
_LEAST_DIP = 0.03
_CHANCE_OF_ONE, _CHANCE_OF_ANY = 1.5, 4  # dips that noise makes, times the root of the pairs
_CLEARLY = 0.9  # a longer season is taken only if its changes are this much smaller


def find_season(history: History, cycles: Sequence[int] | None) -> int | None:
    """One of the calendar's `cycles`, shortest first, or any number of steps if there is no calendar."""
    cells = np.sort(np.random.default_rng(0).permutation(len(history.values))[:_MOST_CELLS])
    series, steps, values = history.series[cells], history.steps[cells], history.values[cells]
    # Each series counts alike, however busy.
    means = np.bincount(history.series, history.values) / np.bincount(history.series)
    distances = np.bincount(history.series, np.abs(history.values - means[history.series]))
    spreads = (distances / np.bincount(history.series))[series]

    @cache
    def change(lag: int) -> tuple[float, int]:
        misses = np.abs(values - history.at(series, steps - lag))
        known = ~np.isnan(misses) & (spreads > 0)
        pairs = int(known.sum())
        return float(np.mean(misses[known] / spreads[known])) if pairs >= _FEWEST_PAIRS else np.nan, pairs

    def dips(lag: int, chance: float) -> bool:
        """Against the lags half a season to each side, between which a trend cancels."""
        (before, _), (own, _), (after, pairs) = (change(lag + side * (lag // 2)) for side in (-1, 0, 1))
        return bool(pairs) and own < (1 - max(_LEAST_DIP, chance / pairs**0.5)) * (before + after) / 2

    if cycles is None:
        lags = range(2, min(_LONGEST, int(np.ptp(history.steps)) * 2 // 5) + 1)
        found = [
            lag
            for lag in lags
            if change(lag)[0]
            <= min(change(near)[0] for near in range(lag - 1 - lag // 8, lag + 2 + lag // 8))
            and dips(lag, _CHANCE_OF_ANY)
        ]
    else:
        found = [lag for lag in cycles if dips(lag, _CHANCE_OF_ONE)]
    if not found:
        return None
    # A year's cycle is the baseline of daily values only where they have no week's.
    found = [lag for lag in found if lag <= 12 * found[0]]
    least = min(change(lag)[0] for lag in found)
    return next(lag for lag in found if _CLEARLY * change(lag)[0] <= least)
