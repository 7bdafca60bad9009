"""Predictions that stand in for missing ones, and count against the model."""

import numpy as np

from heldout._arrays import Floats


def missing_by(actual: Floats, misses: Floats, side: int) -> Floats:
    if actual.ndim == 1:
        return np.abs(actual - misses.clip(max=1))
    moved = (misses / 2**0.5).clip(max=1)[:, None]
    return np.asarray(actual + moved * (np.roll(actual, side, axis=1) - actual))
