"""What each metric is called and how it reads. Its mathematics is in stats/regression.py."""

from dataclasses import dataclass
from typing import Literal

MetricName = Literal["rmse", "mae", "medae", "mse", "max_error", "r2", "msle", "mape"]


@dataclass(frozen=True)
class MetricKind:
    label: str
    scale: Literal["target", "squared", "share", "plain"]
    higher_is_better: bool = False


METRICS: dict[MetricName, MetricKind] = {
    "rmse": MetricKind("RMSE", "target"),
    "mae": MetricKind("MAE", "target"),
    "medae": MetricKind("MedAE", "target"),
    "mse": MetricKind("MSE", "squared"),
    "max_error": MetricKind("Max error", "target"),
    "r2": MetricKind("R²", "plain", higher_is_better=True),
    "msle": MetricKind("MSLE", "plain"),
    "mape": MetricKind("MAPE", "share"),
}


def as_error(metric: MetricName) -> MetricName:
    """The metric in which "20% better" makes sense: R² has no such scale, but ranks models as RMSE does."""
    return "rmse" if metric == "r2" else metric
