from itertools import islice

import numpy as np
import pytest
from models.samples import NUMBERS, ROWS, model_of, sample
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from heldout.importance import paths, shuffles
from heldout.importance.losses import shuffled_losses
from heldout.models import out_of_fold

X, Y = sample()
X = X[[*NUMBERS, "shop"]].assign(a=X["a"].mask(ROWS % 9 == 0))
WEIGHTS = 1.0 + ROWS % 3
SETS = [["a"], ["b"], ["shop"], ["shop", "a"], ["model year"]]


def encoded(last):
    return make_pipeline(
        make_column_transformer((OneHotEncoder(), ["shop"]), (SimpleImputer(), NUMBERS)), last
    )


MODELS = {
    "linear": ("linear", "linear"),
    "boosting": ("boosting", "trees"),
    "forest": ("forest", "trees"),
    "own linear": (encoded(Ridge()), "linear"),
    "own trees": (encoded(GradientBoostingRegressor(n_estimators=10)), "trees"),
    "own other": (encoded(KNeighborsRegressor()), "general"),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("how", ["holdout", "blinded", "folds"])
def test_losses_equal_those_of_predicting_again(name, how, monkeypatch):
    monkeypatch.setattr(paths, "_WALKS_TO_COMPILE", 0)
    monkeypatch.setattr(paths, "_FEWEST_PREDICTIONS", 0)
    monkeypatch.setattr(shuffles, "_CELLS_OF_ORDERS", 200)
    spec, path = MODELS[name]
    unfitted, halves, rows = model_of(spec, X), [ROWS[::2], ROWS[1::2]], ROWS[:20:-1]
    model = unfitted.fit(halves[0], Y[halves[0]], None, ["b"] if how == "blinded" else [])
    if how == "folds":
        model = out_of_fold([model, unfitted.fit(halves[1], Y[halves[1]], None)], halves[::-1])

    found = shuffled_losses(model, rows, Y[rows], WEIGHTS[rows], SETS, 3, 7)
    orders = list(islice(shuffles.shuffle_orders(len(rows), 7), 3))
    predictions = [
        [model.predict(rows, dict.fromkeys(names, rows[order])) for order in orders] for names in SETS
    ]
    squares = (np.array(predictions) - Y[rows]) ** 2
    assert found.path == path
    assert found.by_repeat == pytest.approx(np.average(squares, 2, WEIGHTS[rows]), abs=1e-9)
    assert found.by_row == pytest.approx(squares.mean(axis=1), abs=1e-9)


def test_a_small_job_asks_the_trees():
    model = model_of("forest", X).fit(ROWS, Y, None)
    assert shuffled_losses(model, ROWS, Y, None, SETS, 40, 0).path == "general"
