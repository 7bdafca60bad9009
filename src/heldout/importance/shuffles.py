"""Predictions with columns shuffled exactly as scikit-learn's permutation importance does."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.batches import rows_a_call, slices
from heldout.models.model import Model

_CELLS_OF_ORDERS = 1 << 23  # 32 MB


def shuffler(random: np.random.RandomState) -> np.random.RandomState:
    """The generator that the shuffles come from. It takes one draw from `random`."""
    return np.random.RandomState(random.randint(2**31, dtype=np.int64))


def shuffle_orders(count: int, seed: int | np.random.RandomState) -> Iterator[Ints]:
    """For each repeat, the position whose value each of `count` rows takes. All columns share them.

    `seed` is the user's number, or else a `shuffler`, which is left as it is.
    """
    random = (
        deepcopy(seed) if isinstance(seed, np.random.RandomState) else shuffler(np.random.RandomState(seed))
    )
    step, order = np.arange(count), np.arange(count)
    while True:
        random.shuffle(step)
        order = order.take(step)  # each repeat shuffles the column as the last one left it
        yield order


def order_blocks(
    orders: Iterator[Ints], count: int, repeats: int, most: int | None = None
) -> Iterator[tuple[slice, Ints]]:
    """Yield (which repeats, their orders of shape (repeats, `count`)): as many as fit in memory, or `most`."""
    size = max(1, min(most or repeats, _CELLS_OF_ORDERS // max(1, count)))
    for first in range(0, repeats, size):
        last = min(first + size, repeats)
        yield slice(first, last), np.fromiter(orders, np.dtype((np.int32, (count,))), last - first)


@dataclass(frozen=True)
class Shuffles:
    count: int
    repeats: int
    random: np.random.RandomState

    def blocks(self, most: int | None = None) -> Iterator[tuple[slice, Ints]]:
        return order_blocks(shuffle_orders(self.count, self.random), self.count, self.repeats, most)


def shuffled_predictions(
    model: Model, rows: Ints, column_sets: Sequence[Sequence[str]], repeats: int, seed: int
) -> Iterator[tuple[int, int, Floats]]:
    """Yield (which set, first repeat, predictions of shape (some repeats, rows)), each set shuffled as one.

    Many classes add a last axis. Every pair of set and repeat comes once, in no promised order.
    """
    step = rows_a_call(max(len(model.columns), model.predict(rows[:1]).size))
    orders = shuffle_orders(len(rows), seed)
    for which, block in order_blocks(orders, len(rows), repeats, max(1, step // len(rows))):
        own, donors = np.tile(rows, len(block)), rows[block.ravel()]
        for index, columns in enumerate(column_sets):
            predictions = np.concatenate(
                [
                    model.predict(own[part], dict.fromkeys(columns, donors[part]))
                    for part in slices(len(own), step)
                ]
            )
            yield index, which.start, predictions.reshape(*block.shape, *predictions.shape[1:])
