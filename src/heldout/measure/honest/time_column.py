"""The column that orders rows in time, when the user has named none."""

from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.column_names import name_words, names_a_thing
from heldout.measure.honest.row_order import has_a_trend, is_a_series, sorts_the_classes
from heldout.measure.honest.sheet import Sheet, sheet
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats import layout
from heldout.stats.series import sortedness

_FEWEST_YEARS, _FEWEST_TIMES, _FEWEST_TICKS = 3, 5, 12  # in a panel, of any time, and of a mere counter
_LEAST_FILLED = 0.95  # of the rows
_IN_ORDER = 0.99  # of the steps from row to row go the same way
_EARLIEST_YEAR, _FIRST_YEAR, _LAST_YEAR = 1500, 1900, 2100
_FIRST_SHORT_YEAR, _LAST_SHORT_YEAR = 40, 99
_MOST_WAVES = 30  # of a survey. Years of birth or of building span more
_FIRST_EPOCH, _LAST_EPOCH = 6e8, 4.2e9  # seconds since 1970: from 1989 to 2103
_LEAST_EVEN = 0.4  # the rows in the emptiest part of the range, over those in the fullest
_TICK_SLACK, _LEAST_TICKS = 0.1, 0.8  # how nearly equal the steps of a clock are, and how many of them
_ONE_WAY = 0.9  # of the steps
_CLEAN = 0.1  # the roughness of a curve that no numbering of things would give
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
    ORDER = 2  # it looks like a count of time, and the rows or the target follow it
    CLOCK = 3
    DATES = 4


class TimeColumn(NamedTuple):
    column: str
    evidence: Evidence
    only_counts_rows: bool = False


def find_time(study: Study) -> TimeColumn | None:
    """A column of dates, or else a number that behaves like a clock. Of several, the one that rows follow."""
    best = max(_candidates(study), key=lambda found: found.rank, default=None)
    return TimeColumn(best.name, best.evidence, best.only_counts_rows) if best else None


def calendar_columns(study: Study) -> set[str]:
    """Those that hold the year, whether or not a finer one is taken for the time."""
    return {found.name for found in _candidates(study) if found.is_calendar}


@once
def _candidates(study: Study) -> list["_Candidate"]:
    rows = sheet(study)
    names = [name for name in study.descriptive if rows.table.types[name] in {"time", "number"}]
    return [found for name in names if (found := _Candidate(rows, name)).evidence]


