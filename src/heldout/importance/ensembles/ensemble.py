"""Predictions of a sum of trees, with sets of columns shuffled."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from operator import itemgetter
from types import ModuleType
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout.importance.ensembles import box_arrays
from heldout.importance.ensembles.boxes import Boxes, may_fit, to_boxes
from heldout.importance.ensembles.nodes import Array, Trees
from heldout.importance.links import Link

Sets = Sequence[Sequence[int]]
_Fill = Callable[[Floats, int, int, int], None]  # the chunk, its first row, and the rows to fill

_CHUNK_CELLS = 1 << 20  # 8 MB of predictions
_CELLS_OF_ALL_OUTPUTS = 1 << 21
_ROWS_IN_CACHE = 1 << 10
# Rows times columns that go down a tree together: a big tree is fetched from memory for each such block.
_FEWEST_CELLS, _MOST_CELLS = 1_280, 12_000
_SPLIT = np.dtype(
    [("left", "i4"), ("right", "i4"), ("threshold", "f4"), ("test", "u4")],
    align=True,
)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Predicts `link(offset + scale * sum of leaves)`. `single` says that it reads its inputs as float32."""

    trees: Trees
    single: bool
    offset: float = 0.0
    scale: float = 1.0
    link: Callable[[Floats], Floats] = np.asarray

    def is_compiled(self, column_sets: Sets) -> bool:
        """False if predictions with these sets would wait for the compiler."""
        from heldout.importance.ensembles import box_kernel, kernel

        return kernel.is_compiled(box_kernel.search if self._boxes_for(column_sets) else kernel.walk)

    def has_boxes(self, column_sets: Sets) -> bool:
        """If so, these sets can do without the compiler."""
        return self._boxes_for(column_sets) is not None

    def predict(self, matrix: Floats, column_sets: Sets, threads: int, *, compiles: bool = True) -> Floats:
        """With nothing shuffled, by the kernel that these sets take."""
        unmoved, widest = np.arange(len(matrix))[None], max(column_sets, key=len)
        chunks = self.shuffled_rows(matrix, unmoved, [widest], threads, compiles=compiles)
        return np.concatenate([predictions[0, 0] for _, predictions in chunks])

    def shuffled_rows(
        self,
        matrix: Floats,
        orders: Array,
        column_sets: Sets,
        threads: int,
        outputs: int = 1,
        *,
        compiles: bool = True,
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield (rows, predictions of shape (sets, repeats, those rows)), from the first row to the last.

        In repeat r, row i takes the set's values from row `orders[r, i]`. The chunks are smaller if
        the caller holds those of many `outputs` at once. Unless it `compiles`, NumPy searches the boxes.
        """
        # The kernels check no bounds.
        if matrix.shape[1] <= self.trees.column.max(initial=0) or orders.shape[1] != len(matrix):
            raise ValueError(
                f"A matrix of {matrix.shape} does not fit the trees and orders of {orders.shape}."
            )
        if orders.size and not 0 <= orders.min() <= orders.max() < len(matrix):
            raise ValueError("An order names a row that the matrix does not have.")
        boxes = self._boxes_for(column_sets)
        fill = (partial(self._searcher, boxes, compiles) if boxes else self._walker)(
            matrix, orders, column_sets
        )
        cells = min(_CHUNK_CELLS, _CELLS_OF_ALL_OUTPUTS // outputs)
        return self._chunks(fill, (len(column_sets), *orders.shape), cells, bool(boxes), threads)

    def _chunks(
        self, fill: _Fill, shape: tuple[int, ...], cells: int, is_by_row: bool, threads: int
    ) -> Iterator[tuple[slice, Floats]]:
        sets, repeats, count = shape
        step = max(1, cells // max(1, sets * repeats))

        def begin(start: int) -> tuple[slice, Floats, Iterator[None]]:
            stop = min(count, start + step)
            out = np.empty((sets, repeats, stop - start), order="F" if is_by_row else "C")
            edges = np.linspace(start, stop, 1 + min(threads, stop - start), dtype=int).tolist()
            return slice(start, stop), out, pool.map(partial(fill, out, start), edges[:-1], edges[1:])

        with ThreadPoolExecutor(threads) as pool:
            begun = map(begin, range(0, count, step))
            if threads > 1:  # the next chunk is filled while the caller works on this one
                begun = map(itemgetter(0), pairwise(chain(begun, [None])))
            for rows, out, work in begun:
                list(work)
                yield rows, self.link(out)

    def _boxes_for(self, column_sets: Sets) -> Boxes | None:
        return self._boxes if all(len(columns) <= 1 for columns in column_sets) else None

    def _searcher(
        self, boxes: Boxes, compiles: bool, matrix: Floats, orders: Array, column_sets: Sets
    ) -> _Fill:
        kernel: ModuleType = box_arrays
        if compiles:
            from heldout.importance.ensembles import box_kernel

            kernel = box_kernel
        position = {column: at for at, column in enumerate(self._cuts)}
        unread = len(position)
        targets = np.array([position.get(each[0], unread) if each else unread for each in column_sets], "u4")
        slots = np.zeros((len(matrix), unread + 1), np.uint16)
        for start in range(0, len(matrix), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            values = np.array(self._rounded(matrix[rows, list(position)]), np.float64, order="C")
            kernel.locate(values, boxes.tops, boxes.edges, slots[rows])
        has_missing = bool((slots[:, :unread] == boxes.edges[1:] - 1).any())

        def fill(out: Floats, origin: int, start: int, stop: int) -> None:
            donors = np.array(orders[:, start:stop].T, np.int64, order="C")
            part = out.T[start - origin : stop - origin]
            kernel.search(boxes, self.offset, self.scale, slots, has_missing, start, donors, targets, part)

        return fill

    def _walker(self, matrix: Floats, orders: Array, column_sets: Sets) -> _Fill:
        from heldout.importance.ensembles import kernel

        with np.errstate(over="ignore"):
            values = np.array(matrix, np.float32, order="C")
        if not self.single:  # a rank among the thresholds is exact in float32, where a float64 is not
            for at, cuts in self._cuts.items():
                column = np.ascontiguousarray(matrix[:, at])
                values[:, at] = np.where(np.isnan(column), np.nan, np.searchsorted(cuts, column))
        count, width = values.shape
        layers = _layers(column_sets, width)
        splits, trees = self._splits, self.trees
        cells = min(max(len(splits) // len(trees.roots), _FEWEST_CELLS), _MOST_CELLS)
        block = max(8, min(count, cells // max(width, len(column_sets))))

        def fill(out: Floats, origin: int, start: int, stop: int) -> None:
            for first in range(0, len(orders), kernel.REPEATS):
                donors = np.array(orders[first : first + kernel.REPEATS, start:stop].T, np.int64, order="C")
                for set_of, targets in layers:
                    kernel.walk(
                        *(trees.roots, splits, trees.leaves, trees.bitsets, self.offset, self.scale),
                        *(values, start, donors, set_of, targets, block, out, first, start - origin),
                    )

        return fill

    def _rounded(self, values: Floats) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(values, np.float32 if self.single else np.float64)

    @cached_property
    def _boxes(self) -> Boxes | None:
        return to_boxes(self.trees, self._cuts) if may_fit(self.trees) else None

    @cached_property
    def _cuts(self) -> dict[int, Floats]:
        """Each column's thresholds."""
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
        for at, cuts in () if self.single else self._cuts.items():
            here = trees.column == at
            threshold[here] = np.searchsorted(cuts, trees.threshold[here])
        bits[trees.categorical] = trees.threshold[trees.categorical]
        splits["threshold"] = threshold
        return splits


class Reading(NamedTuple):
    members: Sequence[Ensemble]  # one, or with three classes or more, one for each
    matrix: Floats  # the data as they read it, column for column
    link: Link | None = None  # a classifier's


def _layers(column_sets: Sets, width: int) -> list[tuple[Array, Array]]:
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
