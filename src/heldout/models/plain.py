"""The table's columns for a user's model, where there is no frame of the user's own to take them from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from heldout.tables.table import NO_ORIGIN, Table, fold_name


def plain_frame(table: Table, columns: Sequence[str], *, keeps_strings: bool = False) -> pl.DataFrame:
    """Some columns as an ordinary file reader would give them: codes as numbers, true and false as such."""
    return pl.DataFrame(
        {
            name: _restored(table.as_given(name), keeps_strings and _stores_strings(table, name))
            for name in columns
        }
    )


def _stores_strings(table: Table, name: str) -> bool:
    """Digits are a category unasked only if the source stores them as strings, as Parquet can."""
    origin = table.origin or NO_ORIGIN
    is_asked = fold_name(name) in map(fold_name, origin.reading.categorical)
    return table.types[name] == "category" and name in origin.written.columns and not is_asked


def _restored(column: pl.Series, stores_strings: bool) -> pl.Series:
    if column.dtype != pl.String:
        return column
    levels = column.drop_nulls().unique()
    if levels.str.to_lowercase().is_in(["true", "false"]).all():
        return column.str.to_lowercase() == "true"
    if stores_strings:
        return column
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


def to_pandas(frame: pl.DataFrame) -> Any:
    """Polars' own conversion needs PyArrow."""
    import pandas as pd

    return pd.DataFrame({column.name: _values(column) for column in frame}, copy=False)


def to_array(frame: pl.DataFrame) -> Any:
    if all(kind.is_numeric() or kind == pl.Boolean for kind in frame.dtypes):
        return frame.cast(pl.Float64).to_numpy(order="c")
    return np.column_stack([_values(column).astype(object) for column in frame])
