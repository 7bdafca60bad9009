"""Read the user's data, find the columns that the settings name, and keep the usable rows."""

from collections import Counter
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from heldout._arrays import Bools
from heldout.jobs.arrays import with_array
from heldout.jobs.given import Given
from heldout.measure.task import Measuring
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import MIDDLE, Settings
from heldout.schema.splitting import ROW_ORDER, Splitting
from heldout.split.plan import split_kind
from heldout.tables import Table, read_table, stack
from heldout.tables.table import numbered
from heldout.tables.unused import unused_reading

S = TypeVar("S", bound=Splitting)
A = TypeVar("A", bound=Settings)

_ONE_COLUMN = ("target", "weight", "prediction", "baseline", "time", "origin", "lower", "upper")
_MANY_COLUMNS = ("same", "series", "drop", "inputs", "location")
_COLUMN_KEYS = ("close", "expect")


def load(data: Any, given: Given, settings: A) -> tuple[Table, A, int]:
    """One table of all rows, the settings for it, and how many of its rows came from `data`."""
    table = read_table(data, settings, target=settings.target, time=settings.time)
    if settings.target is None and isinstance(data, tuple):
        settings = settings.model_copy(update={"target": table.frame.columns[-1]})
    need_target(table, settings)
    from_data = len(table)
    if given.test is not None:
        table = stack(table, given.test)
    for name, values in given.arrays.items():
        source, first = (data, 0) if given.test is None else (given.test, from_data)
        table = with_array(table, name, values, source, first)
    table = with_row_order(table, settings).noting(*unused_reading(settings, table.used))
    return table, with_columns_of(table, settings), from_data


def with_row_order(table: Table, settings: Splitting) -> Table:
    """With a column that numbers the rows, if their order is said to be the time."""
    if settings.time != ROW_ORDER or ROW_ORDER in table.types:
        return table
    numbers = pl.Series(ROW_ORDER, np.arange(1, len(table) + 1))
    return replace(table, frame=table.frame.with_columns(numbers), types={**table.types, ROW_ORDER: "number"})


def with_middles(table: Table, settings: A) -> tuple[Table, A]:
    """Where ranges come with no prediction and no model, the middle of each is scored."""
    if not (settings.lower and settings.upper) or settings.prediction or settings.model:
        return table, settings
    for setting, name in (("lower", settings.lower), ("upper", settings.upper)):
        table.need_numbers(name, setting)
    middles = pl.Series(
        MIDDLE, table.numbers(settings.lower) / 2 + table.numbers(settings.upper) / 2, nan_to_null=True
    )
    table = replace(table, frame=table.frame.with_columns(middles), types={**table.types, MIDDLE: "number"})
    return table, settings.model_copy(update={"prediction": MIDDLE})


def need_target(table: Table, settings: Settings) -> None:
    if settings.target is None:
        columns = words.listing(list(table.types), 12)
        raise HeldoutError(f"Say which column to predict with `target`. The columns are {columns}.")


def with_columns_of(table: Table, settings: S) -> S:
    """The settings, with each column named exactly as the table names it."""
    found: dict[str, Any] = {}
    for setting, value in settings:
        if setting in _ONE_COLUMN and value is not None:
            found[setting] = table.find(value, setting)
        elif setting in _MANY_COLUMNS:
            found[setting] = tuple(dict.fromkeys(table.find(name, setting) for name in value))
        elif setting in _COLUMN_KEYS:
            found[setting] = {table.find(name, setting): item for name, item in value.items()}
        elif setting == "probability":
            found[setting] = {label: table.find(name, setting) for label, name in value.items()}
    if settings.split_column:
        found["split"] = f"{split_kind(settings)}:{table.find(settings.split_column, 'split')}"
    if "time" in found and table.types[found["time"]] not in {"number", "time"}:
        raise HeldoutError(
            f"The time column '{found['time']}' holds neither numbers nor dates: it starts with "
            f"{table.first_value(found['time'])}. If these are dates, give their `date_format`."
        )
    if len(found["location"]) == 1:
        raise HeldoutError(f"`location` names '{found['location'][0]}' twice. Name two columns.")
    for name in found["location"]:
        if table.column(name).count():  # The first rows of partitions may have none.
            table.need_numbers(name, "location")
    return settings.model_copy(update=found)


def check_columns(table: Table, settings: Settings, task: Measuring) -> None:
    """The target, and the columns that stand beside it."""
    checks = dict.fromkeys(("target", "baseline"), task.check)
    for setting, check in (checks | dict.fromkeys(("weight", "lower", "upper"), check_numbers)).items():
        if name := getattr(settings, setting):
            check(table, setting, name)
            check_is_not_target(settings, setting, name)
    for name in settings.location:
        check_is_not_target(settings, "location", name)
    for name in settings.series:
        check_is_not_target(settings, "series", name)
    check_weights(table, settings)


def check_numbers(table: Table, setting: str, name: str) -> None:
    table.need_numbers(name, setting)


def check_weights(table: Table, settings: Settings) -> None:
    if settings.weight and len(negative := np.flatnonzero(table.numbers(settings.weight) < 0)):
        raise HeldoutError(
            f"The weight '{settings.weight}' is negative at {table.places.describe(int(negative[0]))}. "
            "Weights must be 0 or more."
        )


def check_is_not_target(settings: Settings, setting: str, name: str) -> None:
    if setting != "target" and name == settings.target:
        raise HeldoutError(
            f"'{name}' is both the {setting} column and the target. They must be different columns."
        )


class RowFilter:
    """Collects the rows to drop, and counts them by reason."""

    def __init__(self, table: Table) -> None:
        self._table, self.dropped = table, Counter[str]()
        self.kept: Bools = np.ones(len(table), dtype=np.bool_)

    def drop(self, rows: Bools, why: str) -> None:
        if dropped := int((rows & self.kept).sum()):
            self.dropped[why] += dropped
            self.kept &= ~rows

    def drop_without(self, column: str | None) -> None:
        if column and self._table.column(column).null_count():
            self.drop(self._table.column(column).is_null().to_numpy(), f"no {column}")

    def drop_incomplete(self, columns: list[str]) -> None:
        incomplete = numbered(self._table.frame, columns).select(pl.any_horizontal(pl.all().is_null()))
        self.drop(incomplete.to_series().to_numpy(), "a missing value, as `drop_missing` asks")

    def table(self) -> Table:
        if not self.kept.any():
            raise HeldoutError(f"No rows are left after dropping those with {list(self.dropped)[-1]}.")
        table = self._table if self.kept.all() else self._table.take(np.flatnonzero(self.kept))
        return table.noting(*dropped_notes(self.dropped))


def dropped_notes(dropped: Counter[str]) -> list[str]:
    return [f"Dropped {words.count(rows, 'row')} with {why}." for why, rows in dropped.items()]
