"""The truth about a table, from scikit-learn alone."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from joblib import Memory
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler, TargetEncoder

from benchmarks.real_tables.cases import Loaded

MODELS = ("pipeline", "linear", "boosting", "forest")
FOLDS, REPEATS = 5, 3
CACHE = Path.home() / ".cache" / "heldout-benchmarks"
_MOST_LEVELS = 250


def pipeline():
    """The model that both heldout and the refits get. Text that occurs once is all one level to it."""
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, min_frequency=2)
    return make_pipeline(
        make_column_transformer(
            (codes, make_column_selector(dtype_exclude="number")), remainder="passthrough"
        ),
        HistGradientBoostingRegressor(
            max_iter=40, learning_rate=0.2, min_samples_leaf=10, early_stopping=False, random_state=0
        ),
    )


def estimator(model, x):
    """The pipeline, or scikit-learn's counterpart of a built-in model. Those read no dates and no free text."""
    if model == "pipeline":
        return pipeline()
    numbers = list(x.select_dtypes("number"))
    levels = [name for name in x if name not in numbers and _is_category(x[name])]
    if model == "linear":
        encoder, final = OneHotEncoder(handle_unknown="ignore", sparse_output=False), Ridge(alpha=1e-6)
    elif model == "forest":
        encoder, final = TargetEncoder(target_type="continuous"), RandomForestRegressor(50, random_state=0)
    else:
        encoder = OrdinalEncoder(
            handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=_MOST_LEVELS
        )
        final = HistGradientBoostingRegressor(categorical_features=range(len(levels)) or None, random_state=0)
    scaled = make_pipeline(SimpleImputer(), StandardScaler()) if model == "linear" else "passthrough"
    return make_pipeline(make_column_transformer((encoder, levels), (scaled, numbers)), final)


def _is_category(column):
    is_date = column.dropna().astype(str).str.fullmatch(r"\d{4}-\d\d-\d\d").all()
    return not is_date and column.nunique() <= len(column) / 2


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def out_of_fold(model, x, y, groups=None, repeats=REPEATS):
    """Each row's error under shuffled folds, which keep any groups whole. One line for each repeat."""
    splitter = KFold if groups is None else GroupKFold
    folds = (splitter(FOLDS, shuffle=True, random_state=seed) for seed in range(repeats))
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

    def of(self, model):
        return replace(self, model=model)

    def _errors(self, scheme, without, *key):
        frame, target = self.table.frame, self.table.target
        x, y = frame.drop(columns=[target, *without]), frame[target].to_numpy(float)
        model = estimator(self.model, x) if x.shape[1] else DummyRegressor()
        return Memory(self.cache, verbose=0).cache(scheme)(model, x, y, *key)
