"""Columns that are one step of a series, or a statistic of a run of steps, or rise with either."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.stats.hindsight.strip import Misses, Strip, Used, misses_of, stands_out

STATISTICS = ("value", "mean", "sum", "highest", "lowest", "spread", "median")
# These set the latest value against its run of steps, or are seldom taken of a long run.
FURTHER_STATISTICS = ("z-score", "ratio", "rank", "rise", "range", "quartile", "decile")
_WIDTHS = np.array(
    [*range(2, 32), 35, 36, 42, 45, 48, 49, 50, 52, 56, 60, 72, 84, 90, 91, 96, 100, 120, 168, 180, 365]
)
_COMMON_WIDTHS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 14, 15, 20, 21, 24, 25, 28, 30, 52, 56])
_SHARES = {"median": 0.5, "quartile": 0.75, "decile": 0.9}
_GLANCE = 160  # places at which every window is tried
_PROMISING = 0.2  # the share of them that a window may get wrong, and still be looked into
_STARTS = 4
FEWEST_LEVELS = 20  # with fewer, a column rises with many things

Judge = Callable[[Floats, Floats], Misses]


class Windows:
    """Those of one array of values along a strip. They are worked out once for all columns."""

    def __init__(
        self, strip: Strip, values: Floats, statistics: Sequence[str], *, is_own: bool, stride: int = 1
    ) -> None:
        """A copy of the row's own target is no matter of time, and so `is_own` leaves it to another check.

        With a `stride` of one season, a window holds only the steps at one point of it, such as the Mondays.
        """
        self._stride = stride
        self._strip, self._values, self._statistics, self._is_own = strip, values, statistics, is_own
        self._kept: dict[tuple[str, int], Floats] = {}

    def used_by(self, column: Floats) -> Used | None:
        x = column[self._strip.sample]
        levels = np.unique(x[~np.isnan(x)])
        if len(levels) < 2:
            return None
        found = self._search(x, equal_but_for_rounding(x))
        if found is None and len(levels) >= FEWEST_LEVELS and (found := self._search(x, in_order)):
            return found._replace(is_transformed=True)
        return found

    def _search(self, x: Floats, judge: Judge) -> Used | None:
        names, glimpses = self._glimpses
        rates = judge(x[:_GLANCE], glimpses).rates(min(5, _GLANCE))
        promising = np.flatnonzero(rates <= _PROMISING)
        starts = dict.fromkeys(names[at] for at in promising[np.argsort(rates[promising], kind="stable")])
        climbed = [self._climb(x, judge, *start) for start in list(starts)[:_STARTS]]
        if not climbed:
            return None
        _, _, used, at = min(climbed)
        # A window that reaches far has values for only some rows, and its rivals must face just those.
        account = self._windows(used.statistic, used.last)[:, [at]]
        x = np.where(np.isnan(account[:, 0]), np.nan, x)
        (wrong,), (counted,) = judge(x, account)
        if not stands_out(wrong, counted, []):
            return None
        kinds = dict.fromkeys([used.statistic, "value"])
        rivals = [self._windows(kind, last) for kind in kinds for last in self._strip.known.tolist()]
        rivals.append(self._strip.steps[self._strip.sample, None].astype(np.float64))
        rivals += [self._windows("value", 0)] * self._is_own
        return used if stands_out(wrong, counted, [judge(x, rival) for rival in rivals]) else None

    def _climb(self, x: Floats, judge: Judge, statistic: str, last: int) -> tuple[float, int, Used, int]:
        """The best window near this one. Neighbouring extremes agree so often that a glance cannot part them."""
        tried: dict[int, tuple[float, int, Used, int]] = {}
        while fresh := [
            end for end in range(last - 2, last + 3) if end > -self._strip.horizon and end not in tried
        ]:
            for end in fresh:
                misses = judge(x, self._windows(statistic, end))
                rates = misses.rates(max(15, misses.counted.max() / 4))
                at = int(rates.argmin())
                used = Used(
                    statistic,
                    end - self._stride * int(self._widths(statistic)[at] - 1),
                    end,
                    stride=self._stride,
                )
                order = self._statistics.index(statistic)
                tried[end] = float(rates[at]), order, used, at
            last = min(tried.values())[2].last
        return min(tried.values())

    @cached_property
    def _glimpses(self) -> tuple[list[tuple[str, int]], Floats]:
        names, columns, places = [], [], self._strip.sample[:_GLANCE]
        for last in self._strip.unknown.tolist():
            for statistic in self._statistics:
                widths = self._widths(statistic)
                # Of windows that end far from the present, only the centred ones are at all common.
                if abs(last) > 7 and last > 1 - self._strip.horizon and statistic != "value":
                    widths = widths[np.abs(widths - 2 * last - 1) <= 1]
                is_rare = statistic in FURTHER_STATISTICS or self._stride > 1
                if len(widths) and not (is_rare and abs(last) > 1 and last > 1 - self._strip.horizon):
                    columns.append(self._compute(places, statistic, last, widths))
                    names += [(statistic, last)] * len(widths)
        return names, np.hstack(columns)

    def _widths(self, statistic: str) -> Ints:
        is_costly = statistic in {"median", *FURTHER_STATISTICS} or self._stride > 1
        widths = np.array([1]) if statistic == "value" else _COMMON_WIDTHS if is_costly else _WIDTHS
        return widths[: max(1, int(np.searchsorted(widths, 0.75 * self._strip.length / self._stride)))]

    def _windows(self, statistic: str, last: int) -> Floats:
        if (statistic, last) not in self._kept:
            self._kept[statistic, last] = self._compute(
                self._strip.sample, statistic, last, self._widths(statistic)
            )
        return self._kept[statistic, last]

    def _compute(self, places: Ints, statistic: str, last: int, widths: Ints) -> Floats:
        """NaN where a window leaves its series, since the table may have lost the rows that it was made from."""
        strip, ends = self._strip, widths - 1
        back = strip.around(self._values, places, last - self._stride * np.arange(widths.max()))
        is_whole = strip.holds(places, last - self._stride * ends) & strip.holds(places, np.array([last]))
        if not strip.skips_gaps:
            is_whole &= np.isnan(back).cumsum(axis=1)[:, ends] == 0
        return np.where(is_whole, _running(statistic, back, ends), np.nan)


def _running(statistic: str, values: Floats, ends: Ints) -> Floats:
    """Of each row's values up to each of the ends. Missing ones are passed over."""
    if statistic in _SHARES:
        return np.column_stack([_quantile(np.sort(values[:, : end + 1]), _SHARES[statistic]) for end in ends])
    if statistic in FURTHER_STATISTICS:
        return _compared(statistic, values, ends)
    if statistic in {"value", "highest", "lowest"}:
        return np.asarray((np.fmin if statistic == "lowest" else np.fmax).accumulate(values, axis=1)[:, ends])
    known = ~np.isnan(values)
    counts = known.cumsum(axis=1)[:, ends]
    if statistic == "spread":
        values = values - np.nan_to_num(values[:, :1])
    values = np.where(known, values, 0)
    sums = values.cumsum(axis=1)[:, ends]
    if statistic == "spread":
        return np.asarray(
            np.sqrt(((values**2).cumsum(axis=1)[:, ends] - sums**2 / counts).clip(min=0) / (counts - 1))
        )
    return np.asarray(sums if statistic == "sum" else sums / counts)


