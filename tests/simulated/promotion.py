"""Pairs of models with a known gain, and how often `compare` promotes the challenger."""

import numpy as np
from scipy.signal import lfilter

import heldout

ROWS = 1000


def independent(random):
    return random.normal(size=ROWS)


def heavy_tailed(random):
    return random.standard_t(4, ROWS)


def grouped(random):
    """Each model suits some of the 50 groups better than others."""
    return (random.normal(size=50).repeat(20) + random.normal(size=ROWS)) / 2**0.5


def autocorrelated(random):
    return lfilter([0.6], [1, -0.8], random.normal(size=ROWS))


DECLARED = {grouped: {"same": "group"}, autocorrelated: {"time": "day"}}


def promotions(errors, gain, runs, shared=0.5):
    """The share of runs that promote. `shared` of the errors' variance is common to both models."""
    promoted = 0
    for seed in range(runs):
        random = np.random.default_rng([2, seed])
        y, common = 5 * random.normal(size=ROWS), shared**0.5 * errors(random)
        old, new = (common + (1 - shared) ** 0.5 * errors(random) for _ in range(2))
        table = {"y": y, "old": y + old, "new": y + (1 - gain) * new}
        table |= (
            {"group": np.arange(ROWS) // 20}
            if errors is grouped
            else {"day": np.arange(ROWS)}
            if errors is autocorrelated
            else {}
        )
        report = heldout.compare(
            table, target="y", champion="old", challenger="new", **DECLARED.get(errors, {})
        )
        promoted += report.decision == "promote"
    return promoted / runs
