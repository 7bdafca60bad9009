"""Which reader a model needs."""

from typing import Any

from heldout._arrays import Floats
from heldout.importance.ensembles.ensemble import Ensemble
from heldout.importance.ensembles.from_lightgbm import read_lightgbm
from heldout.importance.ensembles.from_sklearn import read_boosting, read_forest, read_histogram_boosting
from heldout.importance.ensembles.from_xgboost import read_xgboost
from heldout.importance.ensembles.nodes import UnsupportedError

# By exact class, since a subclass may predict in its own way.
_READERS = {
    "sklearn.DecisionTreeRegressor": read_forest,
    "sklearn.ExtraTreeRegressor": read_forest,
    "sklearn.RandomForestRegressor": read_forest,
    "sklearn.ExtraTreesRegressor": read_forest,
    "sklearn.GradientBoostingRegressor": read_boosting,
    "sklearn.HistGradientBoostingRegressor": read_histogram_boosting,
    "lightgbm.LGBMRegressor": read_lightgbm,
    "lightgbm.Booster": read_lightgbm,
    "xgboost.XGBRegressor": read_xgboost,
    "xgboost.XGBRFRegressor": read_xgboost,
    "xgboost.Booster": read_xgboost,
}


def read_ensemble(estimator: Any, data: Any) -> tuple[Ensemble, Floats] | None:
    """The trees, and `data` as they read it, column for column. None if either is not supported."""
    kind = type(estimator)
    reader = _READERS.get(f"{kind.__module__.partition('.')[0]}.{kind.__name__}")
    if reader is None or hasattr(data, "tocsr"):
        return None
    try:
        return reader(estimator, data)
    except (UnsupportedError, ValueError, TypeError, AttributeError, KeyError):
        # An unfitted model or unreadable data is for the model's own `predict` to explain.
        return None
