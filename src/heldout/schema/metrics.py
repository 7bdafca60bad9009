"""What each metric is called and how it reads. Its mathematics is in stats/regression.py."""

from dataclasses import dataclass
from typing import Literal

MetricName = Literal["rmse", "mae", "medae", "mse", "max_error", "r2", "msle", "mape"]


@dataclass(frozen=True)
class MetricKind:
    label: str
    scale: Literal["target", "squared", "share", "plain"]
    meaning: str  # a sentence with a place for the value
    higher_is_better: bool = False


METRICS: dict[MetricName, MetricKind] = {
    "rmse": MetricKind("RMSE", "target", "The typical miss is {}, with large misses counting extra."),
    "mae": MetricKind("MAE", "target", "The average miss is {}."),
    "medae": MetricKind("MedAE", "target", "Half of the predictions are within {}."),
    "mse": MetricKind("MSE", "squared", "The square of the RMSE."),
    "max_error": MetricKind("Max error", "target", "The worst miss is {}."),
    "r2": MetricKind(
        "R²", "plain", "1 is perfect; 0 is as good as a flat line at the test mean.", higher_is_better=True
    ),
    "msle": MetricKind("MSLE", "plain", "The squared miss in logarithms, so it counts ratios."),
    "mape": MetricKind("MAPE", "share", "The average miss is {} of the actual value."),
}


def as_error(metric: MetricName) -> MetricName:
    """The metric in which "20% better" makes sense: R² has no such scale, but ranks models as RMSE does."""
    return "rmse" if metric == "r2" else metric
