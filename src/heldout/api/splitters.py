"""Honest splits as scikit-learn splitters."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import polars as pl
from sklearn.model_selection import BaseCrossValidator

from heldout._arrays import Floats, Ints
from heldout.jobs.loading import with_columns_of, with_row_order
from heldout.match import twin_groups
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings
from heldout.split.plan import plan_split
from heldout.split.unused import split_notes
from heldout.tables import Table, read_table
from heldout.tables.unused import unused_reading

_GROUPS = "groups"


class _Splitter(BaseCrossValidator):  # type: ignore[misc]
    __metadata_request__split: ClassVar = {"groups": True}
    folds: int

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.folds

    @abstractmethod
    def _in_audit(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """The audit's settings, with what this splitter tells of the rows."""

    def _folds(self, data: Any, **given: Any) -> Iterator[tuple[Ints, Ints]]:
        settings = Settings.parse({"folds": self.folds, **given})
        is_read = isinstance(data, Table)  # by an audit, whose report has the notes
        table = with_row_order(data if is_read else read_table(data, settings, time=settings.time), settings)
        settings = with_columns_of(table, settings)
        if settings.time and (unknown := table.column(settings.time).null_count()):
            raise HeldoutError(f"The time is missing in {unknown:,} of the rows. Drop them before splitting.")
        groups = twin_groups(table, settings.same, settings.close) if settings.twin_columns else None
        split = plan_split(table, settings, groups, self.folds)
        for note in (
            () if is_read else (*unused_reading(settings, table.used), *split_notes(table, settings, split))
        ):
            warnings.warn(note, stacklevel=3)
        return iter(split.folds)


def _one_for_each_row(groups: Any, data: Any, instead: str) -> Any:
    if groups is None:
        raise HeldoutError(f"Name {instead}, or pass one value for each row as `groups`.")
    if isinstance(groups, str) or not hasattr(groups, "__len__"):
        raise HeldoutError(f"`groups` is a single {type(groups).__name__}. Give one value for each row.")
    if data is not None:
        column = next(iter(data.values()), ()) if isinstance(data, Mapping) else data
        if (rows := column.shape[0] if hasattr(column, "shape") else len(column)) != len(groups):
            raise HeldoutError(
                f"`groups` has {len(groups):,} values and `X` has {rows:,} rows. They must match."
            )
    return groups


def _as_times(groups: Any, data: Any) -> dict[str, Any]:
    times = _one_for_each_row(groups, data, "the `time` column")
    # NumPy would drop the zone of a column of times.
    return {_GROUPS: times if isinstance(times, pl.Series) else np.asarray(times)}


def _codes(groups: Any) -> Floats:
    """Labels are not read as a table's cells are, where "null" is missing and "A" is "a". None and NaN are."""
    labels = np.asarray(groups, object).reshape(len(groups), -1)
    codes: dict[tuple[Any, ...], int] = {}
    return np.array(
        [np.nan if any(map(_is_missing, row)) else codes.setdefault(tuple(row), len(codes)) for row in labels]
    )


def _is_missing(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label


class TimeSplit(_Splitter):
    """Folds that each train on the past and test on the next period. Rows may be in any order.

    `time` names a column of `X`; without it, the times are the `groups` argument. A cut never falls among
    rows of one time value. `gap` is the time left out before each test period, such as "7d", or 2
    in the column's own unit. `date_format` is as in an audit.

    >>> from heldout import TimeSplit
    >>> [test.tolist() for _, test in TimeSplit("day", folds=2).split({"day": [3, 1, 2, 2]})]
    [[2, 3], [0]]
    """

    def __init__(
        self,
        time: str | None = None,
        *,
        folds: int = 5,
        gap: str | float | None = None,
        date_format: str | None = None,
    ) -> None:
        self.time, self.folds, self.gap, self.date_format = time, folds, gap, date_format

    def _in_audit(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        time = self.time or settings.get("time")
        if time is None:
            raise HeldoutError("A TimeSplit needs `time`, the column that orders the rows.")
        gap = settings.get("gap") if self.gap is None else self.gap
        told = {"date_format": self.date_format} if self.date_format else {}
        return {
            "time": time,
            **settings,
            **told,
            "gap": gap,
            "split": TimeSplit(time, folds=self.folds, gap=gap),
        }

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        data = _as_times(groups, X) if self.time is None else X
        time = _GROUPS if self.time is None else self.time
        return self._folds(data, time=time, gap=self.gap, date_format=self.date_format)


class GroupSplit(_Splitter):
    """Folds that keep twins together, as `same` and `close` define them on the columns of `X`.

    With neither, the things are the labels in `groups`, exactly as given. `seed` fixes which fold each one goes to.

    >>> from heldout import GroupSplit
    >>> cars = {"name": ["Ford Pinto", "Fiat 128", "ford  pinto", "VW Golf"]}
    >>> sorted(test.tolist() for _, test in GroupSplit("name", folds=3).split(cars))
    [[0, 2], [1], [3]]
    """

    def __init__(
        self,
        same: str | Sequence[str] = (),
        *,
        close: Mapping[str, str | float] | None = None,
        folds: int = 5,
        seed: int = 42,
    ) -> None:
        self.same, self.close, self.folds, self.seed = same, close, folds, seed

    def _in_audit(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in {"same": self.same, "close": self.close}.items() if value} | {
            **settings
        }

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        if not self.same and not self.close:
            codes = _codes(_one_for_each_row(groups, X, "columns in `same` or `close`"))
            return self._folds({_GROUPS: codes}, same=_GROUPS, seed=self.seed)
        return self._folds(X, same=self.same, close=self.close, seed=self.seed)


class SpaceSplit(_Splitter):
    """Folds that each test on square areas of the map in which they have no training rows.

    `location` names two columns of `X`: latitude and longitude, or x and y. Without it, the coordinates are
    the two columns of the `groups` argument. `area` is the side of a square, in their units. By default it is
    the widest of 1, 2, 5, 10 and so on that leaves enough squares. `seed` fixes which fold each one goes to.

    >>> from heldout import SpaceSplit
    >>> towns = {"lat": [48.1, 52.5, 48.4, 53.6], "lon": [11.6, 13.4, 11.7, 10.0]}
    >>> sorted(test.tolist() for _, test in SpaceSplit(["lat", "lon"], area=1, folds=3).split(towns))
    [[0, 2], [1], [3]]
    """

    def __init__(
        self, location: Sequence[str | int] = (), *, area: float | None = None, folds: int = 5, seed: int = 42
    ) -> None:
        self.location, self.area, self.folds, self.seed = location, area, folds, seed

    def _in_audit(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        location = self.location if len(self.location) else settings.get("location")
        if location is None:
            raise HeldoutError("A SpaceSplit needs `location`, the two columns that place a row.")
        area = settings.get("area") if self.area is None else self.area
        split = SpaceSplit(location, area=area, folds=self.folds, seed=self.seed)
        return {**settings, "location": location, "area": area, "split": split}

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        if len(self.location):
            return self._folds(X, location=self.location, area=self.area, seed=self.seed)
        if np.shape(groups)[1:] != (2,):
            raise HeldoutError(
                "Name the `location` columns, or pass two coordinates for each row as `groups`."
            )
        points = dict(
            zip("xy", np.asarray(_one_for_each_row(groups, X, "the `location` columns")).T, strict=True)
        )
        return self._folds(points, location=list(points), area=self.area, seed=self.seed)
