"""Columns of frames, arrays and sparse matrices: which are equal, and how to put others in their place."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, stats

from heldout._arrays import Ints
from heldout.scripts.values import Array

_FEW_VALUES = 4  # columns with no more are often in the same order by chance


def is_sparse(data: Any) -> bool:
    return sparse.issparse(data)


def width(data: Any) -> int:
    return 1 if len(data.shape) == 1 else int(data.shape[1])


def rows_at(data: Any, rows: Ints) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[rows]
    return data.tocsr()[rows] if is_sparse(data) else data[rows]


def columns_at(data: Any, columns: Sequence[int]) -> Any:
    if len(data.shape) == 1:
        return data
    if hasattr(data, "iloc"):
        return data.iloc[:, list(columns)]
    return (data.tocsr() if is_sparse(data) else data)[:, list(columns)]


def stacked(first: Any, second: Any) -> Any:
    """The rows of both."""
    if hasattr(first, "iloc") and hasattr(second, "iloc"):
        import pandas as pd

        return pd.concat([first, second], ignore_index=True)
    if hasattr(first, "vstack"):
        return first.vstack(second)
    return sparse.vstack([first, second], "csr") if is_sparse(first) else np.concatenate([first, second])


def dense(data: Any) -> Array:
    values = data.toarray() if is_sparse(data) else np.asarray(data)
    return np.asarray(values).reshape(data.shape[0], -1)


def cells(data: Any) -> Array:
    """In single precision, so that a change of type changes nothing. A text stands as a number of its own."""
    values = dense(data)
    try:
        return values.astype(np.float32)
    except (TypeError, ValueError):
        return np.column_stack([_numbers(column) for column in values.T])


def _numbers(column: Array) -> Array:
    try:
        return column.astype(np.float32)
    except (TypeError, ValueError):
        return np.array([hash(str(cell)) % 2**24 for cell in column], np.float32)


def prints(data: Any) -> list[int]:
    """A number for each column, which equal columns share."""
    weights = np.random.default_rng(0).integers(2**64, size=data.shape[0], dtype=np.uint64)
    if not is_sparse(data):
        return list((weights @ _bits(cells(data))).tolist())
    entries, sums = data.tocoo(), np.zeros(width(data), np.uint64)
    np.add.at(sums, entries.col, weights[entries.row] * _bits(entries.data.astype(np.float32)))
    return list(sums.tolist())


def row_prints(data: Any) -> Array:
    return np.array(prints(data.T if is_sparse(data) else cells(data).T), np.uint64)


def order_prints(data: Any) -> list[int]:
    """The same for columns that put the rows in the same order. It is 0 where that says little."""
    if is_sparse(data):
        return [0] * width(data)
    ranks = stats.rankdata(np.nan_to_num(cells(data)), "dense", axis=0)
    return prints(ranks * (ranks.max(axis=0) > _FEW_VALUES))


def _bits(values: Array) -> Array:
    plain = np.where(np.isnan(values), np.float32(np.nan), values + np.float32(0))  # one NaN, and no -0
    return plain.view(np.uint32).astype(np.uint64)


class Patch(NamedTuple):
    """New columns for those at `places`. They may be more or fewer."""

    places: Sequence[int]
    data: Any


def patched(data: Any, patches: Sequence[Patch]) -> Any:
    """A copy in the same kind of container."""
    if len(data.shape) == 1:
        return dense(patches[0].data)[:, 0]
    names = list(getattr(data, "columns", ()))
    blocks = [data, *(patch.data for patch in patches)]
    sources = [[(0, column)] for column in range(width(data))]
    for block, (places, new) in enumerate(patches, 1):
        for column, place in enumerate(places):
            sources[place] = [(block, column)] if column < width(new) else []
        sources[places[-1]] += [(block, column) for column in range(len(places), width(new))]
    if names:
        split = [_series(block) for block in blocks]
        columns = {
            _name(names, place, extra): split[block][column]
            for place, source in enumerate(sources)
            for extra, (block, column) in enumerate(source)
        }
        return type(data)(columns)
    starts = np.cumsum([0, *map(width, blocks)])
    order = [starts[block] + column for source in sources for block, column in source]
    if is_sparse(data):
        blocks = [sparse.csr_matrix(block if is_sparse(block) else dense(block)) for block in blocks]
        return sparse.hstack(blocks, "csr")[:, order]
    return np.hstack([dense(block) for block in blocks])[:, order]


def _series(data: Any) -> list[Any]:
    """A frame's columns keep their types."""
    if not hasattr(data, "columns"):
        return list(dense(data).T)
    if hasattr(data, "iloc"):
        return [column.values for _, column in data.items()]
    return list(data.get_columns())


def _name(names: Sequence[Any], place: int, extra: int) -> Any:
    if not extra:
        return names[place]
    return f"{names[place]}+{extra}" if isinstance(names[place], str) else -(place + extra * len(names))
