"""Errors whose true scores are known, and how often the 95% intervals hold them."""

import numpy as np
from scipy import stats
from scipy.signal import lfilter

from heldout.stats.function_metric import function_metric
from heldout.stats.intervals import Resampler, time_blocks
from heldout.tasks.regression.metrics import METRICS

NORMAL = {"rmse": 1.0, "mae": (2 / np.pi) ** 0.5, "p90": stats.norm.ppf(0.95), "correlation": 0.5**0.5}
STUDENT = {
    "rmse": (5 / 3) ** 0.5,
    "mae": stats.t(5).expect(abs),
    "p90": stats.t(5).ppf(0.95),
    "correlation": (3 / 8) ** 0.5,
}
FUNCTIONS = {
    "rmse": lambda actual, predicted, _: np.mean((actual - predicted) ** 2) ** 0.5,
    "mae": lambda actual, predicted, _: np.mean(np.abs(actual - predicted)),
    "p90": lambda actual, predicted, _: np.quantile(np.abs(actual - predicted), 0.9),
    "correlation": lambda actual, predicted, _: np.corrcoef(actual, predicted)[0, 1],
}


def normal(random, rows):
    return random.normal(size=rows), np.arange(rows), NORMAL


def heavy_tailed(random, rows):
    return random.standard_t(5, rows), np.arange(rows), STUDENT


def grouped(random, rows):
    """Groups of ten, with half the variance shared."""
    groups = np.arange(rows) // 10
    return (random.normal(size=rows)[groups] + random.normal(size=rows)) / 2**0.5, groups, NORMAL


def autocorrelated(random, rows, rho=0.8):
    errors = lfilter([(1 - rho**2) ** 0.5], [1, -rho], random.normal(size=rows + 100))[100:]
    return errors, time_blocks(np.arange(rows, dtype=float), errors), NORMAL


def coverage(case, rows, runs):
    held = dict.fromkeys(["rmse", "mae"], 0)
    for seed in range(runs):
        errors, units, truth = case(np.random.default_rng([1, seed]), rows)
        resampler = Resampler(units, seed=seed)
        for name in held:
            _, low, high = METRICS[name].interval(errors, np.zeros(rows), resampler)
            held[name] += low <= truth[name] <= high
    return {name: count / runs for name, count in held.items()}


def own_coverage(case, rows, runs):
    """The same for metrics that are given as functions. The predictions are standard normal."""
    held = dict.fromkeys(FUNCTIONS, 0)
    for seed in range(runs):
        random = np.random.default_rng([1, seed])
        errors, units, truth = case(random, rows)
        predicted, resampler = random.normal(size=rows), Resampler(units, seed=seed)
        for name, function in FUNCTIONS.items():
            metric = function_metric(name, function, name == "correlation", METRICS["rmse"].loss)
            _, low, high = metric.interval(predicted + errors, predicted, resampler)
            held[name] += low <= truth[name] <= high
    return {name: count / runs for name, count in held.items()}
