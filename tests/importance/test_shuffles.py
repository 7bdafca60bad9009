from itertools import islice

import numpy as np
import pytest
from models.samples import NUMBERS, ROWS, model_of, sample
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.metrics import r2_score

from heldout.importance import shuffles
from heldout.importance.shuffles import shuffled_predictions
from heldout.models import batches

X, Y = sample()


def test_the_orders_are_scikit_learns():
    orders = [order.tolist() for order in islice(shuffles.shuffle_orders(5, 42), 3)]
    assert orders == [[4, 0, 2, 1, 3], [3, 0, 4, 2, 1], [3, 0, 1, 4, 2]]


@pytest.mark.parametrize("rows_a_call", [25, 130, 10_000])
def test_drops_equal_permutation_importance(rows_a_call, monkeypatch):
    monkeypatch.setattr(batches, "_ROWS_A_CALL", rows_a_call)
    forest, test = RandomForestRegressor(3, random_state=0).fit(X[NUMBERS][::2], Y[::2]), ROWS[1::2]
    sizes = []
    model = model_of(lambda data: sizes.append(len(data)) or forest.predict(data), X[NUMBERS])
    scores = np.full((3, 5), np.nan)
    for column, first, batch in shuffled_predictions(model, test, [[name] for name in NUMBERS], 5, 7):
        scores[column, first : first + len(batch)] = [r2_score(Y[test], each) for each in batch]
    assert max(sizes) == min(rows_a_call // 60 * 60 or rows_a_call, 300)
    expected = permutation_importance(forest, X[NUMBERS][1::2], Y[test], n_repeats=5, random_state=7)
    assert r2_score(Y[test], model.predict(test)) - scores == pytest.approx(expected.importances, abs=1e-9)


def test_a_set_is_shuffled_as_one():
    model = model_of(lambda data: data["a"] - data["b"], X.assign(b=X["a"]))
    together, alone = (batch for _, _, batch in shuffled_predictions(model, ROWS, [["a", "b"], ["a"]], 3, 0))
    assert not together.any()
    assert alone.any()
