import numpy as np
import polars as pl
import pytest
from helpers import REFITS, alarms, audit, finding, linear_table, skipping, status
from scipy import stats

import heldout
from heldout.stats.shift import number_gap

TRAIN, TEST = linear_table(2000, seed=1), linear_table(1000, seed=2)
A, B, C, Y = map(pl.col, "abcy")


@skipping(*REFITS)
def drift(test, train=TRAIN):
    return finding(audit(train, test=test, repeats=3), "drift")


def test_the_gap_is_scipys():
    first, second = TRAIN["a"].round(1).to_numpy(), TEST["a"].round(1).to_numpy() + 0.1
    assert number_gap(first, second).size == pytest.approx(stats.ks_2samp(first, second).statistic)


@skipping(*REFITS)
def test_like_rows_do_not_drift_or_extrapolate():
    report = audit(TRAIN, test=TEST)
    assert status(report, "drift") == status(report, "extrapolation") == "pass"


@pytest.mark.parametrize(
    ("change", "expected", "words"),
    [
        ({"y": Y + 3}, "warn", "average y rose"),
        ({"a": A + 1, "y": Y + 3}, "warn", "a moved too"),
        ({"c": C + 1}, "note", "average c rose"),
        ({"c": C * 3}, "note", "spread of c"),
        ({"c": pl.when(A > 0).then(C)}, "note", "c is missing in"),
        ({"y": Y + 4 * B}, "warn", "follows the inputs less well"),
        ({"c": 0.95 * B + 0.31 * C}, "warn", "go together in a different way"),
    ],
)
def test_each_kind_of_drift_is_told(change, expected, words):
    found = drift(TEST.with_columns(**change))
    assert (found.status, words in found.summary) == (expected, True)


def test_a_new_mix_of_levels_is_drift():
    train, test = (
        rows.with_columns(kind=(pl.col("c") > cut).cast(str)).drop("c")
        for rows, cut in [(TRAIN, 0), (TEST, 1)]
    )
    assert "The mix of kind changed" in drift(test, train).summary


def test_significant_is_not_large():
    table = linear_table(1_000_000).with_columns(
        side=pl.Series(["train", "test"]).gather(np.arange(1_000_000) % 2)
    )
    shifted = table.with_columns(pl.col("a", "y") + 0.01 * (pl.col("side") == "test"))
    assert alarms(audit(shifted, split="column:side", repeats=1)) == []


def test_time_ids_and_constants_never_drift():
    row = pl.int_range(pl.len())
    table = TRAIN.with_columns(
        day=row // 4, year=row // 700, serial=row + 10**6, code=pl.format("k{}", row), one=1
    )
    report = audit(table, time="day")
    assert status(report, "drift") == status(report, "extrapolation") == "pass"
    assert {shift.column for shift in report.drift.inputs if shift.size} == {"a", "b", "c"}
    assert report.data.columns["code"].role == "unused"
    assert report.slices == ()


@skipping(*REFITS)
def test_a_tree_fails_beyond_its_range():
    far = pl.when(pl.int_range(pl.len()) < 100).then(6).otherwise(0)
    report = audit(TRAIN, test=TEST.with_columns(a=A + far, y=Y + 3 * far), model="boosting", repeats=2)
    assert (status(report, "extrapolation"), next(iter(report.extrapolation.columns))) == ("warn", "a")


def test_the_cars_are_one_story():
    expect = dict.fromkeys(["weight", "horsepower", "displacement"], "down")
    report = audit(heldout.datasets.cars(), target="mpg", time="model year", test_from=80, expect=expect)
    assert "The average mpg rose from 21.1 to 32.0." in finding(report, "drift").summary
    assert [finding(report, rule).cause for rule in ("biased-errors", "harmful-feature")] == [
        "drift",
        "drift",
    ]
    assert finding(report, "contradicts-expectation").columns == ("displacement",)
    assert status(report, "overfit") == "pass"
    assert finding(report, "code-as-number").columns == ("origin",)
    (group,) = report.collinearity
    assert (group.columns[0], group.vif) == ("displacement", pytest.approx(22.06, abs=0.005))


@skipping(*REFITS)
def test_an_exact_identity_is_written_out_and_unrelated_columns_pass():
    assert (
        "total = a + 2 × b"
        in finding(audit(TRAIN.with_columns(total=A + 2 * B)), "collinear-features").summary
    )
    assert status(audit(TRAIN), "collinear-features") == "pass"


@skipping(*REFITS)
def test_a_rating_is_a_quantity_and_shuffled_ratings_are_labels():
    rating = (A + 2).round().clip(0, 4)
    assert status(audit(TRAIN.with_columns(a=rating)), "code-as-number") == "pass"
    labels = rating.replace({0: 3, 1: 0, 2: 4, 3: 1, 4: 2})
    assert finding(audit(TRAIN.with_columns(a=labels)), "code-as-number").columns == ("a",)
