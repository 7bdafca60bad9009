"""Bands of about equal size."""

import numpy as np

from heldout._arrays import Floats, Ints


def equal_bands(values: Floats, count: int) -> Ints:
    """Label rows from 0 by rising value, in up to `count` bands of about equal size. Ties stay together."""
    cuts = np.unique(np.quantile(values, np.arange(1, count) / count, method="higher"))
    return np.searchsorted(cuts[cuts > values.min()], values, side="right")
