"""The table's rows, in the kind of frame or array that a user's model was fitted on."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from decimal import Decimal
from importlib.util import find_spec
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe, is_pyarrow_table

from heldout._arrays import Ints
from heldout.models.adapter import Needs
from heldout.models.levels import Levels
from heldout.models.matching import Matched, match_levels, spelling
from heldout.models.model import Donors
from heldout.models.plain import plain_frame, to_array, to_pandas
from heldout.schema.exceptions import HeldoutError
from heldout.tables.table import Table

_MANY_ROWS = 100_000


@dataclass(frozen=True)
class Feed:
    data: Any  # every row of the table
    columns: tuple[str, ...]  # the table's name for each of its columns
    guessed: tuple[str, ...] = ()  # those whose levels may not be numbered as the model learned them
    # These two concern only a model that is used as it stands. A refit learns from what it is given.
    faults: tuple[str, ...] = ()  # why it would be misread
    notes: tuple[str, ...] = ()
    keeps_labels: bool = False  # even an index that seems only to count the rows

    def take(self, rows: Ints, donors: Donors) -> Any:
        """A copy, which the model is free to change."""
        swaps = {at: donors[name] for at, name in enumerate(self.columns) if name in donors}
        if isinstance(self.data, np.ndarray):
            array = self.data[rows]
            for at, given in swaps.items():
                array[:, at] = self.data[given, at]
            return array
        if is_pandas_dataframe(self.data):
            return _take_pandas(self.data, rows, swaps, self.keeps_labels)
        frame = nw.from_native(self.data, eager_only=True)
        # Older Narwhals takes rows by an array from a PyArrow frame, but not from one of its columns.
        swapped = (frame[:, [at]][given][:, 0] for at, given in swaps.items())
        return frame[rows].with_columns(swapped).to_native()

    @property
    def unusual_numbers(self) -> list[str]:
        """The columns of decimals or durations."""
        if isinstance(self.data, np.ndarray):
            return []
        frame = nw.from_native(self.data, eager_only=True)
        return [
            name
            for name, column in zip(self.columns, frame.iter_columns(), strict=True)
            if column.dtype in (nw.Decimal, nw.Duration) or isinstance(column[0], Decimal)
        ]

    def with_column(self, at: int, column: Matched, *, as_category: bool = False) -> "Feed":
        values = column.values
        if isinstance(self.data, np.ndarray):
            is_text = any(isinstance(value, str) for value in column.distinct)
            data = self.data.astype(object if is_text else self.data.dtype)
            data[:, at] = values
        elif is_pandas_dataframe(self.data):
            data = self.data.copy(deep=False)
            data.isetitem(at, column.to_pandas(as_category).set_axis(data.index))
        else:
            data = _with_values(nw.from_native(self.data, eager_only=True), at, column.to_list()).to_native()
        return replace(self, data=data)


def build_feed(table: Table, labels: Mapping[str, str], needs: Needs, levels: Mapping[int, Levels]) -> Feed:
    """`labels` gives, in the model's order, each of the table's columns and the model's name for it."""
    if any(known.as_category and not known.are_strings for known in levels.values()):
        needs = replace(needs, pandas=True)
    feed, is_own = _selected(table, labels, needs, levels)
    if not needs.runs_own_code:
        numbers = [
            name
            for at, (name, label) in enumerate(labels.items())
            if at not in levels and label not in needs.ignored
        ]
        feed = replace(feed, faults=_unknown_units(table, numbers))
    for at, known in levels.items():
        if not known.is_hashed and not (is_own and _is_as_trained(feed.data, at, known)):
            feed = with_levels(feed, table, at, known)
    if isinstance(feed.data, np.ndarray):
        return feed
    frame = nw.from_native(feed.data, eager_only=True)
    return replace(feed, data=_with_categories(frame, needs), guessed=_guessed(frame, feed.columns, needs))


def with_levels(feed: Feed, table: Table, at: int, known: Levels) -> Feed:
    name = feed.columns[at]
    column = match_levels(table, name, known)
    feed = feed.with_column(at, column, as_category=known.as_category)
    return replace(feed, faults=(*feed.faults, *column.faults), notes=(*feed.notes, *column.notes))


def _is_as_trained(data: Any, at: int, known: Levels) -> bool:
    """Whether a column of the user's own is best left alone."""
    if isinstance(data, np.ndarray):
        return True
    column = nw.from_native(data, eager_only=True)[:, [at]][:, 0]
    if known.as_category and column.dtype not in (nw.Categorical, nw.Enum):
        return False
    values = set(column.drop_nulls().unique().to_list())
    is_respelt = not set(map(spelling, values)).isdisjoint(map(spelling, known.values))
    return not (values.isdisjoint(known.values) and is_respelt)


