"""Inputs that are made from values of the target which were not yet known. See docs/forecasts.md."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.measure.honest.panels import likely_past, measure_panel
from heldout.measure.once import once
from heldout.measure.past import Past
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.forecast import LookAhead, Reach
from heldout.schema.leaks import Leak
from heldout.stats.hindsight.mixes import Mixes
from heldout.stats.hindsight.spells import summed_by
from heldout.stats.hindsight.strip import Strip, Used
from heldout.stats.hindsight.updates import slid_by, updated_by
from heldout.stats.hindsight.windows import FURTHER_STATISTICS, STATISTICS, Windows
from heldout.tasks.regression.measure.look_ahead.across import Across, Family
from heldout.tasks.regression.measure.look_ahead.strips import strips_of

_FEWEST_ROWS, _FEWEST_STEPS = 30, 4
_BY_SEASON = ("mean", "sum", "highest", "lowest", "median")
_OF_A_FAMILY = ("sum", "mean", "highest", "lowest", "median")


def measure_look_ahead(study: Study) -> LookAhead:
    past = _past(study)
    find_look_aheads(study)
    panel = None if study.past else measure_panel(study)
    series = panel.columns if panel else study.settings.series
    return LookAhead(columns=len(_examined(study)), horizon=past.timeline.horizon, series=series)


@once
@np.errstate(all="ignore")
def find_look_aheads(study: Study) -> tuple[Leak, ...]:
    try:
        past = _past(study)
    except CannotMeasureError:
        return ()
    across = Across(study, past)
    searches = [_Search(past, across, strip, is_declared=bool(study.past)) for strip in strips_of(past)]
    found = []
    for name in _examined(study):
        column = study.table.numbers(name)
        family = across.family_sharing(column)
        reaches = (
            reach if x is column else reach.model_copy(update={"is_transformed": True})
            for x in _readings(column)
            for search in searches
            for reach in search.reaches(x, family)
        )
        if reach := next(reaches, None) or (
            searches[0].trail(column) if searches and name == study.column else None
        ):
            found.append(Leak(columns=(name,), kind="look-ahead", unexplained=0, reach=reach))
    return tuple(found)


def _readings(column: Floats) -> Iterator[Floats]:
    """Of two values, such as "up" and "down", either may be the one that means yes."""
    yield column
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    if low < high and not ((low < column) & (column < high)).any():
        yield (high - column) / (high - low)
        if (low, high) != (0, 1):
            yield (column - low) / (high - low)


def _past(study: Study) -> Past:
    if (past := likely_past(study)) is None:
        why = "a sample of rows holds no whole series" if study.whole else "no `time` was given"
        raise CannotMeasureError(f"It takes series in time, and {why}.")
    if len(study.table) < _FEWEST_ROWS or np.bincount(past.history.series).max() < _FEWEST_STEPS:
        raise CannotMeasureError(f"It takes {_FEWEST_ROWS} rows, and series of {_FEWEST_STEPS} steps.")
    return past


def _examined(study: Study) -> list[str]:
    """Predictions that were given may be such a column themselves."""
    flags = [name for name in study.inputs_of("category") if len(study.table.levels(name)) == 2]
    names = [*study.inputs_of("number"), *flags, *filter(None, [study.column])]
    return [name for name in names if name not in {study.settings.time, *study.settings.series}]


class _Source:
    """One array of values along a strip, and the tests of whether a column is made from it."""

    def __init__(self, strip: Strip, values: Floats, statistics: tuple[str, ...], **whose: Any) -> None:
        self.whose, self._strip, self._values = whose, strip, values
        self._windows = [Windows(strip, values, statistics, is_own=not whose)]
        if not whose and strip.season > 1:
            self._windows.append(Windows(strip, values, _BY_SEASON, is_own=True, stride=strip.season))
        self._is_thorough = len(statistics) > 2

    @cached_property
    def mixes(self) -> Mixes:
        return Mixes(self._strip, self._values, is_own=not self.whose)

    def used_by(self, x: Floats) -> Used | None:
        used = next(filter(None, (windows.used_by(x) for windows in self._windows)), None)
        if used or not self._is_thorough:
            return used
        tests = (updated_by, summed_by, *[slid_by] * bool(np.isnan(self._values).any()))
        return next(
            filter(None, (test(self._strip, self._values, x) for test in tests)), None
        ) or self.mixes.used_by(x)


class _Search:
    def __init__(self, past: Past, across: Across, strip: Strip, *, is_declared: bool) -> None:
        self._across, self._strip, self._is_declared = across, strip, is_declared
        self._own = past.history.at(strip.series, strip.steps)
        self._sources: dict[tuple[str | None, bool] | None, list[_Source]] = {}
        self._is_pooled = np.ptp(strip.series) > 0

    def reaches(self, column: Floats, family: Family | None) -> Iterator[Reach]:
        """`family` is that within which the column has one value at each step, if there is one."""
        x = self._strip.of(column)
        if not _changes(self._strip, x) or (family and not self._is_pooled):
            return
        sources = self._shared(family) if family else self._single()
        found = [self._reach(used, **source.whose) for source in sources if (used := source.used_by(x))]
        yield from sorted(found, key=lambda reach: reach.is_transformed)  # A mean rises with its sum.
        # Outside a forecast, to predict one series from another's present value is a fair job.
        if (
            self._is_declared
            and self._is_pooled
            and (used := self._across.copied_by(self._strip, x, self._own))
        ):
            yield self._reach(used, across="another")

    def trail(self, predictions: Floats) -> Reach | None:
        used = self._single()[0].mixes.trailed_by(self._strip.of(predictions))
        return used and self._reach(used)

    def _reach(self, used: Used, **whose: Any) -> Reach:
        return Reach.model_validate(used._asdict() | whose | {"is_in_days": self._strip.is_in_days})

    def _shared(self, family: Family) -> list[_Source]:
        if (key := (family.column, True)) not in self._sources:
            self._sources[key] = [
                _Source(
                    self._strip,
                    self._across.along(self._strip, family, statistic),
                    STATISTICS[: 5 if statistic in {"sum", "mean"} else 2],
                    across=statistic,
                    within=family.column,
                )
                for statistic in _OF_A_FAMILY
            ]
        return self._sources[key]

    def _single(self) -> list[_Source]:
        if None not in self._sources:
            self._sources[None] = [_Source(self._strip, self._own, (*STATISTICS, *FURTHER_STATISTICS))]
            for family in self._across.families if self._is_pooled else ():
                total, count = (self._across.along(self._strip, family, name) for name in ("sum", "count"))
                figures = {"share": self._own / total, "place": self._across.places(self._strip, family)}
                if self._is_declared:
                    figures |= {
                        "others": total - self._own,
                        "mean of others": (total - self._own) / (count - 1),
                    }
                self._sources[None] += [
                    _Source(self._strip, values, STATISTICS[:2], across=name, within=family.column)
                    for name, values in figures.items()
                ]
        return self._sources[None]


def _changes(strip: Strip, x: Floats) -> bool:
    """Whether it is ever different within a series."""
    known = ~np.isnan(x)
    return bool(((np.diff(x[known]) != 0) & (np.diff(strip.series[known]) == 0)).any())
