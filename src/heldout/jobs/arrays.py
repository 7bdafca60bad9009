"""Predictions that were given as an array become a column of the table."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from heldout.models.class_labels import numbered_columns
from heldout.models.outputs import as_numbers, is_missing
from heldout.schema.exceptions import HeldoutError, describe
from heldout.schema.reading import Reading
from heldout.tables import Table, read_table
from heldout.tasks.classification.predictions import wide_columns, wide_name


def with_array(table: Table, name: str, given: Any, source: Any, first: int) -> Table:
    """There is a prediction for each row of the user's `source`, which is the table from row `first` on."""
    values, rows = _values(given), len(table) - first
    if values.ndim not in (1, 2) or len(values) != rows or not values.size:
        raise HeldoutError(
            f"The predictions have shape {values.shape}, and the {'test ' * bool(first)}table has {rows:,} rows. "
            "Give one for each row, in their order."
        )
    _check_order(given, source[0] if isinstance(source, tuple) else source)
    if values.dtype == object:
        if values.size != rows:
            raise HeldoutError("Predictions with several columns must be numbers. Give labels as one column.")
        labels = pl.Series(name, [None] * first + values.ravel().tolist(), pl.String)
        return replace(table, frame=table.frame.with_columns(labels), types={**table.types, name: "category"})
    values = np.concatenate([np.full((first, values.size // rows), np.nan), values.reshape(rows, -1)])
    column = read_table({name: values.max(axis=1), "row": np.arange(len(table))}, Reading())
    added = [column.frame[name]]
    if values.shape[1] > 1:
        wide = pl.DataFrame(values, schema=_column_names(given, values.shape[1]), orient="row")
        added.append(wide.to_struct(wide_name(name)))
    return replace(
        table,
        frame=table.frame.with_columns(added),
        types={**table.types, name: "number"},
        infinite={**table.infinite, **column.infinite},
    )


def check_one_number(table: Table, name: str) -> None:
    """For a target that has no classes."""
    if (wide := wide_columns(table, name)) is not None:
        raise HeldoutError(
            f"The predictions have {wide.width} columns, and the task is regression. Give one for each row, "
            "or if they are for classes, set `task` to classification."
        )


def _values(given: Any) -> Any:
    """Numbers, or else labels as text."""
    try:
        return as_numbers(given)
    except (TypeError, ValueError) as error:
        cells = np.array(given, object)
        if not any(isinstance(cell, str) for cell in cells.flat):
            raise HeldoutError(
                f"Predictions must be a column's name, or numbers. {describe(error)}"
            ) from None
    labels = [None if is_missing(cell) else str(cell).strip() or None for cell in cells.flat]
    return np.array(labels, object).reshape(cells.shape)


def _column_names(given: Any, count: int) -> list[str]:
    frame = nw.from_native(given, eager_only=True, pass_through=True)
    names: list[Any] = frame.columns if isinstance(frame, nw.DataFrame) else []
    return numbered_columns(count) if names in ([], list(range(count))) else list(map(str, names))


def _check_order(given: Any, frame: Any) -> None:
    """pandas would match them by label, and scikit-learn by position."""
    if not ((is_pandas_series(given) or is_pandas_dataframe(given)) and is_pandas_dataframe(frame)):
        return
    ours, theirs = given.index, frame.index
    if not ours.equals(theirs) and ours.isin(theirs).all() and not np.array_equal(ours, np.arange(len(ours))):
        raise HeldoutError(
            "The predictions have the table's index in another order. Put them in its order with "
            ".reindex(table.index), or give .to_numpy() if they are in its order already."
        )
