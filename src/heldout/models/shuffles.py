"""Predictions with columns shuffled exactly as scikit-learn's permutation importance shuffles them."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Model

_CELLS_A_CALL = 1 << 22  # 32 MB of float64, of which a model may hold a few copies
_ROWS_A_CALL = 1 << 19


def shuffle_orders(count: int, seed: int) -> Iterator[Ints]:
    """For each repeat, the position whose value each of `count` rows takes. All columns share them."""
    random = np.random.RandomState(np.random.RandomState(seed).randint(2**31, dtype=np.int64))
    step, order = np.arange(count), np.arange(count)
    while True:
        random.shuffle(step)
        order = order[step]  # each repeat shuffles the column as the last one left it
        yield order


def shuffled_predictions(
    model: Model, rows: Ints, column_sets: Sequence[Sequence[str]], repeats: int, seed: int
) -> Iterator[tuple[int, int, Floats]]:
    """Yield (which set, first repeat, predictions of shape (some repeats, rows)), each set shuffled as one.

    Every pair of set and repeat comes once, in no promised order.
    """
    rows_a_call = max(1, min(_ROWS_A_CALL, _CELLS_A_CALL // max(1, len(model.columns))))
    batch = max(1, rows_a_call // max(1, len(rows)))
    orders = shuffle_orders(len(rows), seed)
    for first in range(0, repeats, batch):
        count = min(batch, repeats - first)
        own, donors = np.tile(rows, count), rows[np.concatenate(list(islice(orders, count)))]
        for index, columns in enumerate(column_sets):
            predictions = np.empty(len(own))
            for start in range(0, len(own), rows_a_call):
                part = slice(start, start + rows_a_call)
                predictions[part] = model.predict(own[part], dict.fromkeys(columns, donors[part]))
            yield index, first, predictions.reshape(count, len(rows))
