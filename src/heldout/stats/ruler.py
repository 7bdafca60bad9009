"""How the misses of a model and of its clones are set against each other."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._arrays import Floats
from heldout.stats.intervals import Interval, Resampler
from heldout.stats.metric import MEAN_DISTANCE

_CAPPED_FROM = 0.98
_CLEARLY_LESS = 0.7
_SAME = 1e-3  # of the distance between the two kinds of clone
_ROUNDING = 1e-6  # of the typical miss


@dataclass(frozen=True)
class Ruler:
    """For a target of numbers, where a few wild misses must decide nothing."""

    actual: Floats
    honest: Floats  # the misses of a clone that was fitted on the training rows

    def amounts(self, misses: Floats) -> Floats:
        """What each row counts for."""
        return np.asarray(np.abs(misses).clip(max=self._cap))

    def error(self, misses: Floats) -> float:
        return float(self.amounts(misses).mean())

    def gain(self, ours: Floats, clone: Floats, resampler: Resampler) -> Interval:
        """The share of the clone's error that the model lacks."""
        return MEAN_DISTANCE.gain(np.zeros(len(ours)), self.amounts(ours), self.amounts(clone), resampler)

    def equals_honest(self, ours: Floats) -> bool:
        typical = max(self.error(self.honest), _ROUNDING * np.abs(self.actual).max())
        return bool(_distance(ours, self.honest) <= _ROUNDING * typical)

    def equals_exposed(self, ours: Floats, exposed: Floats) -> bool:
        return _distance(ours, exposed) <= _SAME * _distance(self.honest, exposed)

    def is_clearly_less(self, misses: Floats, others: Floats) -> bool:
        return self._typical(misses) < _CLEARLY_LESS * self._typical(others)

    def _typical(self, misses: Floats) -> float:
        return float(np.median(np.abs(misses)))

    @cached_property
    def _cap(self) -> float:
        return float(np.quantile(np.abs(self.honest), _CAPPED_FROM))


def _distance(first: Floats, second: Floats) -> float:
    """So that a few changed predictions do not hide that the rest are the same."""
    return float(np.quantile(np.abs(first - second), 0.75, method="lower"))
