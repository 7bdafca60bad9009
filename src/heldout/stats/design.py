"""What groups and weights do to figures that are usually worked out for independent rows."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.stats import weighted
from heldout.stats.intervals import Interval, Resampler

_Z = 1.96


def design_effect(resampler: Resampler, values: Floats) -> float:
    """How many of these rows are worth one independent row, for the mean of `values`."""
    weights = resampler.weights
    least = 1.0 if weights is None else float(np.mean(weights**2) / np.mean(weights) ** 2)
    if weights is None and resampler.unit_count == len(values):
        return least
    variance = weighted.variance(values, weights) / max(len(values) - 1, 1)
    return max(least, resampler.standard_error(values) ** 2 / variance) if variance > 0 else least


def share_of(resampler: Resampler, holds: Floats) -> Interval:
    """Wilson's interval, which has a width even where no row holds, or all do."""
    share, rows = weighted.mean(holds, resampler.weights), len(holds) / design_effect(resampler, holds)
    low, high = wilson(share, _Z**2 / rows)
    return Interval(share, min(low, share), max(high, share)).clipped(0, 1)


def wilson(share: float, pull: float) -> tuple[float, float]:
    """The ends of the interval. `pull` is z² over the number of rows."""
    centre, reach = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)


def cross_folds(resampler: Resampler, count: int = 5) -> list[tuple[Ints, Ints]]:
    """The rows to learn from and the rows to apply that to, with each unit on one side. It takes two units."""
    fold = resampler.pools % count
    return [(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in np.unique(fold)]
