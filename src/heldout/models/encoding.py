"""What the built-in models learn about one column from the training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.tables.table import Table

_UNSEEN = -1  # as an index, the entry after those of the levels
_LEVELS_A_COLUMN = 250  # histogram boosting takes at most 255


@dataclass(frozen=True)
class Standard:
    """A number's training mean and spread."""

    mean: float
    spread: float

    @classmethod
    def learn(cls, values: Floats, weights: Floats | None) -> "Standard | None":
        """None for values that never vary."""
        missing = np.isnan(values)
        if missing.any():
            values, weights = values[~missing], None if weights is None else weights[~missing]
        if not len(values) or not (span := float(np.ptp(values))):
            return None
        mean = float(np.average(values, weights=weights))
        # In units of the span, so that the squares neither overflow nor vanish.
        return cls(mean, span * float(np.sqrt(np.average(((values - mean) / span) ** 2, weights=weights))))

    def __call__(self, values: Floats) -> Floats:
        """Standard deviations from the mean. A missing value stands at the mean."""
        scores = values - self.mean
        scores /= self.spread
        scores[np.isnan(scores)] = 0
        return scores


@dataclass(frozen=True)
class Levels:
    """A category's training levels, numbered from 0. Missing is a level; the rarest may share one number."""

    slots: Ints  # by `_position`; the last stands for every later code
    count: int

    def __call__(self, codes: Floats) -> Ints:
        """Each code's number, or -1 for a level that training did not see."""
        return self.slots.take(_position(codes), mode="clip")


def learn_levels(
    table: Table, columns: Sequence[str], rows: Ints, weights: Floats | None, *, most: int | None = None
) -> Mapping[str, Levels]:
    """The levels of those categories that vary on `rows`; about `most` of them over all columns."""
    sizes = {name: np.bincount(_position(table.numbers(name)[rows]), weights) for name in columns}
    counts = np.array([np.count_nonzero(size) for size in sizes.values()])
    cap = _LEVELS_A_COLUMN
    while most and cap > 2 and np.minimum(counts, cap).sum() > most:
        cap -= 1
    levels = {}
    for (name, size), count in zip(sizes.items(), counts, strict=True):
        if count > 1:
            slots = np.full(len(size) + 1, _UNSEEN)
            slots[np.argsort(-size, kind="stable")[:count]] = np.minimum(np.arange(count), cap - 1)
            levels[name] = Levels(slots, int(min(count, cap)))
    return levels


def _position(codes: Floats) -> Ints:
    """0 for missing, then the codes from 1."""
    return np.fmax(codes + 1, 0).astype(np.int64)
