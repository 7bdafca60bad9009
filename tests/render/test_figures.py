"""Each figure is in the chosen metric, and says what it is."""

import json
import re

import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, linear_table
from sklearn import metrics
from sklearn.neighbors import KNeighborsRegressor

import heldout

ROW = np.arange(800)
TABLE = linear_table(800).with_columns(week=ROW // 40, kind=np.where(ROW % 4, "usual", "odd"))
TABLE = TABLE.with_columns(p=3 * pl.col("a") - 2 * pl.col("b") + 40, y=pl.col("y") + 40)
TABLE = TABLE.with_columns(p=pl.col("p") + 5 * pl.col("c") * (pl.col("kind") == "odd")).drop("c")
TRAIN, TEST = TABLE[:400], TABLE[400:]


def worst_tenth(actual, predicted):
    return np.quantile(np.abs(actual - predicted), 0.9)


@pytest.mark.parametrize(
    ("metric", "label", "function"),
    [
        ("mae", "MAE", metrics.mean_absolute_error),
        ("r2", "R²", metrics.r2_score),
        (worst_tenth, "worst_tenth", worst_tenth),
    ],
)
def test_the_scale_slices_and_periods_are_in_the_chosen_metric(metric, label, function):
    def score(rows):
        return function(rows["y"].to_numpy(), rows["p"].to_numpy())

    report = audit(TABLE, prediction="p", time="week", test_from=10, metric=metric)
    (piece,), first = report.slices, report.periods[0]
    assert piece.score.low < piece.score.value == pytest.approx(score(TEST.filter(kind="odd")))
    assert piece.other_score == pytest.approx(score(TEST.filter(kind="usual")))
    assert first.score == pytest.approx(score(TEST.filter(week=10)))
    assert f"the {label} is {piece.score.value:.3g}" in finding(report, "weak-slice").summary

    text, page = str(report), report.to_html()
    assert re.search(rf"^  {label}\b.*─.*\n.*● model {score(TEST):#.3g}", text, re.M)
    assert "├" not in text
    assert re.search(rf"Slice +Rows +{label}", text)
    assert "RMSE" not in page[page.index("<header") : page.index("</header>")]
    assert f"{label} by period" in page
    assert f"The {label} of each slice" in page


def test_each_baseline_says_which_constant_it_is():
    report, y = audit(TRAIN, test=TEST, prediction="p"), TRAIN["y"]
    text, page = str(report), report.to_html()
    for name, constant, guess, function in [
        ("mse", "mean", y.mean(), metrics.mean_squared_error),
        ("mae", "median", y.median(), metrics.mean_absolute_error),
        ("max_error", "midrange", (y.min() + y.max()) / 2, metrics.max_error),
    ]:
        score, expected = report.metrics[name], function(TEST["y"], np.full(len(TEST), guess))
        assert (score.best_constant, score.baseline) == (constant, pytest.approx(expected))
        assert re.search(rf"{score.label} .* {expected:#.3g}  {constant}\n", text)
        assert f"{expected:#.3g} ({constant})" in page


def test_a_floor_above_the_model_comes_with_its_reason():
    rows = linear_table(80)
    report = audit(pl.concat([rows, rows, rows]), model=KNeighborsRegressor(1), repeats=1)
    assert report.floor.rmse > report.metrics["rmse"].value
    assert report.floor.model_flattered_by == "copies"
    assert "├" not in str(report)
    assert "The best that any" not in report.to_html()
    assert "scores under that, but some test rows have copies in training" in report.to_markdown()


def test_rounding_does_not_lift_the_floor_above_the_model(cars_report, tmp_path):
    stored = cars_report.to_dict()
    stored["floor"]["rmse"] = stored["metrics"]["rmse"]["value"] - 1e-4
    (tmp_path / "r.json").write_text(json.dumps(stored))
    assert re.search(r"floor [a-z ]+ 5.57 +● model 5.57", str(heldout.load(tmp_path / "r.json")))
