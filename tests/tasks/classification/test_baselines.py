"""Baselines, limits and the user's own metric, with the rules that judge by them."""

import numpy as np
import polars as pl
import pytest
from helpers import class_table, finding, status
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

import heldout
from benchmarks.stages import only_stages_of
from heldout.stats import function_metric

RULE = "no-better-than-baseline"
TABLE, SHARES = class_table(600)
CALLS = np.where(SHARES[:, 1] >= 0.5, "yes", "no")


@pytest.fixture(autouse=True)
def _few_resamples(monkeypatch):
    monkeypatch.setattr(function_metric, "_DRAWS", 1)


def audit(data, **settings):
    with only_stages_of():
        report = heldout.audit(data, **{"target": "y", **settings})
    assert not report.broken
    return report


def rare_table():
    random = np.random.default_rng(0)
    x = random.normal(size=10_000)
    return pl.DataFrame({"x": x, "y": random.random(len(x)) < 1 / (1 + np.exp(4.6 - 0.65 * x))})


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c")])
def test_the_constants_of_folds_rank_nothing(classes):
    report = audit(class_table(151, classes)[0], folds=4)
    expected = {"auc": 0.5, "balanced_accuracy": 1 / len(classes), "mcc": 0}
    assert {name: report.metrics[name].baseline for name in expected} == pytest.approx(expected)
    assert status(report, RULE) == "pass"


def test_recall_cannot_be_gamed_by_calling_nearly_every_row_positive():
    gamed = audit(TABLE, metric="recall", cutoff=1e-6)
    assert (gamed.metrics["recall"].value, status(gamed, RULE)) == (1, "fail")
    assert status(audit(TABLE, metric="recall"), RULE) == "pass"


def test_a_useful_model_of_a_rare_class_raises_no_alarm_unless_accuracy_is_chosen():
    assert not finding(audit(rare_table(), folds=2), RULE).is_alarm
    assert status(audit(rare_table(), folds=2, metric="accuracy"), RULE) == "fail"


def test_shifted_probabilities_are_told_from_no_skill():
    shifted = finding(audit(rare_table(), folds=2, model=LogisticRegression(class_weight="balanced")), RULE)
    assert shifted.status == "fail"
    assert "Recalibrate" in shifted.remedy
    useless = finding(audit(TABLE.select("c", "y")), RULE)
    assert useless.is_alarm
    assert "Do not ship" in useless.remedy


@pytest.mark.parametrize("seed", range(4))
def test_random_labels_do_not_pass(seed):
    table = TABLE.with_columns(p=np.random.default_rng(seed).permutation(CALLS))
    assert finding(audit(table, prediction="p"), RULE).is_alarm


def test_a_timid_model_does_not_beat_labels_merely_because_they_are_certain():
    table = TABLE.with_columns(today=CALLS, p=0.5 + (SHARES[:, 1] - 0.5) / 4)
    report = audit(table, prediction="p", baseline="today")
    assert report.metrics["brier"].value < np.mean(table["y"].to_numpy() != CALLS)
    assert report.metrics["accuracy"].baseline == pytest.approx(sk.accuracy_score(table["y"], CALLS))
    assert status(report, RULE) == "fail"


def test_the_previous_label_is_a_baseline_only_in_runs_and_raises_no_alarm():
    random = np.random.default_rng(0)
    y = np.cumsum(random.random(2000) < 0.05) % 2 == 1
    table = pl.DataFrame({"t": np.arange(2000), "x": 2 * y + random.normal(size=2000), "y": y})
    report = audit(table, time="t")
    (previous,) = (each for each in report.baselines if each.kind == "last")
    assert previous.score == pytest.approx(np.mean((y[1600:] - (0.05 + 0.9 * y[1599:-1])) ** 2), rel=0.03)
    assert status(report, RULE) == "note"
    shuffled = audit(table.with_columns(t=random.permutation(2000)), time="t")
    assert "last" not in [each.kind for each in shuffled.baselines]


def test_losing_to_each_things_last_known_label_is_a_warning():
    random, thing = np.random.default_rng(0), np.tile(np.arange(1000), 3)
    y = (random.random(1000) < 0.5)[thing] ^ (random.random(3000) < 0.03)
    table = pl.DataFrame(
        {"id": thing, "t": np.arange(3000) // 1000, "x": 1.5 * y + random.normal(size=3000), "y": y}
    )
    found = finding(audit(table, time="t", same="id", split="time", test_from="2"), RULE)
    assert found.status == "warn"
    assert "the last known label" in found.summary


def test_few_rows_are_an_alarm_but_a_perfect_score_is_not():
    table = TABLE.with_columns(p=pl.col("y"))
    assert status(audit(table.head(60), prediction="p"), "small-test-set") == "pass"
    assert status(audit(table.head(12), prediction="p"), "small-test-set") == "warn"


def test_limits_may_be_shares_or_percentages_but_not_impossible():
    assert status(audit(TABLE, limit=["auc=0.7", "recall=50%"]), "over-limit") == "pass"
    assert status(audit(TABLE, limit="recall=99%"), "over-limit") == "fail"
    for limit in ("accuracy=90", "brier=20"):
        with pytest.raises(heldout.HeldoutError, match="never as high"):
            audit(TABLE, limit=limit)


def test_a_metric_that_needs_more_than_labels_has_no_value_and_cannot_be_chosen():
    table = TABLE.with_columns(p=CALLS)
    auc = audit(table, prediction="p").metrics["auc"]
    assert (auc.value, auc.reason) == (
        None,
        "It needs scores or probabilities, and the predictions are labels.",
    )
    with pytest.raises(heldout.HeldoutError, match="It needs probabilities"):
        audit(table, prediction="p", metric="brier")


@pytest.mark.parametrize(
    ("function", "name", "classes"),
    [(sk.log_loss, "log_loss", ("no", "yes")), (sk.roc_auc_score, "auc", "abc"), (sk.f1_score, "f1", "abc")],
)
def test_scikit_learns_functions_get_what_they_expect(classes, function, name):
    table = class_table(300, tuple(classes))[0]
    metric = function if name == "log_loss" else heldout.Metric("own", function, higher_is_better=True)
    report = audit(table, metric=metric)
    assert report.metrics[report.settings.metric].value == pytest.approx(audit(table).metrics[name].value)


def test_a_function_that_compares_labels_gets_labels():
    report = audit(TABLE, metric=heldout.Metric("misses", lambda actual, called: np.mean(actual != called)))
    assert report.metrics["misses"].value == pytest.approx(1 - report.metrics["accuracy"].value)


def test_an_own_metric_replaces_a_built_in_one_unless_shared_code_reads_it():
    def twice(actual, predicted):
        return 2 * np.mean(np.abs(actual - predicted))

    numbers = TABLE.select("b", y="a")
    own = audit(numbers, metric=heldout.Metric("mae", twice)).metrics["mae"]
    assert own.value == pytest.approx(2 * audit(numbers).metrics["mae"].value)
    with pytest.raises(heldout.HeldoutError, match="Name it otherwise"):
        audit(TABLE, metric=heldout.Metric("brier", twice))
