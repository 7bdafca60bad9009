"""Calls that each predict or transform one row are told as one call on all those rows."""

import sys
from typing import Any

import numpy as np

from heldout.tracing.hooks.snapshots import Snapshots, copy_of
from heldout.tracing.log import Use

_BATCH = 256  # one table takes far less room than its rows do apart
_LONGEST = 100_000


class Streak:
    def __init__(self, first: Use) -> None:
        self.use = first
        self._batches: list[tuple[Any, Any]] = []
        self._rows = [(first.inputs.data, first.output.data)]

    def takes(self, row: Any) -> bool:
        return _is_like(row, self.use.inputs.data) and len(self._batches) * _BATCH < _LONGEST

    def add(self, row: Any, result: Any) -> None:
        self._rows.append((row, copy_of(result)))
        if len(self._rows) == _BATCH:
            rows, self._rows = self._rows, []
            self._batches.append(_joined(rows))

    def end(self, snapshots: Snapshots) -> None:
        if len(pairs := self._batches + self._rows) > 1 or self._batches:
            for name, data in zip(("inputs", "output"), _joined(pairs), strict=True):
                object.__setattr__(self.use, name, snapshots.take(data))


def _is_like(row: Any, first: Any) -> bool:
    return type(row) is type(first) and row.shape == first.shape


def _joined(pairs: list[tuple[Any, Any]]) -> tuple[Any, Any]:
    inputs, outputs = zip(*pairs, strict=True)
    return _stacked(inputs), _stacked(outputs)


def _stacked(tables: tuple[Any, ...]) -> Any:
    match type(tables[0]).__module__.partition(".")[0]:
        case "numpy":
            return np.concatenate(tables)
        case "polars":
            return sys.modules["polars"].concat(
                tables, how="vertical_relaxed" if tables[0].shape[1:] else "vertical"
            )
        case "scipy":
            return sys.modules["scipy.sparse"].vstack(tables, format="csr")
    return sys.modules["pandas"].concat(tables)
