"""Frames and arrays that are already in memory."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe, is_pandas_index, is_pandas_series, is_pyarrow_table

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import Cells, as_text, column_names, counted, from_objects, matching
from heldout.tables.records import from_records
from heldout.tables.stored_times import allow_offsets
from heldout.tables.table import Native


def read_memory(source: Any, reading: Reading, target: str | None, time: str | None) -> Cells:
    if not isinstance(source, tuple):
        return _cells(source, reading, (target, time))
    if len(source) != 2:
        raise HeldoutError(f"A tuple must be (X, y), but this one has {len(source)} items.")
    inputs, y = source
    cells = _cells(inputs, reading, (time,))
    own_name = getattr(y, "name", None)
    if np.ndim(y) == 2:
        if np.shape(y)[1] != 1:
            raise HeldoutError(f"y has the shape {np.shape(y)}. Give one target value for each row.")
        y = _cells(y, Reading(), ()).frame.to_series()
        own_name = y.name if hasattr(source[1], "columns") else None
    name = (target or str("" if own_name is None else own_name)).strip() or "y"
    column = _column(name, y)
    if len(column) != cells.frame.height:
        raise HeldoutError(f"X has {cells.frame.height:,} rows but y has {len(column):,}. They must match.")
    if name in cells.frame.columns:
        raise HeldoutError(
            f"X already has a column '{name}', which is the name for y. Take the target out of X, "
            "or give y another name with `target`."
        )
    if is_pandas_dataframe(inputs) and is_pandas_series(y) and not inputs.index.equals(y.index):
        cells = cells.noting("X and y have different indexes; their rows were paired by position.")
    return replace(cells, frame=cells.frame.hstack([column]))


def _cells(data: Any, reading: Reading, wanted: tuple[str | None, ...]) -> Cells:
    data = data.collect() if isinstance(data, pl.LazyFrame) else data
    if isinstance(data, list):
        data = (
            from_records(data, "the list") if data and isinstance(data[0], dict) else np.array(data, object)
        )
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    is_array = isinstance(data, np.ndarray)
    if is_array and data.ndim == 1:
        data = data[:, None]
    labels, values = _labelled_columns(data)
    source = "the array" if is_array else "the frame"
    limits.check_columns(len(labels), source)
    if is_array and reading.names and len(reading.names) != len(labels):
        raise HeldoutError(
            f"`names` has {len(reading.names)} names, but the array has {len(labels)} columns."
        )
    names, notes = column_names((reading.names or [f"x{at}" for at in labels]) if is_array else labels)
    columns = [_column(name, column) for name, column in zip(names, values, strict=True)]
    if len({len(column) for column in columns}) > 1:
        lengths = sorted({len(column) for column in columns})
        raise HeldoutError(f"The columns have different lengths, from {lengths[0]} to {lengths[-1]}.")
    if is_pandas_dataframe(data):
        for level, label in enumerate(data.index.names):
            name = "index" if label is None else str(label).strip()
            if any(matching(asked, [name]) and not matching(asked, names) for asked in wanted):
                columns.append(_column(name, data.index.get_level_values(level).to_series()))
                notes.append(f"The index was read as the column '{name}'.")
    frame = pl.DataFrame(columns)
    native = None if isinstance(data, Mapping) else Native(data, dict(zip(names, labels, strict=True)))
    places = counted("row", frame.height, 0)
    return Cells(frame, places, source, tuple(notes), native=native, has_schema=not is_array)


def _labelled_columns(data: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(data, np.ndarray):
        if data.ndim != 2:
            raise HeldoutError(f"The array has the shape {data.shape}. Give one of rows by columns.")
        return list(range(data.shape[1])), list(data.T if np.ma.isMaskedArray(data) else np.asarray(data).T)
    if isinstance(data, Mapping):
        return list(data), list(data.values())
    if is_pandas_dataframe(data):
        if data.columns.has_duplicates:
            repeated = data.columns[data.columns.duplicated()][0]
            raise HeldoutError(f"The frame has more than one column '{repeated}'. Rename or drop one.")
        return list(data.columns), [column for _, column in data.items()]
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        hint = " Make a sparse matrix dense with .toarray()." if hasattr(data, "toarray") else ""
        raise HeldoutError(
            f"A value of type {type(data).__name__} is not a table. Give a path, a pandas, Polars or PyArrow frame, "
            f"a dict of columns, an array, or (X, y).{hint}"
        )
    if is_pyarrow_table(data):
        allow_offsets(data.schema.serialize().to_pybytes())
    return frame.columns, frame.to_polars().get_columns()


def _column(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if is_pandas_series(values):
        return _from_pandas(name, values)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype == "datetime64[M]":
        return pl.Series(name, values.astype(str))
    if is_pandas_index(values):
        return _from_pandas(name, values.to_series())
    if np.ma.isMaskedArray(values):
        return from_objects(name, values.tolist())
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "iufbMm":
        kind = values.dtype.kind
        floats = "float32" if values.dtype.itemsize == 4 else "float64"
        wide = {"f": floats, "M": "datetime64[us]", "m": "timedelta64[us]"}.get(kind, values.dtype.type)
        return pl.Series(name, np.array(values, dtype=wide))
    if hasattr(values, "to_pylist"):
        return from_objects(name, values.to_pylist())
    if isinstance(values, str) or not hasattr(values, "__len__"):
        raise HeldoutError(f"'{name}' is a single {type(values).__name__}. Give one value for each row.")
    return from_objects(name, list(values))


def _from_pandas(name: str, series: Any) -> pl.Series:
    """By way of NumPy, since Polars' own conversion needs pyarrow."""
    pandas = sys.modules["pandas"]
    if isinstance(series.dtype, pandas.CategoricalDtype):
        text = as_text(_from_pandas("", series.cat.categories.to_series()))
        codes = pl.Series(series.cat.codes.to_numpy()).replace(-1, None)
        return text.gather(codes).cast(pl.Categorical).alias(name)
    if isinstance(series.dtype, pandas.DatetimeTZDtype):
        return _zoned(series).alias(name)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return _column(name, series.to_numpy())
    if isinstance(series.dtype, pandas.PeriodDtype):
        return _periods(series).alias(name)
    missing = np.asarray(series.isna())
    if series.dtype.kind in "iufb" and hasattr(series.dtype, "numpy_dtype"):
        zero = series.dtype.numpy_dtype.type(0)
        filled = _column(name, series.to_numpy(series.dtype.numpy_dtype, na_value=zero))
        return filled.scatter(np.flatnonzero(missing), None)
    objects = series.to_numpy(object, copy=True)
    objects[missing] = None
    return from_objects(name, objects.tolist())


