"""The eight regression metrics."""

import numpy as np

from heldout._arrays import Floats
from heldout.stats import weighted
from heldout.stats.metric import ExplainedMetric, MaxMetric, MedianMetric, Metric, RootMetric, UndefinedError


def _squared(actual: Floats, predicted: Floats) -> Floats:
    return (actual - predicted) ** 2


def _absolute(actual: Floats, predicted: Floats) -> Floats:
    return np.abs(actual - predicted)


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
    if not actual.any():
        raise UndefinedError("Every actual value is 0, so no error is a percentage of it.")
    return np.abs(relative_errors(actual, predicted))


def _midrange(actual: Floats, weights: Floats | None) -> float:
    counted = actual if weights is None else actual[weights > 0]
    return float(counted.min() + counted.max()) / 2


def _log_mean(actual: Floats, weights: Floats | None) -> float:
    return float(np.expm1(weighted.mean(_log(actual, "a training value"), weights)))


def _relative_median(actual: Floats, weights: Floats | None) -> float:
    pull = (1 if weights is None else weights) / np.where(actual == 0, np.inf, np.abs(actual))
    return weighted.median(actual, pull) if pull.any() else 0.0


REGRESSION_METRICS: dict[str, Metric] = {
    "rmse": RootMetric(_squared, weighted.mean),
    "mae": Metric(_absolute, weighted.median),
    "medae": MedianMetric(_absolute, weighted.median),
    "mse": Metric(_squared, weighted.mean),
    "max_error": MaxMetric(_absolute, _midrange),
    "r2": ExplainedMetric(_squared, weighted.mean),
    "msle": Metric(_squared_log, _log_mean),
    "mape": Metric(_absolute_relative, _relative_median),
}
RMSE = REGRESSION_METRICS["rmse"]
