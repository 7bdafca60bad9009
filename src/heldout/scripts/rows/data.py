"""A snapshot's data, whichever library holds it."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heldout._arrays import Floats
from heldout.scripts.rows.column import Column


def is_pandas(data: Any) -> bool:
    return hasattr(data, "iloc")


def is_sparse(data: Any) -> bool:
    return hasattr(data, "tocsr")


def take_rows(data: Any, rows: Any) -> Any:
    """The rows at these positions, or under this mask, in a container of the same kind."""
    rows = np.asarray(rows)
    rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.int64)
    if is_pandas(data):
        return data.iloc[rows]
    return data.tocsr()[rows] if is_sparse(data) else data[rows]


def as_matrix(data: Any) -> Floats:
    """Dense, with NaN for gaps. Text becomes its place among the column's sorted labels."""
    data = flat(data)
    if is_sparse(data):
        data = data.toarray()
    if is_numeric_array(data):
        return np.asarray(data, dtype=float)
    columns = [column_of(data, place) for place in range(data.shape[1])]
    return np.column_stack([column.ordinal.values for column in columns] or [np.empty((len(data), 0))])


def as_vector(data: Any) -> NDArray[Any]:
    """A target or a prediction of one column. Numbers stay numbers, and labels stay labels."""
    return np.asarray(data.toarray() if is_sparse(data) else data).reshape(-1)


def is_numeric_array(data: Any) -> bool:
    return isinstance(data, np.ndarray) and data.dtype.kind in "biuf"


def flat(data: Any) -> Any:
    """With two dimensions."""
    if hasattr(data, "to_frame"):
        return data.to_frame()
    if not isinstance(data, np.ndarray):
        return data
    if data.dtype.names:
        return pl.DataFrame({name: data[name].tolist() for name in data.dtype.names}, strict=False)
    return np.asarray(data).reshape(len(data), int(np.prod(data.shape[1:])))


def labels_of(data: Any) -> list[Any] | None:
    """What the columns are called, if anything."""
    if hasattr(data, "columns"):
        return list(data.columns)
    if isinstance(data, np.ndarray):
        return list(data.dtype.names) if data.dtype.names else None
    name = getattr(data, "name", None)
    return None if name is None or name == "" else [name]


def column_of(data: Any, place: int) -> Column:
    """Of data that is `flat`."""
    if is_pandas(data):
        return _from_pandas(data.iloc[:, place])
    if isinstance(data, pl.DataFrame):
        return _from_polars(data.to_series(place))
    return _from_numpy(data[:, [place]].toarray().ravel() if is_sparse(data) else data[:, place])


def _from_pandas(series: Any) -> Column:
    if series.dtype.kind in "biuf" and not isinstance(series.dtype, np.dtype):
        return Column(series.to_numpy(dtype=float, na_value=np.nan))
    if series.dtype.kind in "biufmM":
        return _from_numpy(np.asarray(series.values))
    try:
        codes, labels = series.factorize()
    except TypeError:  # cells that hold lists
        codes, labels = series.astype(str).factorize()
    return Column.of_labels(codes, list(labels))


def _from_polars(series: pl.Series) -> Column:
    if series.dtype.is_numeric() or series.dtype == pl.Boolean:
        return Column(series.cast(pl.Float64).to_numpy())
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        text = series.cast(pl.String)
        codes = text.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
        return Column.of_labels(codes, text.drop_nulls().unique().sort().to_list())
    if series.dtype.is_nested():
        return _from_numpy(np.array([str(cell) for cell in series.to_list()], dtype=object))
    return _from_numpy(series.to_numpy())


def _from_numpy(cells: NDArray[Any]) -> Column:
    if cells.dtype.kind in "biuf":
        return Column(cells)
    if cells.dtype.kind in "mM":
        since = cells - np.datetime64("2020-01-01") if cells.dtype.kind == "M" else cells
        return Column(since / np.timedelta64(1, "s"))
    places: dict[str, int] = {}
    codes = [places.setdefault(str(cell), len(places)) for cell in cells.tolist()]
    return Column.of_labels(np.array(codes, dtype=np.int64), list(places))
