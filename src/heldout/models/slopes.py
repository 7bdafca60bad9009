"""A user's linear model's slopes, measured from its predictions.

Its coefficients belong to whatever its scalers and encoders made of the columns. Its predictions are in the
table's own units, whatever stands in between, and they also show where the effect is no straight line.
"""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Model
from heldout.tables.table import Table

_PROBES = 64
_STRAIGHT = 1e-7  # the largest departure from a line, as a share of the effect
_ROUNDING = 32  # in units of a prediction's last place


def measure_slopes(model: Model, table: Table) -> dict[str, float] | None:
    """For each number column whose effect is one straight line on every row tried. None if there is none."""
    complete = np.ones(len(table), bool)
    for name in model.columns:
        complete &= table.frame[name].is_not_null().to_numpy()
    rows = _spread(np.flatnonzero(complete) if complete.any() else np.arange(len(table)))
    numbers = [name for name in model.columns if table.types[name] == "number"]
    slopes = {
        name: slope
        for name in numbers
        if (slope := _slope(model, name, table.numbers(name), rows)) is not None
    }
    # Columns with no effect at all are straight in any model.
    return slopes if any(slopes.values()) or len(slopes) == len(numbers) else None


def _slope(model: Model, name: str, values: Floats, rows: Ints) -> float | None:
    distinct, holders = np.unique(values, return_index=True)
    holders = holders[~np.isnan(distinct)]
    if len(holders) < 2:
        return 0.0
    # Each row goes from the column's lowest value to another one, up to the highest.
    start, end = np.full(_PROBES, holders[0]), _spread(holders[1:])[::-1]
    predictions = model.predict(np.tile(rows, 2), {name: np.concatenate([start, end])})
    rise, run = predictions[_PROBES:] - predictions[:_PROBES], values[end] - values[start]
    if not (known := np.isfinite(rise)).any():
        return None
    rise, run, predictions = rise[known], run[known], predictions[np.tile(known, 2)]
    slope = float(rise @ run / (run @ run))
    is_single = np.array_equal(predictions, predictions.astype(np.float32))
    rounding = (
        _ROUNDING * float(np.finfo(np.float32 if is_single else np.float64).eps) * np.abs(predictions).max()
    )
    return slope if np.abs(rise - slope * run).max() <= _STRAIGHT * np.abs(rise).max() + rounding else None


def _spread(rows: Ints) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, _PROBES).round().astype(np.int64)]
