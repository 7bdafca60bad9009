"""room-to-improve and overfit."""

import numpy as np
import polars as pl
import pytest
from helpers import alarms, audit, finding, linear_table, status
from pytest import approx  # noqa: PT013
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import heldout

RULES = {"room-to-improve", "overfit"}


def bent_table(rows):
    return linear_table(rows).with_columns(pl.col("y") + 2 * pl.col("a") ** 2)


def test_a_line_through_a_bend_has_room():
    report = audit(bent_table(2000))
    assert status(report, "room-to-improve") == "warn"
    assert report.challenge.best.kind == "boosting"
    assert status(report, "overfit") == "pass"


@pytest.mark.parametrize(
    ("table", "model"),
    [(linear_table(2000), "linear"), (bent_table(300), "forest"), (bent_table(300), "boosting")],
)
def test_sound_models_raise_no_alarm(table, model):
    assert not RULES & set(alarms(audit(table, model=model)))


def test_scores_match_scikit_learn():
    train, test, columns = linear_table(400), linear_table(200, seed=1), ["a", "b", "c"]
    line = LinearRegression().fit(train[columns], train["y"])
    tree = DecisionTreeRegressor(max_depth=2, random_state=0).fit(train[columns], train["y"])
    report = audit(train, test=test, model=tree, metric="mae")
    theirs, ours = (mean_absolute_error(test["y"], each.predict(test[columns])) for each in (line, tree))
    assert (report.challenge.best.score, report.challenge.best.gain.value) == approx(
        (theirs, 1 - theirs / ours)
    )
    assert report.generalisation.train == approx(
        mean_absolute_error(train["y"], tree.predict(train[columns]))
    )


def test_a_challenger_may_not_use_a_leak():
    table = linear_table(1000).with_columns(twice=2 * pl.col("y"), guess=3 * pl.col("a") - 2 * pl.col("b"))
    report = audit(table, prediction="guess", split="random", accept={"target-leak": "not read"})
    assert status(report, "room-to-improve") == "pass"


@pytest.mark.parametrize("model", [DecisionTreeRegressor(random_state=0), KNeighborsRegressor(1)])
def test_memorising_is_overfit_and_explains_the_room(model):
    report = audit(linear_table(3000), model=model)
    assert status(report, "overfit") == "warn"
    assert finding(report, "room-to-improve").cause == "overfit"


def test_as_many_columns_as_rows_is_overfit():
    x = np.random.default_rng(0).normal(size=(250, 191))
    table = pl.DataFrame(x[:, 1:]).with_columns(y=x[:, 0] + 2 * x[:, 1])
    assert status(audit(table), "overfit") == "warn"


def test_folds_score_the_training_rows_with_their_own_model():
    report = audit(linear_table(300), model=DecisionTreeRegressor(random_state=0), folds=5)
    assert report.generalisation.train == approx(0, abs=1e-6)


def test_drift_is_not_overfit():
    later = linear_table(300, seed=1).with_columns(pl.col("y") + 10)
    report = audit(linear_table(1000), test=later)
    assert report.generalisation.test > 9 * report.generalisation.train
    assert report.generalisation.refit == approx(1, rel=0.15)
    assert status(report, "overfit") == "pass"


def test_the_cars_drift():
    report = heldout.audit(heldout.datasets.cars(), target="mpg", time="model year", test_from=80)
    assert status(report, "overfit") == "pass"
    assert 3 < report.floor.rmse < 5
