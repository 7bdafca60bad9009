"""The table's rows, in the kind of frame or array that a user's model was fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe, is_pyarrow_table

from heldout._arrays import Ints
from heldout.models.adapter import Needs
from heldout.models.model import Donors
from heldout.tables.table import Table


@dataclass(frozen=True)
class Feed:
    data: Any  # every row of the table
    columns: tuple[str, ...]  # the table's name for each of its columns
    guessed: tuple[str, ...] = ()  # those whose levels may not be numbered as the model learned them

    def take(self, rows: Ints, donors: Donors) -> Any:
        """A copy, which the model is free to change."""
        swaps = {at: donors[name] for at, name in enumerate(self.columns) if name in donors}
        if isinstance(self.data, np.ndarray):
            array = self.data[rows]
            for at, given in swaps.items():
                array[:, at] = self.data[given, at]
            return array
        if is_pandas_dataframe(self.data):
            return _take_pandas(self.data, rows, swaps)
        frame = nw.from_native(self.data, eager_only=True)
        # Older Narwhals takes rows by an array from a PyArrow frame, but not from one of its columns.
        swapped = (frame[:, [at]][given][:, 0] for at, given in swaps.items())
        return frame[rows].with_columns(swapped).to_native()


def build_feed(table: Table, labels: Mapping[str, str], needs: Needs) -> Feed:
    """`labels` gives, in the model's order, each of the table's columns and the model's name for it."""
    columns, native = tuple(labels), table.native
    if native and not all(name in native.labels for name in columns):
        native = None
    own = [native.labels[name] for name in columns] if native else []
    if native and isinstance(native.data, np.ndarray):
        if needs.names is None:
            return Feed(
                native.data if own == list(range(native.data.shape[1])) else native.data[:, own], columns
            )
        native = None
    # Libraries do not record labels that are not strings, so such a frame looks to them like an array.
    if needs.count is not None and all(isinstance(label, str) for label in own):
        return Feed(_to_array(_plain(table, columns)), columns)

    if native and _is_readable(native.data, needs):
        frame = nw.from_native(native.data, eager_only=True)
        frame = frame[:, [frame.columns.index(label) for label in own]]
    else:
        plain, own = _plain(table, columns), list(columns)
        frame = nw.from_native(_to_pandas(plain) if find_spec("pandas") else plain, eager_only=True)
    if needs.names is not None:
        pairs = zip(own, labels.values(), strict=True)
        frame = frame.rename({old: new for old, new in pairs if not _is_same(old, new, needs)})
    return Feed(_with_categories(frame, needs), columns, _guessed(frame, columns, needs))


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
    strings = [label for label in recast if frame.schema[label] == nw.String]
    if isinstance(data, pl.DataFrame):  # the newest XGBoost refuses a Categorical
        return data.cast({label: pl.Enum(data[label].drop_nulls().unique().sort()) for label in strings})
    return frame.with_columns(frame[label].cast(nw.Categorical) for label in strings).to_native()


def _take_pandas(data: Any, rows: Ints, swaps: Mapping[int, Ints]) -> Any:
    frame = data.take(rows).reset_index(drop=True)
    for at, given in swaps.items():
        frame.isetitem(at, data.iloc[:, at].take(given).reset_index(drop=True))
    # Rows may repeat, and repeated labels break joins. So only an index that means something is kept.
    if data.index.name is not None or data.index.dtype.kind != "i":
        frame.index = data.index.take(rows)
    return frame


def _plain(table: Table, columns: Sequence[str]) -> pl.DataFrame:
    """Some columns as an ordinary file reader would give them: codes as numbers, true and false as such."""
    return pl.DataFrame({name: _restored(table.as_given(name)) for name in columns})


def _restored(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    levels = column.drop_nulls().unique()
    if levels.str.to_lowercase().is_in(["true", "false"]).all():
        return column.str.to_lowercase() == "true"
    if levels.str.contains(r"^-?(0|[1-9][0-9]{0,17})$").all():
        return column.cast(pl.Int64)
    if levels.str.contains(r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$").all():
        return column.cast(pl.Float64)
    return column


def _values(column: pl.Series) -> Any:
    """With NaN for missing, which is what imputers look for."""
    values = column.to_numpy()
    if values.dtype == object:
        values[column.alias("").is_null().to_numpy()] = np.nan
    return values


def _to_pandas(frame: pl.DataFrame) -> Any:
    """Polars' own conversion needs PyArrow."""
    import pandas as pd

    return pd.DataFrame({column.name: _values(column) for column in frame}, copy=False)


def _to_array(frame: pl.DataFrame) -> Any:
    if all(kind.is_numeric() or kind == pl.Boolean for kind in frame.dtypes):
        return frame.cast(pl.Float64).to_numpy(order="c")
    return np.column_stack([_values(column).astype(object) for column in frame])
