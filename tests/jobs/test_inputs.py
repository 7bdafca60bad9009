"""The ways to give an audit its data, split and predictions."""

import numpy as np
import polars as pl
import pytest
from helpers import audit, linear_table, status
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict, train_test_split

import heldout

TABLE = linear_table()
X, Y = TABLE.drop("y").to_numpy(), TABLE["y"].to_numpy()


def rmse(report):
    return report.metrics["rmse"].value


def test_arrays_score_as_in_scikit_learn():
    x_train, x_test, y_train, y_test = train_test_split(X, Y, test_size=0.2, random_state=42)
    expected = root_mean_squared_error(y_test, LinearRegression().fit(x_train, y_train).predict(x_test))
    assert rmse(heldout.audit((X, Y))) == pytest.approx(expected, rel=1e-9)
    assert rmse(heldout.audit((x_train, y_train), test=(x_test, y_test))) == pytest.approx(expected, rel=1e-9)


def test_folds_score_out_of_fold_predictions():
    predicted = cross_val_predict(LinearRegression(), X, Y, cv=KFold(5, shuffle=True, random_state=42))
    report = audit(TABLE, folds=5)
    assert rmse(report) == pytest.approx(root_mean_squared_error(Y, predicted), rel=1e-9)
    assert report.split.test_rows == len(Y)


def test_a_fitted_model_stands_only_when_the_user_gives_the_split():
    shifted = Ridge().fit(X, Y + 5)
    intercept = shifted.intercept_
    given = heldout.audit((X[:400], Y[:400]), test=(X[400:], Y[400:]), model=shifted)
    made = heldout.audit((X, Y), model=shifted)
    assert given.errors.bias == pytest.approx(-5, abs=0.3)
    assert made.errors.bias == pytest.approx(0, abs=0.3)
    assert "clone was refitted" in " ".join(made.model.notes)
    assert shifted.intercept_ == intercept


def test_predictions_alone_make_every_row_a_test_row():
    report = audit(TABLE.with_columns(p=3 * pl.col("a") - 2 * pl.col("b")), prediction="p")
    assert (report.split.train_rows, report.split.test_rows) == (0, 500)
    assert report.metrics["rmse"].baseline is None
    assert status(report, "no-better-than-baseline") == "skipped"


def test_a_split_column_needs_predictions_only_on_its_test_rows():
    side = np.where(np.arange(500) < 400, "Train", "TEST")
    predicted = pl.Series(np.where(np.arange(500) < 403, np.nan, Y + 1))
    report = audit(TABLE.with_columns(side=pl.Series(side), p=predicted), prediction="p", split="column:side")
    assert (report.split.train_rows, report.split.test_rows, rmse(report)) == (400, 97, pytest.approx(1))
    assert "Dropped 3 test rows with no p." in report.data.notes


def test_rows_without_a_target_are_dropped_and_counted():
    report = audit(TABLE.with_columns(y=pl.when(pl.int_range(pl.len()) >= 7).then("y")))
    assert report.data.rows == 493
    assert "Dropped 7 rows with no y." in report.data.notes


def test_dates_are_cut_at_test_from_after_a_gap():
    days = pl.Series(np.datetime64("2024-01-01") + np.arange(500) // 5)
    report = audit(TABLE.with_columns(day=days), time="day", test_from="2024-03-31", gap="1w")
    assert (report.split.train_period.last, report.split.test_period.first) == ("2024-03-23", "2024-03-31")


def test_column_names_are_found_whatever_their_case():
    assert audit(TABLE, target=" Y ", drop="C").data.columns["c"].role == "dropped"


def test_a_report_is_reproducible_and_survives_saving(tmp_path):
    report = audit(TABLE, model="forest")
    assert report.to_json() == audit(TABLE, model="forest").to_json()
    report.save(tmp_path / "report.json")
    assert heldout.load(tmp_path / "report.json").to_json() == report.to_json()
