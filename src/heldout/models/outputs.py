"""What a user's model returns, as one number for each row that it was given, in the target's unit."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from heldout._arrays import Floats
from heldout.models.adapter import Adapter, classifier_error
from heldout.models.boosters import objective
from heldout.models.nesting import final_estimator
from heldout.schema.exceptions import HeldoutError, ModelError, describe


class RepeatedLabelsError(HeldoutError):
    """The model reordered rows that their labels do not tell apart."""


def read_output(
    output: Any, count: int, adapter: Adapter, given: Callable[[], Any]
) -> tuple[Floats, list[str]]:
    """With notes on how it was read. `given` makes the model's input afresh, since the model may have changed it."""
    name = adapter.name
    output, notes = in_order(output, given, name)
    try:
        values = np.asanyarray(output)
        if values.shape == (count, 2) and objective(final_estimator(adapter.model)) == "RMSEWithUncertainty":
            values = values[:, 0]
            notes.append("The model predicts a mean and its uncertainty. The mean is scored.")
        if values.shape not in ((count,), (count, 1)):
            raise HeldoutError(
                f"The model {name} returned shape {values.shape} for {count} rows. "
                "It must return one number for each row."
            )
        kinds = set(map(type, values.flat)) if values.dtype == object else {values.dtype.type}
        if any(issubclass(kind, bool | np.bool_ | str | bytes) for kind in kinds):
            raise classifier_error(name)
        if any(issubclass(kind, timedelta | np.timedelta64) for kind in kinds):
            notes.append("The model returns durations, which were read as seconds.")
        return as_numbers(values).ravel(), notes
    except HeldoutError:
        raise
    except Exception as error:
        problem = f"The model {name} failed as its predictions were read as numbers. {describe(error)}"
        raise ModelError(problem) from error


def as_numbers(given: Any) -> Floats:
    """NaN for what is missing or masked. Durations become seconds, as they do in a table."""
    values = np.asanyarray(given)
    if np.ma.isMaskedArray(values):
        return np.where(np.ma.getmaskarray(values), np.nan, as_numbers(np.ma.getdata(values)))
    if values.dtype == object:
        return np.array([_number(value) for value in values.flat], np.float64).reshape(values.shape)
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    if values.dtype.kind == "M" or (values.dtype.kind == "c" and values.imag.any()):
        raise TypeError(f"They are {'dates' if values.dtype.kind == 'M' else 'complex'}.")
    return np.array(values.real, np.float64)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _number(value: Any) -> float:
    if is_missing(value):
        return np.nan
    if isinstance(value, date):
        raise TypeError("They are dates.")
    if isinstance(value, timedelta):
        return value.total_seconds()
    return float(as_numbers(value)) if isinstance(value, np.generic) else float(value)


def in_order(output: Any, given: Callable[[], Any], name: str) -> tuple[Any, list[str]]:
    """pandas says by labels which row each value is for. A row that has none gets no prediction."""
    if not (is_pandas_series(output) or is_pandas_dataframe(output)):
        return output, []
    import pandas as pd

    labels, data = output.index, given()
    own = data.index if is_pandas_dataframe(data) else pd.RangeIndex(len(data))
    is_fresh = isinstance(labels, pd.RangeIndex) and labels.equals(pd.RangeIndex(len(labels)))
    if labels.equals(own) or (is_fresh and labels.name is None):
        return output, []
    if labels.nlevels > own.nlevels:  # `groupby` puts its keys first
        labels = labels.droplevel(list(range(labels.nlevels - own.nlevels)))
    if is_pandas_dataframe(data):
        if any(labels.equals(pd.Index(column)) for _, column in data.items()):  # looked up by that column
            return output, []
        if labels.name is not None and labels.name != own.name and labels.name in data.columns:
            own = pd.Index(data[labels.name])
    if labels.equals(own):
        return output, []
    if (
        labels.nlevels != own.nlevels
        or not labels.isin(own).all()
        or (own.is_unique and not labels.is_unique)
    ):
        return output, ["The model's output has labels that are not its rows'. It was read in its own order."]
    if not own.is_unique:
        raise RepeatedLabelsError(
            f"The model {name} returned its rows in another order, under labels that repeat, so they cannot be "
            "matched. Keep the order of the rows, or give the table an index with no repeats."
        )
    return output.set_axis(labels).reindex(own), ["The model's output was matched to the rows by its labels."]
