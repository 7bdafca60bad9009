"""Which two columns place a row on a map, whatever they are called."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.column_names import name_words
from heldout.measure.honest.error_map import ALIKE, FEWEST_POINTS, ErrorMap, Pair, Survey
from heldout.measure.honest.ids import id_columns
from heldout.measure.study import Study
from heldout.split.areas import is_located
from heldout.stats import spatial

_NORTH, _EAST = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}
_NAMES = ((_NORTH, _EAST), ({"easting"}, {"northing"}))
_FEWEST_VALUES, _COMMONEST = 10, 0.2
_ALL_PAIRS_UP_TO, _SIDE_BY_SIDE = 40, 2
_MOST_TRIED = 3
_MOST_OBLONG = 6
_ON_A_LINE = 0.97
_MOST_DECIMALS = 7
_OFF_CENTRE, _FAR_FROM_ZERO = 4, 10  # in lengths of the map
_FINE_STEPS = 1000  # in its length
_STANDS_OUT = 1.15
_MOST_COARSER = 3
_LEAP = 0.25  # of its length


@dataclass(frozen=True)
class _Axis:
    """A column that could be one side of a map."""

    values: Floats  # those that are known, in the order of the rows
    distinct: int

    @cached_property
    def length(self) -> float:
        return float(np.ptp(np.quantile(self.values, [0.05, 0.95])))

    @cached_property
    def decimals(self) -> int:
        scaled = np.multiply.outer(10.0 ** np.arange(_MOST_DECIMALS), self.values[:200])
        # Single precision blurs the last digit.
        is_whole = np.abs(scaled - scaled.round()) <= np.minimum(1e-6 + 1e-7 * np.abs(scaled), 0.1)
        return int(np.argmax([*(is_whole.mean(axis=1) > 0.9), True]))

    @cached_property
    def offset(self) -> float:
        """How many of its lengths it lies from zero."""
        return abs(float(np.median(self.values))) / self.length

    @cached_property
    def never_leaps(self) -> bool:
        """From one row to the next."""
        return bool(np.abs(np.diff(self.values)).max() < _LEAP * self.length)

    @cached_property
    def is_written_as_a_coordinate(self) -> bool:
        """As 38.6319 is in one city: many digits, of which the first never change."""
        return bool(self.offset >= _FAR_FROM_ZERO and self.length * 10**self.decimals >= _FINE_STEPS)


def find_coordinates(study: Study) -> Pair | None:
    if len(study.table) < FEWEST_POINTS or len(names := _numbers(study)) < 2:
        return None
    survey = Survey(study)
    axes = {name: axis for name in names if (axis := _axis(survey.column(name)))}
    pairs = [
        pair for pair in _pairs(list(axes)) if _could_be_a_map(axes[pair[0]], axes[pair[1]], len(study.table))
    ]
    for pair in _named(axes):
        if ErrorMap(survey, pair).has_enough_points:
            return pair
    if not pairs or not np.ptp(survey.target):
        return None
    looks = _QuickLooks(survey, list(axes))
    written = {pair for pair in pairs if all(axes[name].is_written_as_a_coordinate for name in pair)}
    pairs.sort(key=lambda pair: (pair not in written, -looks.likeness(pair)))
    for pair in [pair for pair in pairs[: 3 * _MOST_TRIED] if not looks.is_a_line(pair)][:_MOST_TRIED]:
        found = ErrorMap(survey, pair)
        if not found.has_enough_points:
            continue
        if pair in written and found.share_a_label() and found.are_neighbours_alike:
            return pair
        is_off_centre = any(axes[name].offset >= _OFF_CENTRE for name in pair)
        if looks.stands_out(pair) and found.is_rough() and (is_off_centre or not found.has_edges_only()):
            return pair
    return None


def are_named_degrees(pair: Pair, points: Floats) -> bool:
    return _fit_the_globe(points) and all(
        any(name_words(name) & kind for name in pair) for kind in (_NORTH, _EAST)
    )


def could_be_degrees(points: Floats) -> bool:
    """A plot's own x and y start at zero, or lie around it."""
    known = points[is_located(points)]
    lowest, length = np.abs(known).min(axis=0), np.ptp(known, axis=0)
    return _fit_the_globe(points) and bool((lowest > length).any() or known.min() < -90)


def _fit_the_globe(points: Floats) -> bool:
    latitude, longitude = np.sort(np.nanmax(np.abs(points), axis=0))
    return bool(latitude <= 90 and longitude <= 360)


class _QuickLooks:
    """Cheap enough to take at every pair."""

    def __init__(self, survey: Survey, names: list[str]) -> None:
        self._errors = survey.errors(set())
        self._values = {name: survey.filled(name) for name in names}
        self._strips: dict[str, Ints] = {name: spatial.strips(self._values[name]) for name in names}

    def likeness(self, pair: Pair) -> float:
        return spatial.likeness_in_cells(self._strips[pair[0]], self._strips[pair[1]], self._errors)

    def is_a_line(self, pair: Pair) -> bool:
        return bool(abs(np.corrcoef(self._strips[pair[0]], self._strips[pair[1]])[0, 1]) >= _ON_A_LINE)

    def stands_out(self, pair: Pair) -> bool:
        """Rows of one thing, or of one stretch of time, are neighbours in any two of their measurements."""
        if (likeness := self.likeness(pair)) < ALIKE:
            return False
        return not any(
            _STANDS_OUT * self.likeness((kept, other)) > likeness and not self.is_a_line((replaced, other))
            for kept, replaced in (pair, pair[::-1])
            for other in self._strips
            if other not in pair
        )


def _numbers(study: Study) -> list[str]:
    """Coordinates that the model does not read still tell which rows are neighbours."""
    barred = {study.settings.time, *id_columns(study)}
    return [name for name in study.descriptive if study.table.types[name] == "number" and name not in barred]


def _axis(values: Floats) -> _Axis | None:
    known = values[~np.isnan(values)]
    counts = np.unique(known, return_counts=True)[1]
    is_spread = len(counts) >= _FEWEST_VALUES and counts.max() <= _COMMONEST * len(known)
    return _Axis(known, len(counts)) if is_spread and len(known) >= len(values) / 2 else None


def _pairs(names: list[str]) -> list[Pair]:
    """In a wide table, only columns that stand side by side."""
    if len(names) <= _ALL_PAIRS_UP_TO:
        return list(combinations(names, 2))
    return [pair for gap in range(1, _SIDE_BY_SIDE + 1) for pair in zip(names, names[gap:], strict=False)]


def _could_be_a_map(one: _Axis, other: _Axis, rows: int) -> bool:
    is_calendar = one.decimals == other.decimals == 0 and one.distinct * other.distinct <= 2 * rows
    is_series = one.never_leaps and other.never_leaps
    return _share_a_unit(one, other) and not is_calendar and not is_series


def _share_a_unit(one: _Axis, other: _Axis) -> bool:
    """They are about as long, and as finely divided."""
    short, long = sorted([one.length, other.length])
    coarse, fine = sorted([one, other], key=lambda axis: axis.distinct)
    return (
        long <= _MOST_OBLONG * short
        and abs(one.decimals - other.decimals) <= 1
        and fine.distinct <= _MOST_COARSER * coarse.distinct * max(1, fine.length / coarse.length)
    )


def _named(axes: dict[str, _Axis]) -> list[Pair]:
    """Pairs whose names differ only in such words as latitude and longitude."""
    return [
        (one, other)
        for first, second in _NAMES
        for one in axes
        if name_words(one) & first
        for other in axes
        if name_words(other) & second and name_words(one) - first == name_words(other) - second
    ]