def _zoned(series: Any) -> pl.Series:
    """In its zone if that has a name, and else as text with each time's offset."""
    name = getattr(series.dt.tz, "key", None) or getattr(series.dt.tz, "zone", None)  # zoneinfo's, or pytz's
    utc = _column("", series.dt.tz_convert(None).to_numpy())
    if name or str(series.dt.tz) == "UTC":
        return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(name or "UTC")
    local = _column("", series.dt.tz_localize(None).to_numpy())
    minutes = (local - utc).dt.total_minutes()
    offsets = {
        each: f"{'-' if each < 0 else '+'}{abs(each) // 60:02}:{abs(each) % 60:02}"
        for each in minutes.drop_nulls().unique()
    }
    return local.cast(pl.String) + minutes.replace_strict(offsets, default=None, return_dtype=pl.String)


def _periods(series: Any) -> pl.Series:
    """As text that tells their length, unless that is a day or less."""
    frequency = re.match(r"period\[\d*([WMQY])\b", str(series.dtype))
    if frequency is None:
        return _column("", series.dt.to_timestamp().to_numpy())
    codes, periods = series.factorize()
    texts = [
        f"{each.start_time.date()}/{each.end_time.date()}" if frequency[1] == "Y" else str(each)
        for each in periods
    ]
    return pl.Series(texts, dtype=pl.String).gather(pl.Series(codes).replace(-1, None))
