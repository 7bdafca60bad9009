"""Predictions that were given as an array become a column of the table."""

from dataclasses import replace
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from heldout.models.outputs import as_numbers
from heldout.schema.exceptions import HeldoutError, describe
from heldout.schema.reading import Reading
from heldout.tables import Table, read_table


def with_array(table: Table, name: str, given: Any, source: Any, first: int) -> Table:
    """There is a prediction for each row of the user's `source`, which is the table from row `first` on."""
    try:
        values = as_numbers(given)
    except (TypeError, ValueError) as error:
        raise HeldoutError(f"Predictions must be a column's name, or numbers. {describe(error)}") from None
    rows = len(table) - first
    if values.shape not in ((rows,), (rows, 1)):
        raise HeldoutError(
            f"The predictions have shape {values.shape}, and the {'test ' * bool(first)}table has {rows:,} rows. "
            "Give one for each row, in their order."
        )
    _check_order(given, source[0] if isinstance(source, tuple) else source)
    column = read_table(
        {name: np.concatenate([np.full(first, np.nan), values.ravel()]), "row": np.arange(len(table))},
        Reading(),
    )
    return replace(
        table,
        frame=table.frame.with_columns(column.frame[name]),
        types={**table.types, name: "number"},
        infinite={**table.infinite, **column.infinite},
    )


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