def _quantile(ordered: Floats, share: float) -> Floats:
    """NaN sorts last."""
    below, part = divmod(share * (ordered.shape[1] - 1), 1)
    between = (1 - part) * ordered[:, int(below)] + part * ordered[
        :, min(int(below) + 1, ordered.shape[1] - 1)
    ]
    return np.where(np.isnan(ordered[:, -1]), np.nan, between)


def _compared(statistic: str, values: Floats, ends: Ints) -> Floats:
    latest = values[:, :1]
    if statistic == "range":
        return _running("highest", values, ends) - _running("lowest", values, ends)
    if statistic == "rise":
        return np.where(np.isnan(latest - values[:, ends]), np.nan, latest > values[:, ends])
    if statistic == "rank":  # as a share, with ties in the middle
        return np.asarray(
            (((latest > values) + (latest == values) / 2).cumsum(axis=1)[:, ends] + 0.5) / (ends + 1)
        )
    mean = _running("mean", values, ends)
    found = latest / mean if statistic == "ratio" else (latest - mean) / _running("spread", values, ends)
    return np.where(np.isfinite(found), found, np.nan)


def equal_but_for_rounding(column: Floats) -> Judge:
    known = column[~np.isnan(column)]
    levels, counts = np.unique(known, return_counts=True)
    rounded = (0.5 * 10.0**-digits for digits in range(7) if np.allclose(known, known.round(digits), 1e-7, 0))
    usual, half = levels[counts.argmax()], next(rounded, 0) * (1 + 1e-6)

    def judge(x: Floats, accounts: Floats) -> Misses:
        """Rows in which both have the usual value, such as 0, would make any account look right."""
        misses, slack = np.abs(accounts - x[:, None]), (half + 1e-6 * np.abs(x))[:, None]
        is_wrong = misses > slack
        return misses_of(is_wrong, ~np.isnan(misses) & (is_wrong | (x != usual)[:, None]))

    return judge


def in_order(x: Floats, accounts: Floats) -> Misses:
    """Between rows that are next to each other in the column, which only its very source can put in order."""
    order = np.argsort(x, kind="stable")
    rises = np.flatnonzero(np.diff(x[order]) > 1e-6 * np.abs(x[order[1:]]) + 1e-12)
    changes = accounts[order[rises + 1]] - accounts[order[rises]]
    return misses_of(changes <= 0, ~np.isnan(changes))
