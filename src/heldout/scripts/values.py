"""Targets, predictions and inputs of any library, handled alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Ints
from heldout.tracing.log import Snapshot

Array = NDArray[Any]


def array_of(data: Any) -> Array:
    """Targets or predictions in NumPy. A single column is flat."""
    values = np.asarray(data.toarray() if hasattr(data, "toarray") else data)
    if values.dtype == object and values.size and not isinstance(values.flat[0], str):
        values = np.array(values.tolist())
    return values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values


def joined(parts: Sequence[Any]) -> Array:
    return np.concatenate([array_of(part) for part in parts])


def is_numeric(values: Array) -> bool:
    return values.dtype.kind in "biuf"


def are_equal(first: Array, second: Array) -> bool:
    """Numbers may differ by as much as single precision loses."""
    if first.shape != second.shape or is_numeric(first) != is_numeric(second):
        return False
    if not is_numeric(first):
        return bool((first == second).all())
    first, second = first.astype(float), second.astype(float)
    spread = np.ptp(second[np.isfinite(second)]) if np.isfinite(second).any() else 0
    return bool(np.allclose(first, second, rtol=1e-6, atol=1e-6 * spread, equal_nan=True))


def rows_of(snapshot: Snapshot, positions: Ints) -> Snapshot:
    """Some of its rows, in the same kind of container."""
    data = snapshot.data.tocsr() if hasattr(snapshot.data, "tocsr") else snapshot.data
    return Snapshot(data.iloc[positions] if hasattr(data, "iloc") else data[positions], len(positions))
