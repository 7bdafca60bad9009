"""Predictions of a sum of trees, with sets of columns shuffled."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from heldout._arrays import Floats
from heldout.models.ensembles.nodes import Array, Trees

_CHUNK_CELLS = 1 << 22  # 32 MB of predictions
_WHOLE_CELLS = 1 << 23  # 64 MB, of which the caller still holds the last while the next is filled
# Rows times columns that go down a tree together: a big tree is fetched from memory for each such block.
_FEWEST_CELLS, _MOST_CELLS = 1_280, 12_000
_SPLIT = np.dtype(
    [("left", "i4"), ("right", "i4"), ("threshold", "f4"), ("test", "u4")],
    align=True,
)


def is_compiled() -> bool:
    """False if a prediction would wait for the compiler."""
    from heldout.models.ensembles import kernel

    return kernel.is_compiled()


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Predicts `link(offset + scale * sum of leaves)`. `single` says that it reads its inputs as float32."""

    trees: Trees
    single: bool
    offset: float = 0.0
    scale: float = 1.0
    link: Callable[[Floats], Floats] = np.asarray

    def predict(self, matrix: Floats) -> Floats:
        chunks = self.shuffled_rows(matrix, np.arange(len(matrix))[None], [()], 1)
        return np.concatenate([np.empty(0), *(predictions[0, 0] for _, predictions in chunks)])

    def shuffled_rows(
        self, matrix: Floats, orders: Array, column_sets: Sequence[Sequence[int]], threads: int
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield (rows, predictions of shape (sets, repeats, those rows)), from the first row to the last.

        In repeat r, row i takes the set's values from row `orders[r, i]`.
        """
        return self._chunks(self._encode(matrix, orders, threads), orders, column_sets, threads)

    def shuffled(
        self, matrix: Floats, orders: Array, column_sets: Sequence[Sequence[int]], threads: int
    ) -> Iterator[tuple[int, int, Floats]]:
        """Yield (which set, first repeat, predictions of shape (some repeats, rows))."""
        values = self._encode(matrix, orders, threads)
        room = max(1, _WHOLE_CELLS // max(1, len(matrix)))
        repeats = max(1, min(room, len(orders)))
        for first in range(0, len(orders), repeats):
            some_orders = orders[first : first + repeats]
            for start in range(0, len(column_sets), room // repeats):
                sets = column_sets[start : start + room // repeats]
                whole = np.empty((len(sets), *some_orders.shape))
                for rows, predictions in self._chunks(values, some_orders, sets, threads):
                    whole[:, :, rows] = predictions
                for index in range(len(sets)):
                    yield start + index, first, whole[index]

    def _chunks(
        self, values: Array, orders: Array, column_sets: Sequence[Sequence[int]], threads: int
    ) -> Iterator[tuple[slice, Floats]]:
        from heldout.models.ensembles import kernel

        count, width = values.shape
        layers = _layers(column_sets, width)
        splits, trees = self._splits, self.trees
        cells = min(max(len(splits) // len(trees.roots), _FEWEST_CELLS), _MOST_CELLS)
        block = max(8, min(count, cells // max(width, len(column_sets))))
        step = max(1, _CHUNK_CELLS // max(1, len(column_sets) * len(orders)))

        def fill(out: Floats, origin: int, start: int, stop: int) -> None:
            for first in range(0, len(orders), kernel.REPEATS):
                donors = np.array(orders[first : first + kernel.REPEATS, start:stop].T, np.int64, order="C")
                for set_of, targets in layers:
                    kernel.walk(
                        *(trees.roots, splits, trees.leaves, trees.bitsets, self.offset, self.scale),
                        *(values, start, donors, set_of, targets, block, out, first, start - origin),
                    )

        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, count, step):
                stop = min(count, start + step)
                out = np.empty((len(column_sets), len(orders), stop - start))
                edges = np.linspace(start, stop, 1 + min(threads, -((start - stop) // block)), dtype=int)
                list(pool.map(partial(fill, out, start), edges[:-1].tolist(), edges[1:].tolist()))
                yield slice(start, stop), self.link(out)

    @cached_property
    def _cuts(self) -> dict[int, Floats]:
        """Each column's thresholds. A rank among them is exact in float32, where a float64 is not."""
        if self.single:
            return {}
        column, threshold = (
            part[~self.trees.categorical] for part in (self.trees.column, self.trees.threshold)
        )
        return {at: np.unique(threshold[column == at]) for at in np.unique(column).tolist()}

    @cached_property
    def _splits(self) -> Array:
        trees = self.trees
        splits = np.empty(len(trees.left), _SPLIT)
        splits["left"], splits["right"] = trees.left, trees.right
        splits["test"] = trees.column << 2 | trees.categorical.view("u1") << 1 | trees.missing_left
        with np.errstate(over="ignore"):
            threshold = trees.threshold.astype(np.float32)
        bits = threshold.view(np.int32)
        bits -= (threshold > trees.threshold) * (bits >> 31 | 1)  # to the next float32 down
        for at, cuts in self._cuts.items():
            here = trees.column == at
            threshold[here] = np.searchsorted(cuts, trees.threshold[here])
        bits[trees.categorical] = trees.threshold[trees.categorical]
        splits["threshold"] = threshold
        return splits

    def _encode(self, matrix: Floats, orders: Array, threads: int) -> Array:
        # The kernel checks no bounds.
        if matrix.shape[1] <= self.trees.column.max(initial=0) or orders.shape[1] != len(matrix):
            raise ValueError(
                f"A matrix of {matrix.shape} does not fit the trees and orders of {orders.shape}."
            )
        if orders.size and not 0 <= orders.min() <= orders.max() < len(matrix):
            raise ValueError("An order names a row that the matrix does not have.")
        with np.errstate(over="ignore"):
            values = np.array(matrix, np.float32, order="C")

        def rank(at: int, cuts: Floats) -> None:
            column = np.ascontiguousarray(matrix[:, at])
            values[:, at] = np.where(np.isnan(column), np.nan, np.searchsorted(cuts, column))

        with ThreadPoolExecutor(min(threads, 4)) as pool:  # each holds copies of a column
            list(pool.map(rank, self._cuts, self._cuts.values()))
        return values


def _layers(column_sets: Sequence[Sequence[int]], width: int) -> list[tuple[Array, Array]]:
    """Deal the sets into layers that share no column: (each column's set in the layer, the layer's sets).

    A column that is in no set gets the number after the last set's.
    """
    layers: list[tuple[Array, list[int]]] = []
    for index, columns in enumerate(map(list, column_sets)):
        layer = next((layer for layer in layers if (layer[0][columns] < 0).all()), None)
        if layer is None:
            layers.append(layer := (np.full(width, -1), []))
        layer[0][columns] = len(layer[1])
        layer[1].append(index)
    return [
        (np.where(set_of < 0, len(sets), set_of).astype(np.uint32), np.array(sets)) for set_of, sets in layers
    ]
