"""contradicts-expectation, sign-flip and harmful-feature."""

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, finding, linear_table, skipping, status

import heldout

RULES = ("contradicts-expectation", "sign-flip", "harmful-feature")
TRUE = {"a": "up", "b": "down", "c": "irrelevant"}


def test_the_cars():
    expect = dict.fromkeys(["weight", "horsepower", "displacement"], "down")
    report = heldout.audit(
        heldout.datasets.cars(), target="mpg", time="model year", test_from=80, expect=expect
    )
    wrong, flip, harmful = (finding(report, rule) for rule in RULES)
    assert (wrong.status, wrong.columns) == ("warn", ("displacement",))
    assert "It overlaps with cylinders" in wrong.summary
    assert "(VIF 22)" in wrong.summary
    assert flip.status == "pass"
    assert (harmful.status, harmful.columns) == ("note", ("model year",))
    assert "hides its weight" in harmful.summary


@pytest.mark.parametrize("model", ["linear", "boosting"])
def test_a_sound_model_passes_and_a_wrong_sign_is_named(model):
    table = linear_table(1000)
    report = audit(table, model=model, expect=TRUE)
    assert [status(report, rule) for rule in RULES] == ["pass"] * 3
    wrong = finding(audit(table, model=model, expect=TRUE | {"b": "up"}), RULES[0])
    assert (wrong.status, wrong.columns) == ("warn", ("b",))
    assert "So do the training rows" in wrong.summary


@pytest.mark.parametrize(
    ("expect", "settings", "expected", "told"),
    [
        ({}, {}, "skipped", "No `expect`"),
        ({"a": "matters"}, {}, "pass", "as you expect"),
        ({"c": "matters"}, {}, "warn", "c should matter"),
        ({"a": "irrelevant"}, {}, "warn", "a should be irrelevant"),
        ({"a": "irrelevant"}, {"drop": "a"}, "pass", "as you expect"),
        ({"a": "matters"}, {"drop": "a"}, "warn", "does not read it"),
        ({"a": "up"}, {"drop": "a"}, "note", "does not read it"),
        ({"kind": "up"}, {}, "note", "no direction"),
    ],
)
@skipping(*REFITS)
def test_each_kind_of_expectation(expect, settings, expected, told):
    table = linear_table(1000).with_columns(kind=pl.Series(["p", "q"] * 500))
    found = finding(audit(table, expect=expect, **settings), RULES[0])
    assert found.status == expected
    assert told in found.summary


def test_a_wrong_sign_that_is_noise_or_tiny_is_no_alarm():
    noisy = linear_table(60, noise=10, seed=1)
    tiny = linear_table(2000, noise=0.01).with_columns(y=pl.col("y") + 0.05 * pl.col("c"))
    for table in (noisy, tiny):
        against = "down" if audit(table).effects["c"].per_sd > 0 else "up"
        report = audit(table, expect={"c": against}, accept={"target-leak": "a formula"})
        assert status(report, RULES[0]) == "note"


@skipping(*REFITS)
def test_a_sign_flip_is_noted_unless_a_direction_was_declared():
    table = linear_table(1000).with_columns(c=pl.col("a") + pl.col("c") / 2)
    table = table.with_columns(y=pl.col("y") - pl.col("c"))
    flip = finding(audit(table), "sign-flip")
    assert (flip.status, flip.columns) == ("note", ("c",))
    assert status(audit(table, expect={"c": "down"}), "sign-flip") == "pass"


@skipping(*REFITS)
def test_bedrooms_flip_beside_living_area(public_data):
    houses = pl.read_csv(public_data / "ames-train.csv", infer_schema_length=None)
    for table in (houses["BedroomAbvGr", "GrLivArea", "SalePrice"], public_data / "ames-train.csv"):
        flip = finding(audit(table, target="SalePrice"), "sign-flip")
        assert flip.status == "note"
        assert "BedroomAbvGr" in flip.columns


def test_a_column_whose_effect_reversed_is_harmful():
    test = linear_table(300, seed=1).with_columns(y=pl.col("y") + 4 * pl.col("b"))
    harmful = finding(audit(linear_table(), test=test), "harmful-feature")
    assert (harmful.status, harmful.columns) == ("warn", ("b",))


@skipping(*REFITS)
def test_a_narrow_test_range_hides_a_weight():
    test = linear_table(300, seed=1).with_columns(y=pl.col("y") + 2 * pl.col("b"), b=pl.lit(0.0))
    harmful = finding(audit(linear_table(), test=test), "harmful-feature")
    assert (harmful.status, harmful.columns) == ("note", ("b",))
    assert "same in every test row" in harmful.summary


def test_many_idle_columns_are_not_harmful():
    values = np.random.default_rng(0).normal(size=(300, 61))
    report = audit(pl.DataFrame(values[:, :60]).with_columns(y=values[:, 0] + 2 * values[:, 60]))
    assert min(importance.mean for importance in report.importance.values()) < -0.01
    assert status(report, "harmful-feature") == "pass"
