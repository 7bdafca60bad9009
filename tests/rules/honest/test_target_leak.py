import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, linear_table, status

from heldout.jobs.given import NOTHING
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study
from heldout.measure.honest.leaks import leaked_columns, measure_leaks
from heldout.schema.leaks import UNEXPLAINED
from heldout.schema.settings import Settings

ROWS = 600
random = np.random.default_rng(0)
a, b, c, e = random.normal(size=(4, ROWS))
price, fee = random.lognormal(size=(2, ROWS))
quantity, level = random.integers(1, 10, (2, ROWS))
walk = np.cumsum(e)


def study(columns, others=6):
    noise = np.random.default_rng(1).normal(size=(others, len(columns["y"])))
    frame = pl.DataFrame({**{f"x{i}": values for i, values in enumerate(noise)}, **columns})
    return split_study(*load(frame, NOTHING, Settings(target="y")), has_predictions=False)


@pytest.mark.parametrize(
    ("leak", "y", "kind"),
    [
        (np.log(price), price, "monotone"),
        (a.round(1), a, "formula"),
        (a + 0.03 * e, a, "formula"),
        (np.digitize(a, [-1, 0, 1]), a, "bands"),
        (a, a**2, "curve"),
        (a**2, a, "derived"),
        ([f"kind {k}" for k in level], b[level], "lookup"),
        (np.where(a > 0.5, np.nan, b), a, "missing"),
        (np.where(a > 2, price, 0), np.where(a > 2, price, 0), "formula"),
    ],
)
def test_one_column(leak, y, kind):
    found = measure_leaks(study({"leak": leak, "y": y}))[0]
    assert (found.columns, found.kind, found.gives_answer(UNEXPLAINED)) == (("leak",), kind, True)


@pytest.mark.parametrize(
    ("columns", "formula"),
    [
        ({"a": a, "b": b, "c": c, "y": 2 * a - 0.5 * b + 0.3 * c + 4}, "2 × a + 0.3 × c − 0.5 × b + 4"),
        ({"a": a, "b": b, "y": a * b}, "a × b"),
        ({"a": price, "b": fee, "y": price / fee**2}, "a / b²"),
        ({"a": price, "b": quantity, "c": fee, "y": price * quantity - fee}, "a × b − c"),
        ({"a": e + 1e4 * b + c, "b": 1e4 * b, "c": c, "y": e}, "a − b − c"),
    ],
)
def test_formulas_among_many_columns_with_gaps_and_corrupt_rows(columns, formula):
    spoiled = columns["a"].copy()
    spoiled[::20], spoiled[1::100] = np.nan, 1e5
    found = measure_leaks(study({**columns, "a": spoiled}, others=100))[0]
    assert (found.formula, found.gives_answer(UNEXPLAINED)) == (formula, True)
    assert found.coverage == pytest.approx(0.95)
    assert found.exact_share == pytest.approx(564 / 570)


def test_every_leak_is_named_so_that_a_refit_is_free_of_them():
    columns = {"a": price, "b": fee, "log": np.log(price + fee), "y": price + fee}
    assert sorted(leaked_columns(study(columns))) == [("a", "b"), ("log",)]


@pytest.mark.parametrize(
    "columns",
    [
        {"a": a, "b": b, "c": c, "y": a + b + c + 0.17 * e},
        {"a": a, "y": 3 * a + e},
        {"a": a, "b": b, "y": 3 * a + 0.7 * b + 0.1 * e},
        {"a": a, "b": b, "c": c, "d": fee, "y": a + b + c + fee + 0.1 * e},
        {"a": np.r_[1e6, a[1:]], "y": np.r_[1e6, e[1:]]},
        {"flag": (a > 0) * 1, "y": 20 * (a > 0) + e},
        {"yesterday": np.r_[0, (walk + np.arange(ROWS) / 4)[:-1]], "y": walk + np.arange(ROWS) / 4},
        {"id": [f"row{i}" for i in range(ROWS)], "y": e},
        {"open": (a > -1) * 1, "y": np.where(a > -1, price, 0)},
        {"a": a, "y": np.where(a + b > 2.5, price, 0)},
        {"a": a[:16], "y": e[:16]},
    ],
)
def test_sound_tables(columns):
    assert leaked_columns(study(columns)) == []


def test_copied_rows_make_no_lookup():
    assert leaked_columns(study({"a": np.tile(a[:40], 10), "y": np.tile(e[:40], 10)}, others=0)) == []


def test_only_inputs_count_and_no_training_rows_are_needed():
    table = linear_table().with_columns(copy=pl.col("y") * 2, guess=pl.col("y") + 0.01)
    found = finding(audit(table, prediction="guess"), "target-leak")
    assert (found.status, found.columns) == ("fail", ("copy",))
    assert found.summary.startswith("y = 0.5 × copy in every row.")
    assert status(audit(table, prediction="guess", drop=["copy"]), "target-leak") == "pass"


def test_public_tables(public_data):
    found = finding(audit(public_data / "bike-day.csv", target="cnt"), "target-leak")
    assert found.status == "fail"
    assert found.summary.startswith("cnt = casual + registered in every row.")
    assert "--drop casual --drop registered" in found.remedy
    found = finding(audit(public_data / "student-mat.csv", target="G3"), "target-leak")
    assert (found.status, found.columns) == ("note", ("G2",))
