"""`trained-on-test` on classifiers, where the truth is in how each was fitted."""

import polars as pl
import pytest
from few_stages import audit_only
from helpers import class_table, finding
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

INPUTS, TRAIN = ["a", "b", "c"], 250


def forest():
    return RandomForestClassifier(10, random_state=0)


def fitted(model, table):
    return model.fit(table[INPUTS].to_pandas(), table["y"].to_numpy())


def verdict(table, train=TRAIN, **settings):
    return finding(audit_only(["exposure"], table[:train], test=table[train:], **settings), "trained-on-test")


@pytest.mark.parametrize(
    ("make", "classes"),
    [(forest, "abc"), (KNeighborsClassifier, "ab"), (LogisticRegression, "abc"), (SVC, "ab")],
)
def test_a_model_is_named_only_if_it_saw_the_test_rows(make, classes):
    table = class_table(400, tuple(classes))[0]
    seen = verdict(table, model=fitted(make(), table.reverse()))
    assert seen.is_alarm
    assert "RMSE" not in seen.summary
    assert ("Brier" in seen.summary) == (make is not SVC)
    assert verdict(table, model=fitted(make(), table[:TRAIN].reverse())).status == "pass"


def test_a_model_that_agrees_with_its_honest_clone_on_most_rows_is_not_cleared_by_that():
    table = class_table(900, strength=5)[0]
    assert verdict(table, 500, model=fitted(KNeighborsClassifier(1), table)).status == "fail"


@pytest.mark.parametrize("form", ["probabilities", "scores", "labels"])
def test_predictions_that_know_the_noise_are_doubted(form):
    table = class_table(400, strength=1)[0]

    def with_predictions(model):
        chance = pl.Series(model.predict_proba(table[INPUTS].to_pandas())[:, 1])
        labels = model.predict(table[INPUTS].to_pandas()).astype(str)
        column = {"probabilities": chance, "scores": 20 * chance - 10, "labels": pl.Series(labels)}[form]
        return verdict(table.with_columns(p=column), prediction="p", positive="yes")

    assert with_predictions(fitted(forest(), table)).status == "warn"
    assert with_predictions(fitted(forest(), table[:TRAIN])).status == "pass"


def test_perfect_predictions_of_an_easy_table_are_not_doubted():
    iris = load_iris()
    table = pl.DataFrame(iris.data).with_columns(y=iris.target_names[iris.target])
    table = table.sample(fraction=1, shuffle=True, seed=0).with_columns(p="y")
    assert not verdict(table, 100, prediction="p").is_alarm
