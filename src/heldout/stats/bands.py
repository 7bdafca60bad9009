"""Bands of about equal size."""

import numpy as np

from heldout._arrays import Floats, Ints


def equal_bands(values: Floats, count: int) -> Ints:
    """Label rows from 0 by rising value, in up to `count` bands of about equal size. Ties stay together."""
    return np.searchsorted(_cuts(values, count), values, side="right")


def bands_like(known: Floats, values: Floats, count: int) -> Floats:
    """Which of the `known` values' equal bands these fall in. NaN stays NaN."""
    return np.where(np.isnan(values), np.nan, np.searchsorted(_cuts(known, count), values, side="right"))


def _cuts(values: Floats, count: int) -> Floats:
    cuts = np.unique(np.quantile(values, np.arange(1, count) / count, method="higher"))
    return np.asarray(cuts[cuts > values.min()])
