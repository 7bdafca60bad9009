"""The table of regression metrics."""

from dataclasses import replace

import numpy as np

from heldout._arrays import Floats
from heldout.stats import weighted
from heldout.stats.metric import MEAN, MEAN_DISTANCE, Constant, Metric
from heldout.stats.scores import ExplainedScore, MaxScore, MedianScore, RootScore, UndefinedError


def _squared(actual: Floats, predicted: Floats) -> Floats:
    return (actual - predicted) ** 2


def _log(values: Floats, what: str) -> Floats:
    if values.min() <= -1:
        raise UndefinedError(f"It needs values above -1, and {what} is {values.min():.6g}.")
    return np.log1p(values)


def _squared_log(actual: Floats, predicted: Floats) -> Floats:
    return (_log(actual, "an actual value") - _log(predicted, "a prediction")) ** 2


def relative_errors(actual: Floats, predicted: Floats) -> Floats:
    """Each error as a share of the actual value; NaN where that is 0."""
    return (actual - predicted) / np.where(actual == 0, np.nan, np.abs(actual))


def _absolute_relative(actual: Floats, predicted: Floats) -> Floats:
    return np.abs(relative_errors(actual, predicted))


def _midrange(actual: Floats, weights: Floats | None) -> float:
    counted = actual if weights is None else actual[weights > 0]
    return float(counted.min() + counted.max()) / 2


def _log_mean(actual: Floats, weights: Floats | None) -> float:
    return float(np.expm1(weighted.mean(_log(actual, "a training value"), weights)))


def _relative_median(actual: Floats, weights: Floats | None) -> float:
    pull = (1 if weights is None else weights) / np.where(actual == 0, np.inf, np.abs(actual))
    return weighted.median(actual, pull) if pull.any() else 0.0


RMSE = Metric("RMSE", "The misses average {} when large ones count extra.", _squared, MEAN, RootScore)

METRICS: dict[str, Metric] = {
    "rmse": RMSE,
    "mae": MEAN_DISTANCE,
    "medae": replace(
        MEAN_DISTANCE, label="MedAE", meaning="Half of the predictions are within {}.", kind=MedianScore
    ),
    "mse": Metric("MSE", "The square of the RMSE.", _squared, MEAN, scale="squared", is_in_squares=True),
    "max_error": Metric(
        "Max error", "The worst miss is {}.", MEAN_DISTANCE.loss, Constant("midrange", _midrange), MaxScore
    ),
    "r2": Metric(
        "R²",
        "1 is perfect; 0 is as good as a flat line at the test mean.",
        _squared,
        MEAN,
        ExplainedScore,
        scale="plain",
        higher_is_better=True,
        ranks_as=RMSE,
    ),
    "msle": Metric(
        "MSLE",
        "The squared miss in logarithms, so it counts ratios.",
        _squared_log,
        Constant("geometric mean", _log_mean),
        scale="plain",
        is_in_squares=True,
    ),
    "mape": Metric(
        "MAPE",
        "The average miss is {} of the actual value.",
        _absolute_relative,
        Constant("weighted median", _relative_median, adds_up=False),
        scale="share",
    ),
}
