"""From the sums that a classifier adds up to its probabilities.

Two classes have one sum, which stands for the second. More have one each, along the last axis.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._arrays import Floats


@dataclass(frozen=True)
class Link:
    is_of_many: bool
    is_log_odds: bool = True  # a forest's sums are probabilities already
    precision: type[np.floating[Any]] = np.float64  # in which the model gives them

    @property
    def middle(self) -> float:
        """The sum at which two classes are equally likely."""
        return 0.0 if self.is_log_odds else 0.5

    def __call__(self, sums: Floats) -> Floats:
        if not self.is_log_odds:
            return sums
        if self.is_of_many:
            odds = np.subtract(sums, sums.max(axis=-1, keepdims=True), dtype=self.precision)
            np.exp(odds, out=odds)
            odds /= odds.sum(axis=-1, keepdims=True)
            return np.asarray(odds, np.float64)
        against = np.negative(sums, dtype=self.precision)
        with np.errstate(over="ignore"):
            np.exp(against, out=against)
        against += 1
        return np.asarray(np.reciprocal(against, out=against), np.float64)
