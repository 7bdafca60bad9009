"""The truth about a table, from scikit-learn alone."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.base import is_classifier
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder

from benchmarks.real_tables.cases import Loaded

MODELS = ("pipeline", "linear", "boosting", "forest")
FOLDS, REPEATS = 5, 3
CACHE = Path.home() / ".cache" / "heldout-benchmarks"
_MOST_LEVELS = 250
_GENTLE_CLASSIFIER = partial(HistGradientBoostingClassifier, l2_regularization=5, max_leaf_nodes=8)


def pipeline(task="regression"):
    """The model that both heldout and the refits get. Text that occurs once is all one level to it."""
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, min_frequency=2)
    # Without a penalty, so few rows a leaf make probabilities far too sure.
    boosting = HistGradientBoostingRegressor if task == "regression" else _GENTLE_CLASSIFIER
    return make_pipeline(
        make_column_transformer(
            (codes, make_column_selector(dtype_exclude="number")), remainder="passthrough"
        ),
        boosting(max_iter=40, learning_rate=0.2, min_samples_leaf=10, early_stopping=False, random_state=0),
    )


def estimator(model, x, task="regression"):
    """The pipeline, or scikit-learn's counterpart of a built-in model. Those read no dates and no free text."""
    if model == "pipeline":
        return pipeline(task)
    classifies = task == "classification"
    numbers = list(x.select_dtypes("number"))
    levels = [name for name in x if name not in numbers and _is_category(x[name])]
    if model == "linear":
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        final = LogisticRegression(max_iter=300) if classifies else Ridge(alpha=1e-6)
    elif model == "forest":
        encoder = TargetEncoder(target_type="auto" if classifies else "continuous")
        final = (RandomForestClassifier if classifies else RandomForestRegressor)(50, random_state=0)
    else:
        encoder = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=_MOST_LEVELS
        )
        boosting = _GENTLE_CLASSIFIER if classifies else HistGradientBoostingRegressor
        final = boosting(categorical_features=range(len(levels)) or None, random_state=0)
    scaled = make_pipeline(SimpleImputer(), StandardScaler()) if model == "linear" else "passthrough"
    return make_pipeline(make_column_transformer((encoder, levels), (scaled, numbers)), final)


def _is_category(column):
    is_date = column.dropna().astype(str).str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    return not is_date and column.nunique() <= len(column) / 2


def rmse(errors):
    """Repeats × rows × classes are summed over the classes, so that it is the root of the Brier score."""
    return float(np.sqrt(np.mean(np.square(errors)) * (errors.shape[2] if np.ndim(errors) == 3 else 1)))


def out_of_fold(model, x, y, groups=None, repeats=REPEATS):
    """Each row's error under shuffled folds, which keep any groups whole. One line for each repeat."""
    splitter = GroupKFold if groups is not None else StratifiedKFold if is_classifier(model) else KFold
    folds = (splitter(FOLDS, shuffle=True, random_state=seed) for seed in range(repeats))
    if is_classifier(model):
        shares = (
            cross_val_predict(model, x, y, groups=groups, cv=each, method="predict_proba") for each in folds
        )
        errors = np.eye(y.max() + 1)[y] - np.array(list(shares))
        return errors[..., 1] if y.max() == 1 else errors
    return np.array([y - cross_val_predict(model, x, y, groups=groups, cv=each) for each in folds])


def on_the_last_fifth(model, x, y, moments):
    """Errors on the latest rows. The cut falls between two moments."""
    cuts = np.unique(moments)[1:]
    late = moments >= cuts[np.argmin([abs(np.mean(moments >= cut) - 0.2) for cut in cuts])]
    return y[late] - model.fit(x[~late], y[~late]).predict(x[late])


@dataclass(frozen=True)
class Refits:
    """The errors of one model on one table. They are kept on disk, under the model and the data themselves."""

    table: Loaded
    model: str
    cache: Path | None = CACHE

    def random(self, without=()):
        return self._errors(out_of_fold, without)

    def grouped(self, groups):
        return self._errors(out_of_fold, (), groups)

    def later(self):
        return self._errors(on_the_last_fifth, (), self.table.key)

    def of_the_mean(self):
        return self.random(without=self.table.frame.columns.drop(self.table.target))

    def score(self, errors):
        """In the verdict's metric: RMSE, or the Brier score."""
        return rmse(errors) ** (1 if self.table.task == "regression" else 2)

    @property
    def y(self):
        """Classes are numbered in their sorted order."""
        target = self.table.frame[self.table.target]
        return (
            target.to_numpy(float) if self.table.task == "regression" else pd.factorize(target, sort=True)[0]
        )

    def of(self, model):
        return replace(self, model=model)

    def _errors(self, scheme, without, *key):
        x, y, task = self.table.frame.drop(columns=[self.table.target, *without]), self.y, self.table.task
        constant = DummyRegressor() if task == "regression" else DummyClassifier()
        model = estimator(self.model, x, task) if x.shape[1] else constant
        return Memory(self.cache, verbose=0).cache(scheme)(model, x, y, *key)
