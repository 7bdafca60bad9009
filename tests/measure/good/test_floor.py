"""The noise floor, against planted noise."""

import numpy as np
import polars as pl
import pytest
from helpers import audit, linear_table
from pytest import approx  # noqa: PT013

import heldout
from heldout.stats.look_alikes import nearest, shared_part

SIGNALS = {
    "linear": (20, lambda x: np.linspace(1, 6, 20) @ x),
    "friedman": (30, lambda x: 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3]),
    "steps": (4, lambda x: 5 * (x[0] > 0.5) + 4 * (x[1] > 0.3) * (x[2] > 0.6)),
}


def planted(kind, rows):
    random, (width, signal) = np.random.default_rng(0), SIGNALS[kind]
    x = random.random((width, rows))
    return pl.DataFrame(x.T).with_columns(y=signal(x) + random.normal(size=rows))


@pytest.mark.parametrize("kind", SIGNALS)
def test_finds_the_planted_noise(kind):
    floor = audit(planted(kind, 5000)).floor
    assert floor.rmse == approx(1, rel=0.1)
    assert floor.low < 1 < floor.high
    assert not floor.is_bound


@pytest.mark.parametrize("kind", SIGNALS)
def test_few_rows_give_a_rough_figure_or_a_bound(kind):
    floor = audit(planted(kind, 400)).floor
    assert floor.high > 1 if floor.is_bound else floor.rmse == approx(1, rel=0.35)


def test_too_few_rows_for_the_signal_give_a_bound():
    floor = audit(planted("friedman", 150)).floor
    assert floor.is_bound
    assert floor.low == 0 < 1 < floor.rmse


def test_covered_is_the_share_of_the_way():
    report = audit(planted("steps", 1000))
    model, floor = report.metrics["rmse"], report.floor
    assert floor.covered == approx((model.baseline - model.value) / (model.baseline - floor.rmse))
    assert 0 < floor.covered < 1


def test_is_the_noise_of_the_test_rows():
    later = linear_table(500, noise=3, seed=1).with_columns(pl.col("y") + 10)
    assert audit(linear_table(1000), test=later).floor.rmse == approx(3, rel=0.1)


def test_predictions_alone():
    floor = audit(linear_table(1500).with_columns(guess=pl.col("a")), prediction="guess").floor
    assert floor.rmse == approx(1, rel=0.1)
    assert floor.covered is None


def test_copies_do_not_pull_it_down():
    report = audit(pl.concat([linear_table(700)] * 3), model="forest")
    assert report.metrics["rmse"].value < 0.7
    assert report.floor.rmse == approx(1, rel=0.15)
    assert report.floor.covered is None


def test_what_sets_a_new_thing_apart_is_noise():
    random = np.random.default_rng(0)
    thing = np.repeat(np.arange(300), 8)
    a, b, own = random.normal(size=(3, 300))[:, thing]
    c, e = random.normal(size=(2, len(thing)))
    table = pl.DataFrame({"thing": thing, "a": a, "b": b, "c": c, "y": 3 * a + own + 0.1 * e})
    assert audit(table, same="thing", drop="thing").floor.rmse == approx(1, rel=0.25)


def test_a_leak_is_left_out():
    floor = audit(linear_table(1000).with_columns(twice=2 * pl.col("y"))).floor
    assert floor.rmse == approx(1, rel=0.15)
    assert (floor.without, floor.covered) == (("twice",), None)


def test_a_model_that_knows_more_bounds_it():
    table = linear_table(600, noise=0.5).with_columns(guess=3 * pl.col("a") - 2 * pl.col("b")).drop("b")
    report = audit(table, prediction="guess")
    assert report.floor.is_bound
    assert report.floor.rmse == report.metrics["rmse"].value


def test_examples_are_pairs_unless_private_and_all_is_repeatable():
    shown, private = audit(linear_table()).floor, audit(linear_table(), examples=False).floor
    assert len(shown.examples) == 3
    for first, second in shown.examples:
        assert first.place != second.place
        assert abs(float(first.values["a"]) - float(second.values["a"])) < 0.5
    assert private == shown.model_copy(update={"examples": ()})


@pytest.mark.parametrize("pattern", [0, 1])
def test_look_alikes_share_the_pattern_and_not_the_noise(pattern):
    random, rows = np.random.default_rng(0), np.arange(1500)
    x = random.random((len(rows), 2))
    errors = pattern * np.sqrt(2) * np.sin(8 * np.pi * x[:, 0]) + random.normal(size=len(rows))
    assert shared_part(errors, nearest(x, np.ones(2), []), rows) == approx(pattern / 2, abs=0.07)


def test_public_tables(public_data):
    target = "Concrete compressive strength(MPa, megapascals)"
    assert heldout.audit(public_data / "Concrete_Data.xls", target=target).floor.hard == approx(
        0.911, abs=5e-4
    )
    assert heldout.audit(public_data / "winequality-red.csv", target="quality").floor.rmse > 0.4


def test_never_above_the_training_mean():
    for seed in range(4):
        report = audit(linear_table(100, noise=1000, seed=seed))
        assert report.floor.rmse <= report.metrics["rmse"].baseline
