import numpy as np
import polars as pl
import pytest
from helpers import REFITS, finding, linear_table, skipping, status
from simulated import promotion
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, root_mean_squared_error

import heldout

TRUTH = 3 * pl.col("a") - 2 * pl.col("b")
TABLE = linear_table(2000).with_columns(new=TRUTH, old=TRUTH + 0.7 * pl.col("c").shuffle(0))


def compare(table=TABLE, **settings):
    report = heldout.compare(table, **{"target": "y", "champion": "old", "challenger": "new", **settings})
    assert not report.broken
    return report


def test_a_real_gain_promotes_and_its_reverse_keeps():
    report = compare()
    expected = root_mean_squared_error(TABLE["y"], TABLE["new"]) - root_mean_squared_error(
        TABLE["y"], TABLE["old"]
    )
    assert (report.decision, report.passed, report.difference.value) == (
        "promote",
        True,
        pytest.approx(expected),
    )
    assert status(report, "worse-slice") == "pass"
    reverse = compare(champion="new", challenger="old")
    assert (reverse.decision, reverse.passed, "is worse" in reverse.summary) == ("keep", False, True)


@skipping(*REFITS)
def test_r2_is_better_when_higher():
    report = compare(metric="r2")
    expected = r2_score(TABLE["y"], TABLE["new"]) - r2_score(TABLE["y"], TABLE["old"])
    assert (report.decision, report.difference.value) == ("promote", pytest.approx(expected))


@skipping(*REFITS)
def test_the_same_predictions_are_no_better():
    assert "is no better" in compare(TABLE.with_columns(new="old")).summary


@pytest.mark.parametrize(
    ("margin", "decision"), [("5%", "promote"), ("40%", "keep"), (0.05, "promote"), (1, "keep")]
)
@skipping(*REFITS)
def test_the_gain_must_clear_the_margin(margin, decision):
    assert compare(margin=margin).decision == decision


@skipping(*REFITS)
def test_a_close_call_says_how_many_rows_it_needs():
    report = compare(TABLE.head(40).with_columns(new=TRUTH + 0.7 * pl.col("c").shuffle(1)))
    assert (report.decision, report.summary.startswith("Too close to call")) == ("keep", True)
    assert report.rows_needed > 40


@skipping(*REFITS)
def test_cost_can_decide_against_the_metric():
    table = TABLE.with_columns(old=TRUTH + 1)
    cost = "if(actual > predicted, 10 * (actual - predicted), predicted - actual)"
    assert compare(table, cost=cost).decision == "promote"
    assert compare(table, cost=cost, decide_by="cost").decision == "keep"


@skipping(*REFITS)
def test_only_rows_that_both_predict_are_paired():
    row = pl.int_range(pl.len())
    report = compare(
        TABLE.with_columns(old=pl.when(row >= 100).then("old"), new=pl.when(row < 1900).then("new"))
    )
    kept = TABLE[100:1900]
    assert (report.split.test_rows, report.paired_rows) == (1900, 1800)
    assert report.standing.champion.value == pytest.approx(root_mean_squared_error(kept["y"], kept["old"]))


def test_a_leak_blocks_promotion_whatever_the_gate():
    table = linear_table().with_columns(copy=pl.col("y") * 2)
    report = compare(table, champion=lambda rows: np.zeros(len(rows)), challenger=Ridge(), fail_on="never")
    assert (report.decision, "cannot be relied on" in report.summary) == ("keep", True)


def test_a_slice_where_the_challenger_loses_is_named():
    table = TABLE.with_columns(new=TRUTH + 1.5 * (pl.col("a") > 1.3) * pl.col("b").shuffle(1))
    report = compare(table)
    assert (report.decision, finding(report, "worse-slice").columns[0]) == ("promote", "a")
    assert compare(table, fail_on="warn").decision == "keep"


def test_the_command_gives_every_form_and_wins_by_period(cli, tmp_path):
    TABLE.with_columns(week=pl.int_range(pl.len()) // 500).write_csv(tmp_path / "log.csv")
    command = ["compare", "log.csv", "--target", "y", "--time", "week", "--champion", "old"]
    result = cli(
        *command, "--challenger", "new", "--json", "r.json", "--html", "r.html", "--markdown", "r.md"
    )
    assert (result.code, cli("show", "r.json").out) == (0, result.out)
    for text in (
        result.out,
        (tmp_path / "r.html").read_text("utf-8"),
        (tmp_path / "r.md").read_text("utf-8"),
    ):
        assert "wins 4 of 4 periods" in text
    assert "Did you mean 'new'?" in cli(*command, "--challenger", "neww").err
    assert cli(*command, "--challenger", "old").code == 1


def test_equal_models_are_seldom_promoted_and_better_ones_nearly_always():
    with skipping(*REFITS):  # They could only hold a promotion back.
        assert promotion.promotions(promotion.grouped, gain=0, runs=30) <= 0.1
    assert promotion.promotions(promotion.independent, gain=0.1, runs=20) >= 0.9


@pytest.mark.parametrize(("lost", "decision", "found"), [(10, "promote", "note"), (600, "keep", "fail")])
def test_a_challenger_may_not_skip_many_rows(lost, decision, found):
    report = compare(TABLE.with_columns(new=pl.when(pl.int_range(pl.len()) >= lost).then("new")))
    assert (report.decision, report.rows_lost, status(report, "worse-slice")) == (decision, lost, found)


def test_a_copy_of_the_target_is_not_promoted():
    report = compare(TABLE.with_columns(new="y"))
    assert (report.decision, status(report, "target-leak")) == ("keep", "fail")
