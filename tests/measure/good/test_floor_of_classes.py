"""The floor of the Brier score, against planted probabilities."""

import numpy as np
import polars as pl
import pytest
from few_stages import audit_only
from helpers import class_table, finding
from pytest import approx  # noqa: PT013


def floor_audit(table, **settings):
    return audit_only(["floor"], table, **settings)


def best_brier(shares):
    return (shares * (1 - shares)).sum(axis=1).mean() / (2 if shares.shape[1] == 2 else 1)


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_finds_the_best_score_that_a_line_misses(classes):
    table, shares = class_table(2500, tuple(classes), strength=1)
    # Folding a column hides its sign from a line, and from nothing else.
    report = floor_audit(table.with_columns(a=pl.col("a") - 3 * pl.col("a").sign()))
    floor = report.floor
    assert not floor.is_bound
    assert floor.brier == approx(best_brier(shares), rel=0.1)
    assert floor.brier_low < best_brier(shares) < floor.brier_high
    assert (floor.brier, floor.brier_high) == approx((floor.rmse**2, floor.high**2))
    brier = report.metrics["brier"]
    assert floor.covered == approx((brier.baseline - brier.value) / (brier.baseline - floor.brier))


def test_few_rows_give_a_bound_that_is_not_above_the_model():
    report = floor_audit(class_table(200)[0], metric="accuracy")
    assert report.floor.is_bound
    assert report.floor.brier_low == 0
    assert report.floor.brier <= report.metrics["brier"].value


def test_labels_are_never_set_against_the_floor():
    table, shares = class_table(300)
    floor = floor_audit(table.with_columns(p="y"), prediction="p").floor
    assert floor.brier > best_brier(shares)
    assert floor.covered is None
    assert floor.model_flattered_by is None


def test_identical_inputs_force_the_brier_score_of_their_shares():
    random = np.random.default_rng(0)
    table = pl.DataFrame({name: random.choice(list("uvw"), 300) for name in ("a", "b", "y")})
    report = audit_only(["conflicts"], table)
    share = pl.len().over("a", "b", "y") / pl.len().over("a", "b")
    assert report.conflicts.hard_floor**2 == approx(1 - table.select(share.mean()).item())
    found = finding(report, "conflicting-twins")
    assert found.status == "pass"
    assert "Brier score" in found.summary
