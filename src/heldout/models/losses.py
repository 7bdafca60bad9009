"""A model's squared errors with columns shuffled."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Model
from heldout.models.shuffles import shuffled_predictions


class ShuffledLosses(NamedTuple):
    by_repeat: Floats  # sets by repeats: the weighted mean squared error
    by_row: Floats  # sets by rows: the squared error, averaged over the repeats
    path: Literal["linear", "trees", "general"]


def shuffled_losses(
    model: Model,
    rows: Ints,
    actual: Floats,
    weights: Floats | None,
    column_sets: Sequence[Sequence[str]],
    repeats: int,
    seed: int,
) -> ShuffledLosses:
    """`actual` and `weights` have one value for each of `rows`. Each set is shuffled as one."""
    by_repeat, by_row = np.empty((len(column_sets), repeats)), np.zeros((len(column_sets), len(rows)))
    for index, first, predictions in shuffled_predictions(model, rows, column_sets, repeats, seed):
        squares = (predictions - actual) ** 2
        by_repeat[index, first : first + len(squares)] = np.average(squares, axis=1, weights=weights)
        by_row[index] += squares.sum(axis=0) / repeats
    return ShuffledLosses(by_repeat, by_row, "general")
