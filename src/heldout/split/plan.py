"""From the settings to a split."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from heldout._arrays import Ints
from heldout.schema.data import SplitKind
from heldout.schema.exceptions import HeldoutError
from heldout.schema.options import is_object
from heldout.schema.privacy import revealed
from heldout.schema.splitting import Splitting
from heldout.split import folds
from heldout.split.areas import area_groups, is_located, plain_sizes, points_of
from heldout.split.folds import Fold
from heldout.split.times import first_test_time, gap_before
from heldout.tables.table import Table


@dataclass(frozen=True)
class Split:
    kind: SplitKind
    folds: tuple[Fold, ...]  # no row is tested twice in these
    numbers: tuple[int, ...] = ()  # of `folds`, where they are the user's
    # By number, the user's folds as they were given, where they test rows that an earlier one has.
    retests: Mapping[int, Fold] = field(default_factory=dict)

    @property
    def numbered(self) -> dict[int, Fold]:
        return dict(zip(self.numbers or range(len(self.folds)), self.folds, strict=True))

    @cached_property
    def test(self) -> Ints:
        """Every fold's test rows, fold after fold."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def train(self) -> Ints:
        """The last fold's training rows. With several folds these overlap `test`."""
        return self.folds[-1].train


def split_kind(settings: Splitting) -> SplitKind:
    if settings.split_column:
        return "folds" if str(settings.split).startswith("folds:") else "column"
    if is_object(settings.split):
        return "splitter"
    if settings.split == "time" or (settings.split is None and settings.time):
        return "time"
    if settings.split == "group" or (settings.split is None and settings.twin_columns):
        return "group"
    if settings.split == "space" or (settings.split is None and settings.location):
        return "space"
    return "random"


def plan_split(
    table: Table,
    settings: Splitting,
    groups: Ints | None,
    fold_count: int | None = None,
    strata: Ints | None = None,
) -> Split:
    kind, size, seed = split_kind(settings), settings.test_size, settings.seed
    if kind in {"folds", "splitter"}:
        raise HeldoutError(
            f"`split` cannot be {settings.split} here. Choose random, time, group, space or column:NAME."
        )
    if size >= len(table):
        raise HeldoutError(f"`test_size` is {size:g} rows, and the table has {len(table):,}. Lower it.")
    if settings.split_column:
        made = [sides_by_column(table, settings.split_column)]
        if not len(made[0].test):
            raise HeldoutError(
                f"The split column '{settings.split_column}' leaves no test rows. Mark some as test."
            )
    elif kind == "time":
        made = _by_time(table, settings, fold_count)
    elif kind == "space":
        made = _by_area(table, settings, groups, fold_count)
    elif kind == "group" and groups is not None:
        made = (
            folds.group_folds(groups, fold_count, seed)
            if fold_count
            else [folds.group_fold(groups, size, seed)]
        )
    elif fold_count:
        made = folds.random_folds(len(table), fold_count, seed, strata)
    else:
        made = [folds.random_fold(len(table), size, seed, strata)]
    if not all(len(fold.train) for fold in made) and kind != "column":
        raise HeldoutError("The split leaves no training rows. Lower `test_size` or `gap`.")
    return Split(kind, tuple(made))


def _by_area(table: Table, settings: Splitting, twins: Ints | None, fold_count: int | None) -> list[Fold]:
    points = points_of(table, settings.location)
    size = settings.area or plain_sizes(points)[0]
    areas, needed = area_groups(points, size, twins), fold_count or 2
    if (found := len(np.unique(areas[is_located(points)]))) < needed:
        joined = "" if twins is None else ", once those that share a thing are joined"
        raise HeldoutError(
            f"This split needs at least {needed} areas, and with an `area` of {size:g} the rows lie in "
            f"{found}{joined}. Choose a smaller `area`, or another `split`."
        )
    if fold_count:
        return folds.group_folds(areas, fold_count, settings.seed)
    return [folds.group_fold(areas, settings.test_size, settings.seed)]


def _by_time(table: Table, settings: Splitting, fold_count: int | None) -> list[Fold]:
    assert settings.time is not None
    times = table.numbers(settings.time)
    gap = partial(gap_before, table=table, settings=settings)
    if fold_count:
        if settings.test_from:
            raise HeldoutError("Give `test_from` or `folds`, not both: folds choose their own cuts in time.")
        return folds.time_folds(times, fold_count, gap)
    if settings.test_from is None:
        start = folds.time_cut(times, settings.test_size)
    else:
        start = first_test_time(table, settings)
    if not times.min() < start <= times.max():
        first, last = (table.value(settings.time, int(row)) for row in (times.argmin(), times.argmax()))
        raise HeldoutError(
            f"`test_from` {settings.test_from} leaves no {'test' if start > times.max() else 'training'} rows: "
            f"'{settings.time}' runs from {revealed(f'{first} to {last}')}. Choose a value in between."
        )
    return [folds.time_fold(times, settings.test_size, start, gap(start))]


def sides_by_column(table: Table, name: str) -> Fold:
    side = table.column(name).cast(str).str.strip_chars().str.to_lowercase().fill_null("")
    train, test = (side == "train").to_numpy(), (side == "test").to_numpy()
    if len(stray := np.flatnonzero(~train & ~test)):
        row = int(stray[0])
        found = revealed(f"'{side[row]}'")
        raise HeldoutError(
            f"The split column '{name}' must hold only train and test, but {table.places.describe(row)} has "
            f"{found}. Relabel or remove such rows."
        )
    return Fold(np.flatnonzero(train), np.flatnonzero(test))
