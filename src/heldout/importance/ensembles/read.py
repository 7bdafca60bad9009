"""Which reader a model needs."""

from typing import Any

from heldout.importance.ensembles.ensemble import Reading
from heldout.importance.ensembles.from_lightgbm import read_lightgbm
from heldout.importance.ensembles.from_sklearn import read_boosting, read_forest, read_histogram_boosting
from heldout.importance.ensembles.from_xgboost import read_xgboost
from heldout.importance.ensembles.nodes import UnsupportedError

# By exact class, since a subclass may predict in its own way. Each is a regressor's or a classifier's.
_READERS = {
    "sklearn.DecisionTree": read_forest,
    "sklearn.ExtraTree": read_forest,
    "sklearn.RandomForest": read_forest,
    "sklearn.ExtraTrees": read_forest,
    "sklearn.GradientBoosting": read_boosting,
    "sklearn.HistGradientBoosting": read_histogram_boosting,
    "lightgbm.LGBM": read_lightgbm,
    "lightgbm.Booster": read_lightgbm,
    "xgboost.XGB": read_xgboost,
    "xgboost.XGBRF": read_xgboost,
    "xgboost.Booster": read_xgboost,
}


def read_ensembles(estimator: Any, data: Any) -> Reading | None:
    """None if the model or the data is not supported."""
    kind = type(estimator)
    name = kind.__name__.removesuffix("Regressor").removesuffix("Classifier")
    reader = _READERS.get(f"{kind.__module__.partition('.')[0]}.{name}")
    if reader is None or hasattr(data, "tocsr"):
        return None
    try:
        return reader(estimator, data)
    except (UnsupportedError, ValueError, TypeError, AttributeError, KeyError):
        # An unfitted model or unreadable data is for the model's own `predict` to explain.
        return None