class _Candidate:
    def __init__(self, rows: Sheet, name: str) -> None:
        self.name, self._sheet, self._key = name, rows, rows.keys.get(name)
        self._all = rows.table.numbers(name)
        self._values = self._all[~np.isnan(self._all)]
        self._distinct: Floats = np.unique(self._values)
        self._is_whole = not (self._distinct % 1).any()
        self._is_sorted = sortedness(self._values) > _IN_ORDER

    @property
    def rank(self) -> tuple[float, ...]:
        is_calendar = self.evidence == Evidence.DATES or self.is_calendar
        if is_calendar or self._key is None:
            return self.evidence, is_calendar, round(sortedness(self._values), 2), len(self._distinct)
        return self.evidence, False, self._runs_on, -self._roughness

    @property
    def only_counts_rows(self) -> bool:
        return (
            self.evidence == Evidence.ORDER and self._key is None and not (self.is_calendar or self._is_epoch)
        )

    @cached_property
    def evidence(self) -> Evidence:
        words = name_words(self.name)
        is_filled = len(self._values) >= _LEAST_FILLED * len(self._all)
        if not is_filled or len(self._distinct) < _FEWEST_YEARS or words & _ORIGIN_WORDS:
            return Evidence.NONE
        if len(self._distinct) < _FEWEST_TIMES:
            is_dated = self._sheet.table.types[self.name] == "time" or self.is_calendar
            return Evidence.CLOCK if is_dated and self._is_panel else Evidence.NONE
        if self._sheet.table.types[self.name] == "time":
            return Evidence.DATES
        by_name = self._by_name(words) if words & _TIME_WORDS else Evidence.NONE
        return max(by_name, self._by_values())

    def _by_name(self, words: set[str]) -> Evidence:
        if self._is_sorted or self._is_epoch:
            return Evidence.CLOCK
        is_year = self._is_whole and self._lies_in(_FIRST_YEAR, _LAST_YEAR)
        if not self._is_even or not (is_year or len(self._distinct) > _LONGEST_CYCLE):
            return Evidence.NONE
        if words <= _TIME_WORDS | _FILLERS:
            return Evidence.CLOCK
        return Evidence.NAME if self._is_whole else Evidence.NONE

    def _by_values(self) -> Evidence:
        if not self.is_calendar and self._numbers_the_classes:
            return Evidence.NONE
        if self._is_epoch:
            return Evidence.ORDER if self._is_sorted or self._orders_a_series else Evidence.NONE
        if self._key is None or len(self._distinct) > 0.9 * len(self._values):
            return self._as_a_row_counter()
        if names_a_thing(self.name):
            return Evidence.NONE
        return self._as_a_calendar() if self.is_calendar else self._as_a_period_counter()

    def _as_a_calendar(self) -> Evidence:
        if self._is_panel or self._has_months or (self._is_sorted and self._ticks and self._is_even):
            return Evidence.CLOCK
        is_survey = self._ticks and self._is_even and len(self._distinct) <= _MOST_WAVES
        return Evidence.ORDER if self._is_sorted or is_survey or self._has_own_figures else Evidence.NONE

    def _as_a_row_counter(self) -> Evidence:
        if self.is_calendar and not names_a_thing(self.name):
            return (
                Evidence.CLOCK
                if self._ticks or self._has_months
                else Evidence.ORDER
                if self._is_sorted
                else Evidence.NONE
            )
        is_time = self._ticks and (
            self._orders_a_series
            or (self._is_whole and self._is_sorted and has_a_trend(self._sheet, self.name))
        )
        return Evidence.ORDER if is_time else Evidence.NONE

    def _as_a_period_counter(self) -> Evidence:
        """Things are numbered too, and so are the levels of a scale."""
        if not (self._is_whole and self._ticks and np.median(np.diff(self._distinct)) == 1):
            return Evidence.NONE
        if (
            self._lies_in(_FIRST_SHORT_YEAR, _LAST_SHORT_YEAR)
            and self._is_even
            and (self._is_sorted or self._is_panel)
        ):
            return Evidence.CLOCK
        if self._roughness > layout.SMOOTH or self._comes_round:
            return (
                Evidence.ORDER
                if self._is_sorted and self._runs_on and self._orders_a_series
                else Evidence.NONE
            )
        counts_up = self._distinct[0] in {0, 1}
        if self._is_panel:
            return Evidence.CLOCK if counts_up and (self._runs_on or self._is_smoothest) else Evidence.NONE
        is_long = len(self._distinct) >= _FEWEST_TICKS
        is_time = is_long and counts_up and (self._has_own_figures or (self._is_sorted and self._is_even))
        return Evidence.ORDER if is_time else Evidence.NONE

    def _lies_in(self, first: float, last: float) -> bool:
        return bool(first <= self._distinct[0] and self._distinct[-1] <= last)

    @cached_property
    def _is_epoch(self) -> bool:
        return any(self._lies_in(_FIRST_EPOCH * unit, _LAST_EPOCH * unit) for unit in (1, 1e3))

    @cached_property
    def is_calendar(self) -> bool:
        """Years such as 1987 or 1987.25, and months or days written as 198704, 19870415 or 870415."""
        if self._lies_in(_EARLIEST_YEAR, _LAST_YEAR):
            return self._ticks or (self._is_whole and self._lies_in(_FIRST_YEAR, _LAST_YEAR))
        if not self._is_whole:
            return False
        hundreds, ends = np.divmod(self._distinct, 100)
        if self._lies_in(_FIRST_YEAR * 100, _LAST_YEAR * 100) and np.isin(ends, range(1, 13)).all():
            return True
        is_short = self._lies_in(_FIRST_SHORT_YEAR * 1e4, 1e6) and len(self._distinct) > _LONGEST_CYCLE
        are_days = np.isin(ends, range(1, 32)).all() and np.isin(hundreds % 100, range(1, 13)).all()
        return bool(are_days) and (is_short or self._lies_in(_FIRST_YEAR * 1e4, _LAST_YEAR * 1e4))

    @property
    def _has_months(self) -> bool:
        """Of a calendar. So many values do not all fall on real months by chance."""
        return bool(self._distinct[0] > _LAST_YEAR) and len(self._distinct) > _FEWEST_TICKS

    @cached_property
    def _ticks(self) -> bool:
        steps = np.diff(self._distinct)
        return bool(np.isclose(steps, np.median(steps), rtol=_TICK_SLACK, atol=0).mean() >= _LEAST_TICKS)

    @cached_property
    def _is_even(self) -> bool:
        """Records pile up evenly over time, unlike an age or a duration."""
        counts = np.histogram(self._values, _FEWEST_TIMES)[0]
        return bool(counts.min() >= _LEAST_EVEN * counts.max())

    @cached_property
    def _partners(self) -> list[str]:
        return [] if self._key is None else self._sheet.crossed_with(self._key)

    @property
    def _is_panel(self) -> bool:
        return bool(self._partners)

    @cached_property
    def _roughness(self) -> float:
        return 1.0 if self._key is None else layout.roughness(self._key, self._sheet.target)

    @property
    def _is_smoothest(self) -> bool:
        """Of a panel's two sides. Things may be numbered by size, but they seldom lie on so clean a curve.

        Where both sides do, the rows are a grid of two settings, and neither is the time.
        """
        numbers = (name for name in self._partners if self._sheet.table.types[name] in {"number", "time"})
        return all(
            max(self._roughness, _CLEAN) < layout.roughness(self._sheet.keys[name], self._sheet.target)
            for name in numbers
        )

    @cached_property
    def _runs_on(self) -> bool:
        """As hours do from one day into the next."""
        return (
            self._key is not None and self._is_sorted and layout.cuts_a_series(self._key, self._sheet.target)
        )

    @property
    def _comes_round(self) -> bool:
        """As the hour or the month does: the last is like the first."""
        if self._key is None or self._is_sorted or len(self._distinct) > _LONGEST_CYCLE:
            return False
        means = layout.means(self._key, self._sheet.target)
        return bool(np.abs(means[-1] - means[0]).max() < np.ptp(means, axis=0).max() / 2)

    @property
    def _has_own_figures(self) -> bool:
        """Another number goes up and down from period to period, and is the same throughout each."""
        return self._key is not None and any(
            self._sheet.table.types[name] == "number"
            and other.max() >= self._key.max() / 2
            and layout.settles(self._key, other)
            and sortedness(layout.means(self._key, self._sheet.ranked[name])) < _ONE_WAY
            for name, other in self._sheet.partners.items()
        )

    @property
    def _numbers_the_classes(self) -> bool:
        return self._sheet.classes is not None and sorts_the_classes(self._sheet, self._order)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self._all, kind="stable")

    @cached_property
    def _orders_a_series(self) -> bool:
        return is_a_series(self._sheet, self._order, apart_from=self.name)
