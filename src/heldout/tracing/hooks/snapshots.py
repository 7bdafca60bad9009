"""Copies of data, one for each content. A sample finds the candidates, and a full comparison decides."""

import math
import sys
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from heldout.tracing.log import Snapshot

_SAMPLED_CELLS = 4096
_SAMPLED_FRAME_CELLS = 128  # which cost more to reach
_LOOKALIKES = 4  # how many with the same sample are compared


class UnknownDataError(TypeError):
    """Its message names only a type."""


class _Format(NamedTuple):
    sample: Callable[[Any], Hashable]
    equal: Callable[[Any, Any], bool]
    copy: Callable[[Any], Any]
    size: Callable[[Any], int]


class Snapshots:
    def __init__(self) -> None:
        self._known: WeakValueDictionary[Any, Snapshot] = WeakValueDictionary()

    def take(self, given: Any) -> Snapshot:
        data = given if (form := _format(given)) else _as_array(given)
        form = form or _ARRAY
        sample = type(data), data.shape, hash(form.sample(data))
        vacant = _LOOKALIKES - 1
        for place in range(_LOOKALIKES):
            known = self._known.get((sample, place))
            if known is None:
                vacant = min(place, vacant)
            elif _are_equal(form, known.data, data):
                return known
        taken = self._known[sample, vacant] = Snapshot(form.copy(data), data.shape[0])
        return taken


def is_table(data: Any) -> bool:
    return _format(data) is not None


def copy_of(data: Any) -> Any:
    return form.copy(data) if (form := _format(data)) else np.array(_as_array(data))


def size_of(data: Any) -> int:
    """In bytes, roughly."""
    return form.size(data) if (form := _format(data)) else 0


def _are_equal(form: _Format, kept: Any, data: Any) -> bool:
    try:
        return bool(form.equal(kept, data))
    except (TypeError, ValueError):  # cells that are arrays, or that are missing, have no truth
        return False


def _format(data: Any) -> _Format | None:
    if isinstance(data, np.ndarray):
        return _ARRAY if data.ndim else None
    for name, form in (("pandas", _PANDAS), ("polars", _POLARS)):
        if (library := sys.modules.get(name)) and isinstance(data, (library.DataFrame, library.Series)):
            return form
    sparse = sys.modules.get("scipy.sparse")
    return _SPARSE if sparse and sparse.issparse(data) else None


def _as_array(data: Any) -> Any:
    """An iterator is refused, since reading it would take its rows from the script."""
    if isinstance(data, list | tuple | range):
        first = data[0] if len(data) else None
        if isinstance(first, str):
            return np.array(data, dtype=object)
        try:
            array = np.array(data)
        except ValueError:  # rows of several lengths
            return np.fromiter(data, dtype=object)
        return np.array(data, dtype=object) if array.dtype.kind == "U" else array
    if hasattr(data, "__array__") and (array := np.asarray(data)).ndim:
        return array
    raise UnknownDataError(f"its data is a {type(data).__name__}")


def _step(data: Any, cells: int = _SAMPLED_CELLS) -> int:
    return int(math.prod(data.shape)) // cells + 1


def _sample_array(array: Any) -> Hashable:
    rows = array[:: _step(array)]
    if array.dtype.hasobject:
        return tuple(cell for cell in rows.flat if type(cell) in (str, int))
    return array.dtype, rows.tobytes()


def _equal_arrays(kept: Any, array: Any) -> bool:
    if _step(array) == 1 and not array.dtype.hasobject:
        return bool(kept.tobytes() == array.tobytes())
    if array.dtype.kind in "fmM" and array.itemsize <= 8:  # by their bits, so that gaps are equal
        kept, array = kept.view(f"u{array.itemsize}"), array.view(f"u{array.itemsize}")
    step = 2**20 * len(array) // max(array.size, 1) + 1
    blocks = ((kept[at : at + step], array[at : at + step]) for at in range(0, len(array), step))
    if array.dtype.hasobject:  # lists take a gap as equal to itself
        return all(one.tolist() == other.tolist() for one, other in blocks)
    return all(np.array_equal(one, other) for one, other in blocks)


def _copy_array(array: Any) -> Any:
    if isinstance(array, np.memmap) and array.mode == "r":  # it cannot change, and may not fit in memory
        return array
    return np.array(array, subok=isinstance(array, np.ma.MaskedArray))


def _sample_pandas(data: Any) -> Hashable:
    if data.ndim == 1:
        return data.name, _sample_array(np.asarray(data.array[:: _step(data)]))
    rows = data.iloc[:: _step(data, _SAMPLED_FRAME_CELLS)]
    return str((rows.index.tolist(), rows.to_numpy().tolist()))


def _equal_pandas(kept: Any, data: Any) -> bool:
    return bool(kept.equals(data))


def _size_pandas(data: Any) -> int:
    return int(data.size + len(data)) * 8


def _sample_polars(data: Any) -> Hashable:
    if len(data.shape) == 1:
        return str((data.name, data.dtype, data.gather_every(_step(data)).to_list()))
    return str((data.schema, data[:: _step(data, _SAMPLED_FRAME_CELLS)].rows()))


def _sample_sparse(data: Any) -> Hashable:
    return data.dtype, data.nnz, data.format in ("csr", "csc", "coo") and _sample_array(data.data)


def _equal_sparse(kept: Any, data: Any) -> bool:
    one, other = kept.tocsr(), data.tocsr()
    return all(
        _equal_arrays(getattr(one, part), getattr(other, part)) for part in ("indptr", "indices", "data")
    )


_ARRAY = _Format(_sample_array, _equal_arrays, _copy_array, lambda array: array.nbytes)
_PANDAS = _Format(_sample_pandas, _equal_pandas, lambda data: data.copy(), _size_pandas)
_POLARS = _Format(
    _sample_polars,
    lambda kept, data: kept.equals(data),
    lambda data: data.clone(),
    lambda data: data.estimated_size(),
)
_SPARSE = _Format(_sample_sparse, _equal_sparse, lambda data: data.copy(), lambda data: data.nnz * 12)
