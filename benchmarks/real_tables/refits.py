"""The truth about a table, from scikit-learn alone."""

import numpy as np
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

FOLDS = 5
TEXT = make_column_selector(dtype_exclude="number")


def pipeline():
    """The model that both heldout and the refits get. Text that occurs once is all one level to it."""
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, min_frequency=2)
    return make_pipeline(
        make_column_transformer((codes, TEXT), remainder="passthrough"),
        HistGradientBoostingRegressor(
            max_iter=40, learning_rate=0.2, min_samples_leaf=10, early_stopping=False, random_state=0
        ),
    )


def rmse(errors):
    return float(np.sqrt(np.mean(np.square(errors))))


def out_of_fold(model, x, y, seed, groups=None):
    folds = (KFold if groups is None else GroupKFold)(FOLDS, shuffle=True, random_state=seed)
    return cross_val_predict(model if x.shape[1] else DummyRegressor(), x, y, groups=groups, cv=folds)


def on_the_last_fifth(model, x, y, moments):
    """Errors on the latest rows, cut between two moments."""
    cuts = np.unique(moments)[1:]
    late = moments >= cuts[np.argmin([abs(np.mean(moments >= cut) - 0.2) for cut in cuts])]
    return y[late] - model.fit(x[~late], y[~late]).predict(x[late])
