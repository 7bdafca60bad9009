"""How far a planted fault moves the Brier score, from scikit-learn's refits or the planted truth."""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

FOLDS = 5


def size(rule, planted):
    """The Brier score with the fault laid bare, over that without, less 1. None if it is no fault of the score."""
    table, settings, columns, key, sound = planted
    (x, y), model = _parted(table, settings), _model(settings)
    if "prediction" in settings:
        return _brier(y, table[settings["prediction"]]) / sound - 1
    if "test" in settings:
        test_x, test_y = _parted(settings["test"], settings)
        sound = sound or _brier(test_y, settings["model"].predict_proba(test_x))
        return _over(_brier(test_y, model.fit(x, y).predict_proba(test_x)), sound)
    if sound:
        return _over(_in_folds(model, x, y), sound)
    if rule == "target-leak":
        honest = _in_folds(model, x.drop(columns=list(columns)), y)
    elif rule == "future-in-train":
        late = key >= np.quantile(key, 0.8)
        honest = _brier(y[late], model.fit(x[~late], y[~late]).predict_proba(x[late]), np.unique(y))
    elif key is not None:
        honest = _in_folds(model, x, y, key)
    else:
        return None
    return _over(honest, _in_folds(model, x, y))


def _over(worse, better):
    return worse / max(better, 1e-12) - 1


def _brier(y, predicted, classes=None):
    return brier_score_loss(
        y, predicted, labels=classes, pos_label="yes" if np.ndim(predicted) == 1 else None
    )


def _in_folds(model, x, y, groups=None):
    folds = (StratifiedKFold if groups is None else GroupKFold)(FOLDS, shuffle=True, random_state=0)
    return _brier(y, cross_val_predict(model, x, y, groups=groups, cv=folds, method="predict_proba"))


def _parted(table, settings):
    """No built-in model reads dates."""
    frame = pd.DataFrame(table)
    x = frame.drop(columns=["y", settings.get("drop", "y")]).select_dtypes(exclude="datetime")
    return x, frame["y"].to_numpy(str)


def _model(settings):
    model = settings.get("model", "linear")
    if not isinstance(model, str):
        return clone(model)
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(
        make_column_transformer(
            (levels, make_column_selector(dtype_exclude="number")), remainder=StandardScaler()
        ),
        LogisticRegression() if model == "linear" else HistGradientBoostingClassifier(random_state=0),
    )
