"""A working copy of a user's array or frame, in which a few columns at a time take other rows' values."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe

from heldout._arrays import Ints
from heldout.models.feed import Feed


def rows_of(data: Any, part: slice) -> Any:
    return data.iloc[part] if is_pandas_dataframe(data) else data[part]


def take(data: Any, rows: Ints, donors: Mapping[int, Ints]) -> Any:
    """Those rows, in which the columns at these positions have their donors' values."""
    feed = Feed(data, tuple(map(str, range(data.shape[1]))))
    return feed.take(rows, {str(at): given for at, given in donors.items()})


def copy_of(data: Any) -> Any:
    if isinstance(data, np.ndarray):
        return data.copy(order="K")
    return data.copy() if is_pandas_dataframe(data) else data.clone()


class Workbench:
    """Copying every column for every shuffle would cost more than a quick model takes to predict."""

    def __init__(self, data: Any, ask: Callable[[Any], Any]) -> None:
        """It takes `data` for its own."""
        self._data, self._ask = data, ask
        self._is_spoiled_by_asking: bool | None = None

    def answers(self, columns: Sequence[int], orders: Iterable[Ints]) -> Iterator[Any]:
        """What `ask` says of the first rows, as many as each order has, with `columns` in that order."""
        data = self._data
        if isinstance(data, np.ndarray):
            kept = {at: data[:, at].copy() for at in columns}
            for order in orders:
                for at, values in kept.items():
                    data[: len(order), at] = values.take(order)
                yield self._answer(data[: len(order)])
            for at, values in kept.items():
                data[:, at] = values
        elif is_pandas_dataframe(data):
            for order in orders:
                frame = data.iloc[: len(order)].copy(deep=False)
                for at in columns:
                    frame.isetitem(at, data.iloc[:, at].take(order).set_axis(frame.index))
                yield self._answer(frame)
        else:
            for order in orders:
                swapped = (
                    data.to_series(at).alias("").gather(order).alias(data.columns[at]) for at in columns
                )
                yield self._answer(data.head(len(order)).with_columns(swapped))

    def _answer(self, data: Any) -> Any:
        """Some models write into what they are given. The first call tells."""
        if self._is_spoiled_by_asking is False:
            return self._ask(data)
        answer = self._ask(given := copy_of(data))
        if self._is_spoiled_by_asking is None:
            self._is_spoiled_by_asking = not _is_same(given, data)
        return answer


def _is_same(given: Any, data: Any) -> bool:
    if not isinstance(data, np.ndarray):
        return bool(data.equals(given))
    # By bytes, so that a missing value equals itself whatever its type.
    step = 1 << 12
    return all(
        given[at : at + step].tobytes() == data[at : at + step].tobytes() for at in range(0, len(data), step)
    )
