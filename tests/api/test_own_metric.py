from functools import partial

import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, linear_table, status
from sklearn import metrics

import heldout

TABLE = linear_table(600).with_columns(
    p=3 * pl.col("a") - 2 * pl.col("b"), weak=2 * pl.col("a"), w=1 + (pl.col("c") > 0), side=pl.col("c") > 1
)
GIVEN = {"prediction": "p", "split": "random", "drop": "weak", "repeats": 1}


def miss(actual, predicted):
    return np.abs(actual - predicted).mean()


def test_a_function_gets_the_figures_of_the_metric_that_it_repeats():
    own, known = (audit(TABLE, metric=metric, **GIVEN) for metric in (miss, "mae"))
    ours, theirs = own.metrics["miss"], known.metrics["mae"]
    assert ours.value == pytest.approx(theirs.value)
    assert ours.baseline == pytest.approx(theirs.baseline, rel=2e-3)
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), rel=0.03)
    assert dict(own.baselines[0].gain) == pytest.approx(dict(known.baselines[0].gain), rel=0.03)
    assert own.summary == known.summary


def test_a_large_test_is_resampled_in_part_and_gets_as_narrow_an_interval():
    table = linear_table(40_000).select("y", p=3 * pl.col("a"))
    scores = audit(table, prediction="p", metric=miss).metrics
    assert scores["miss"].high - scores["miss"].low == pytest.approx(
        scores["mae"].high - scores["mae"].low, rel=0.2
    )


def test_the_baseline_is_the_constant_that_suits_the_metric():
    report = audit(TABLE, metric=partial(metrics.mean_pinball_loss, alpha=0.9), **GIVEN)
    train = np.delete(TABLE["y"].to_numpy(), report.rows()["row"])
    assert (train < report.baselines[0].constant).mean() == pytest.approx(0.9, abs=0.005)


def test_higher_may_be_better_in_limits_gains_and_a_saved_report(tmp_path):
    metric = heldout.Metric("Fit", metrics.r2_score, higher_is_better=True)
    report = audit(TABLE, metric=metric, limit={"Fit": 0.5, "fit where side": 0.5}, **GIVEN)
    assert report.passed
    assert report.baselines[0].gain.value == pytest.approx(0.92, abs=0.03)
    report.save(tmp_path / "r.json")
    saved = heldout.load(tmp_path / "r.json", limit={"Fit": 0.99})
    assert finding(saved, "over-limit").summary.startswith("Fit is 0.9")
    assert not saved.passed
    assert "Your own metric; higher is better." in saved.to_html()


@pytest.mark.parametrize("metric", [miss, heldout.Metric("fit", metrics.r2_score, higher_is_better=True)])
def test_it_decides_a_comparison(metric):
    def decision(champion, challenger):
        return heldout.compare(
            TABLE, target="y", champion=champion, challenger=challenger, metric=metric
        ).decision

    assert (decision("weak", "p"), decision("p", "weak")) == ("promote", "keep")


def test_weights_reach_a_function_that_takes_them():
    weighted = audit(TABLE, metric=metrics.mean_absolute_error, weight="w", **GIVEN).metrics
    assert weighted["mean_absolute_error"].value == pytest.approx(weighted["mae"].value)
    assert any(
        "miss has no argument" in note for note in audit(TABLE, metric=miss, weight="w", **GIVEN).data.notes
    )


def test_a_function_cannot_change_the_rows():
    def vandal(actual, predicted):
        actual -= predicted
        return np.abs(actual).mean()

    scores = audit(TABLE, metric=vandal, **GIVEN).metrics
    assert scores["vandal"].value == pytest.approx(scores["mae"].value)


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda actual, predicted: 1 / 0, "ZeroDivisionError"),
        (lambda actual, predicted: exit(0), "SystemExit"),
        (lambda actual, predicted: np.nan, "gave nan"),
        (lambda actual, predicted: None, "gave None"),
        (lambda actual, predicted: actual - predicted, "gave 120 values"),
        (metrics.r2_score, "higher_is_better=True"),
    ],
)
def test_a_faulty_function_is_named(function, said):
    with pytest.raises(heldout.HeldoutError, match=f"The metric mine .*{said}"):
        audit(TABLE, metric=heldout.Metric("mine", function), **GIVEN)


def test_a_function_cannot_take_the_name_of_a_built_in_metric():
    with pytest.raises(heldout.HeldoutError, match="called RMSE"):
        audit(TABLE, metric=heldout.Metric("RMSE", miss), **GIVEN)


def test_a_bad_model_fails_under_a_function():
    assert (
        status(audit(TABLE, metric=miss, **GIVEN | {"prediction": "c"}), "no-better-than-baseline") != "pass"
    )


def test_the_command_imports_one_but_a_settings_file_needs_trust(cli, tmp_path):
    TABLE.write_csv(tmp_path / "t.csv")
    (tmp_path / "team_metrics.py").write_text(
        "def Worst(actual, predicted):\n    return max(actual - predicted)"
    )
    command = ["audit", "t.csv", "--target", "y", "--prediction", "p"]
    assert "Worst is" in cli(*command, "--metric", "team_metrics:Worst").out
    (tmp_path / "heldout.toml").write_text('metric = "team_metrics:Worst"')
    assert "trust_model" in cli(*command).err
