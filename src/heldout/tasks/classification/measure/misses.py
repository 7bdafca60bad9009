"""Predictions that stand in for missing ones, and count against the model."""

import numpy as np

from heldout._arrays import Floats


def missing_by(actual: Floats, misses: Floats, side: int) -> Floats:
    """Certainty of a wrong class, whatever the `misses`: any less may be on the right side of a cutoff.

    Among many classes, one side spreads the rows evenly over the wrong ones, and the other takes a neighbour.
    """
    if actual.ndim == 1:
        return 1 - actual
    rows, classes = actual.shape
    steps = 1 + np.arange(rows) % (classes - 1) if side > 0 else -1
    return np.asarray((actual.argmax(axis=1) + steps)[:, None] % classes == np.arange(classes), np.float64)