def _selected(
    table: Table, labels: Mapping[str, str], needs: Needs, levels: Mapping[int, Levels]
) -> tuple[Feed, bool]:
    """The model's columns under its names, and whether they are those of the user's own frame or array."""
    columns, native = tuple(labels), table.native
    if native and not all(name in native.labels for name in columns):
        native = None
    own = [native.labels[name] for name in columns] if native else []
    if native and isinstance(native.data, np.ndarray):
        if needs.names is None:
            is_whole = own == list(range(native.data.shape[1]))
            return Feed(native.data if is_whole else native.data[:, own], columns), True
        native = None
    # Libraries do not record labels that are not strings, so such a frame looks to them like an array.
    if needs.count is not None and all(isinstance(label, str) for label in own):
        return Feed(to_array(plain_frame(table, columns)), columns), False

    if is_own := bool(native and _is_readable(native.data, needs)):
        assert native
        frame = nw.from_native(native.data, eager_only=True)
        frame = frame[:, [frame.columns.index(label) for label in own]]
        if not needs.runs_own_code:
            frame = _with_floats(frame, table, {at: n for at, n in enumerate(columns) if at not in levels})
    else:
        plain, own = plain_frame(table, columns, keeps_strings=needs.runs_own_code), list(columns)
        has_pandas = find_spec("pandas") is not None
        if needs.pandas and not has_pandas and pl.String in plain.dtypes:
            raise HeldoutError("The model reads categories only from a pandas frame. Run: pip install pandas")
        frame = nw.from_native(to_pandas(plain) if has_pandas else plain, eager_only=True)
    if needs.names is not None:
        pairs = zip(own, labels.values(), strict=True)
        frame = frame.rename({old: new for old, new in pairs if not _is_same(old, new, needs)})
    return Feed(frame.to_native(), columns), is_own


def _with_floats(frame: "nw.DataFrame[Any]", table: Table, columns: Mapping[int, str]) -> "nw.DataFrame[Any]":
    """The libraries read neither decimals nor durations."""
    kinds = frame.schema.dtypes()
    for at, name in columns.items():
        if table.types[name] == "number" and kinds[at] in (nw.Decimal, nw.Duration, nw.Object, nw.Unknown):
            frame = _with_values(frame, at, table.numbers(name))
    return frame


def _with_values(frame: "nw.DataFrame[Any]", at: int, values: Any) -> "nw.DataFrame[Any]":
    column = nw.from_dict({"values": values}, backend=frame.implementation)["values"]
    return frame.with_columns(column.alias(frame.columns[at]))


def _unknown_units(table: Table, columns: Sequence[str]) -> tuple[str, ...]:
    """A refit learns durations in seconds. What numbers the user made of them, a fitted model does not say."""
    if not table.native or isinstance(table.native.data, np.ndarray):
        return ()
    kinds = nw.from_native(table.native.data, eager_only=True).schema
    return tuple(
        f"The column '{name}' holds durations, and the model does not say in which unit it learned them. "
        "Give them as numbers in that unit."
        for name in columns
        if name in table.native.labels and kinds[table.native.labels[name]] == nw.Duration
    )


def _is_readable(frame: Any, needs: Needs) -> bool:
    if needs.pandas:
        return is_pandas_dataframe(frame)
    return needs.reads_arrow or not is_pyarrow_table(frame)


def _guessed(frame: "nw.DataFrame[Any]", columns: Sequence[str], needs: Needs) -> tuple[str, ...]:
    """Only a categorical type that the user chose tells how the levels were numbered."""
    kinds = frame.schema.dtypes()
    coded = sorted(needs.categorical) if needs.by_code else ()
    return tuple(columns[at] for at in coded if kinds[at] not in (nw.Categorical, nw.Enum))


def _is_same(label: Any, trained: str, needs: Needs) -> bool:
    return trained == (str(label).replace(" ", "_") if needs.underscores else str(label))


def _with_categories(frame: "nw.DataFrame[Any]", needs: Needs) -> Any:
    data = frame.to_native()
    if not needs.categories:
        return data
    recast = [
        label
        for at, (label, kind) in enumerate(frame.schema.items())
        if kind in (nw.String, nw.Object) or (at in needs.categorical and kind.is_numeric())
    ]
    if is_pandas_dataframe(data):
        return data.astype(dict.fromkeys(recast, "category"))
    if isinstance(data, pl.DataFrame):  # XGBoost 3.4 refuses a Categorical
        return pl.DataFrame({column.name: _as_enum(column.alias("")) for column in data})
    strings = [label for label in recast if frame.schema[label] == nw.String]
    return frame.with_columns(frame[label].cast(nw.Categorical) for label in strings).to_native()


def _as_enum(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical):
        return column
    strings = column.cast(pl.String)
    return strings.cast(pl.Enum(strings.drop_nulls().unique().sort()))


def _take_pandas(data: Any, rows: Ints, swaps: Mapping[int, Ints], keeps_labels: bool) -> Any:
    frame = (
        _in_one_block(data, rows)
        if _is_long_and_plain(data, rows)
        else data.take(rows).reset_index(drop=True)
    )
    for at, given in swaps.items():
        frame.isetitem(at, data.iloc[:, at].take(given).reset_index(drop=True))
    # Rows may repeat, and repeated labels break joins. So only an index that means something is kept.
    if keeps_labels or data.index.name is not None or data.index.dtype.kind != "i":
        frame.index = data.index.take(rows)
    return frame


def _is_long_and_plain(data: Any, rows: Ints) -> bool:
    import pandas as pd

    is_long = len(rows) >= _MANY_ROWS and type(data) is pd.DataFrame and not data.attrs
    return is_long and all(kind == np.float64 for kind in data.dtypes)


def _in_one_block(data: Any, rows: Ints) -> Any:
    """scikit-learn then needs no copy to make an array of it."""
    block = np.empty((data.shape[1], len(rows)))

    def fill(out: Any, column: Any) -> None:
        out[:] = column[rows]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, block, [column.to_numpy() for _, column in data.items()]))
    return type(data)(block.T, columns=data.columns, copy=False)
