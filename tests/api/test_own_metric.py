from functools import partial

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, finding, linear_table, skipping, status
from scipy import stats
from sklearn import metrics

import heldout

TABLE = linear_table(600).with_columns(
    p=3 * pl.col("a") - 2 * pl.col("b"), weak=2 * pl.col("a"), w=1 + (pl.col("c") > 0), side=pl.col("c") > 1
)
GIVEN = {"prediction": "p", "split": "random", "drop": "weak", "repeats": 1}


@pytest.fixture
def few_draws(monkeypatch):
    """For tests that ask nothing of an interval's width. A library checks its input anew in every call."""
    monkeypatch.setattr("heldout.stats.function_metric._DRAWS", 30)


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


@skipping(*REFITS)
def test_a_large_test_is_resampled_in_part_and_gets_as_narrow_an_interval():
    table = linear_table(40_000).select("y", p=3 * pl.col("a"))
    scores = audit(table, prediction="p", metric=miss).metrics
    assert scores["miss"].high - scores["miss"].low == pytest.approx(
        scores["mae"].high - scores["mae"].low, rel=0.2
    )


@pytest.mark.usefixtures("few_draws")
def test_the_baseline_is_the_constant_that_suits_the_metric():
    report = audit(TABLE, metric=partial(metrics.mean_pinball_loss, alpha=0.9), **GIVEN)
    train = np.delete(TABLE["y"].to_numpy(), report.rows()["row"])
    assert (train < report.baselines[0].constant).mean() == pytest.approx(0.9, abs=0.005)


@pytest.mark.usefixtures("few_draws")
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
@pytest.mark.usefixtures("few_draws")
@skipping(*REFITS)
def test_it_decides_a_comparison(metric):
    def decision(champion, challenger):
        return heldout.compare(
            TABLE, target="y", champion=champion, challenger=challenger, metric=metric
        ).decision

    assert (decision("weak", "p"), decision("p", "weak")) == ("promote", "keep")


@pytest.mark.usefixtures("few_draws")
@skipping(*REFITS)
def test_weights_reach_a_function_that_takes_them():
    weighted = audit(TABLE, metric=metrics.mean_absolute_error, weight="w", **GIVEN).metrics
    assert weighted["mean_absolute_error"].value == pytest.approx(weighted["mae"].value)
    assert any(
        "miss has no argument" in note for note in audit(TABLE, metric=miss, weight="w", **GIVEN).data.notes
    )


@skipping(*REFITS)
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


@pytest.mark.usefixtures("few_draws")
def test_the_command_imports_one_but_a_settings_file_needs_trust(cli, tmp_path):
    TABLE.write_csv(tmp_path / "t.csv")
    (tmp_path / "team_metrics.py").write_text(
        "def Worst(actual, predicted):\n    return max(abs(actual - predicted))"
    )
    command = ["audit", "t.csv", "--target", "y", "--prediction", "p"]
    assert "Worst is" in cli(*command, "--metric", "team_metrics:Worst").out
    (tmp_path / "heldout.toml").write_text('metric = "team_metrics:Worst"')
    assert "trust_model" in cli(*command).err


def gini(actual, predicted):
    def area(ranking):
        return (np.cumsum(actual[np.argsort(-ranking, kind="stable")] - actual.mean())).sum()

    return area(predicted) / area(actual)


RANK = heldout.Metric("rank", lambda actual, predicted: stats.spearmanr(actual, predicted)[0], True)


@pytest.mark.parametrize("metric", [RANK, heldout.Metric("rank", gini, True)], ids=["spearman", "gini"])
@pytest.mark.parametrize("split", ["column:use", "folds:part"])
@pytest.mark.usefixtures("few_draws")
def test_a_ranking_is_set_against_chance_however_the_rows_are_sorted(metric, split):
    row = np.arange(600)
    table = TABLE.sort("y", descending=True).select("y", "p", part=row // 200, against=-pl.col("p"))
    table = table.with_columns(use=np.where(row % 3, "train", "test"))
    good, bad = (audit(table, metric=metric, prediction=name, split=split) for name in ("p", "against"))
    assert good.metrics["rank"].baseline == 0
    assert [status(report, "no-better-than-baseline") for report in (good, bad)] == ["pass", "fail"]


@pytest.mark.usefixtures("few_draws")
def test_a_leak_is_measured_in_a_rank_correlation():
    table = TABLE.select("c", "y", copy=2 * pl.col("y"))
    assert status(audit(table, metric=RANK, repeats=1), "inflated-score") == "warn"


@pytest.mark.usefixtures("few_draws")
@skipping(*REFITS)
def test_a_constant_champion_can_be_beaten_in_a_rank_correlation():
    report = heldout.compare(TABLE, target="y", champion=np.zeros(600), challenger="p", metric=RANK)
    assert report.decision == "promote"


@pytest.mark.parametrize(
    ("function", "said"),
    [
        (lambda actual, predicted: np.mean(actual - predicted), "all too high"),
        (lambda actual, predicted: np.max(predicted - actual), "all too low"),
        (lambda actual, predicted: np.mean(np.diff(actual) * np.diff(predicted) < 0), "another order"),
        (lambda actual, predicted: np.mean(np.arange(120) * abs(actual - predicted)), "another order"),
        (metrics.make_scorer(metrics.mean_absolute_error), "scikit-learn scorer"),
    ],
)
def test_a_function_that_would_mislead_is_refused(function, said):
    with pytest.raises(heldout.HeldoutError, match=said):
        audit(TABLE, metric=function, **GIVEN)


@pytest.mark.usefixtures("few_draws")
def test_a_total_is_not_set_against_that_of_more_rows_or_taken_from_a_sample(tmp_path, monkeypatch):
    def total(actual, predicted):
        return np.abs(actual - predicted).sum()

    table = linear_table(600)
    own, known = (audit(table, metric=metric, model="forest", repeats=1) for metric in (total, "mae"))
    assert own.generalisation.gap == pytest.approx(known.generalisation.gap)
    assert any("total is a total" in note for note in own.data.notes)
    table.write_parquet(tmp_path / "t.parquet")
    monkeypatch.setattr("heldout.jobs.partitions.plan.IN_MEMORY_CELLS", 10)
    with pytest.raises(heldout.HeldoutError, match="only a sample"):
        audit(tmp_path / "t.parquet", metric=total)
