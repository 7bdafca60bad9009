"""A user's linear model's slopes, measured from its predictions.

Its coefficients belong to whatever its scalers and encoders made of the columns. Its predictions are in the
table's own units, whatever stands in between, and they also show where the effect is no straight line.
"""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.batches import moved_predictions
from heldout.models.model import Model
from heldout.tables.table import Table

_PROBES = 64
_CANDIDATES = 2000  # rows among which the values to try are picked
_STRAIGHT = 1e-7  # the largest departure from a line, as a share of the effect
_ROUNDING = 32  # in units of a prediction's last place


def measure_slopes(model: Model, table: Table) -> dict[str, float] | None:
    """For each number column whose effect is one straight line on every row tried. None if there is none."""
    complete = np.ones(len(table), bool)
    for name in model.columns:
        complete &= table.column(name).is_not_null().to_numpy()
    rows = _spread(np.flatnonzero(complete) if complete.any() else np.arange(len(table)))
    numbers = [name for name in model.columns if table.types[name] == "number"]
    moves = {name: _move(table.numbers(name)) for name in numbers}
    slopes = {
        name: slope
        for name, predictions in moved_predictions(model, rows, moves)
        if (slope := _slope(table.numbers(name)[moves[name]], predictions)) is not None
    }
    # Columns with no effect at all are straight in any model.
    return slopes if any(slopes.values()) or len(slopes) == len(numbers) else None


def _move(values: Floats) -> Ints:
    """Rows that hold the column's lowest value, and rows that hold others, up to the highest."""
    ends = [np.argmax(values == extreme.reduce(values)) for extreme in (np.fmin, np.fmax)]
    some = np.append(ends, np.arange(0, len(values), 1 + len(values) // _CANDIDATES))
    distinct, first = np.unique(values[some], return_index=True)
    others = some[first[1:][~np.isnan(distinct[1:])]]
    return np.stack([np.full(_PROBES, ends[0]), _spread(others if len(others) else some[:1])[::-1]])


def _slope(values: Floats, predictions: Floats) -> float | None:
    """Each has two rows: before and after the move."""
    rise, run = predictions[1] - predictions[0], values[1] - values[0]
    if not (run > 0).any():
        return 0.0
    if not (known := np.isfinite(rise)).any():
        return None
    rise, run, predictions = rise[known], run[known], predictions[:, known]
    slope = float(rise @ run / (run @ run))
    is_single = np.array_equal(predictions, predictions.astype(np.float32))
    rounding = (
        _ROUNDING * float(np.finfo(np.float32 if is_single else np.float64).eps) * np.abs(predictions).max()
    )
    return slope if np.abs(rise - slope * run).max() <= _STRAIGHT * np.abs(rise).max() + rounding else None


def _spread(rows: Ints) -> Ints:
    return rows[np.linspace(0, len(rows) - 1, _PROBES).round().astype(np.int64)]
