"""Importance and effects, against scikit-learn and planted truths."""

import numpy as np
import polars as pl
import pytest
from helpers import audit, linear_table
from pytest import approx  # noqa: PT013
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression

from heldout.jobs.given import NOTHING
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_model
from heldout.measure.learned.importance import measure_importance
from heldout.schema.settings import Settings


def test_importance_is_scikit_learns_and_training_is_beside_it():
    table = linear_table(1000).with_columns(w=pl.int_range(1000) % 3 + 1)
    train, test = table[:700], table[700:]
    report = audit(train, test=test, weight="w")
    model = LinearRegression().fit(train["a", "b", "c"].to_numpy(), train["y"], train["w"])
    expected = permutation_importance(
        model,
        test["a", "b", "c"].to_numpy(),
        test["y"].to_numpy(),
        n_repeats=30,
        random_state=42,
        sample_weight=test["w"].to_numpy(),
    )
    found = [report.importance[name] for name in "abc"]
    assert [f.mean for f in found] == approx(expected.importances_mean, abs=1e-9)
    assert [f.std for f in found] == approx(expected.importances_std, abs=1e-9)
    assert [f.train for f in found] == approx([18 / 14, 8 / 14, 0], abs=0.1)
    assert (report.shuffling.rows, report.shuffling.train_rows, report.shuffling.repeats) == (300, 700, 30)


def test_importance_intervals_cover_the_truth_and_are_no_wider_than_needed():
    found = []
    for seed in range(100):
        settings = Settings(target="y", test_size=0.9, seed=seed)
        study = split_study(*load(linear_table(300, seed=seed), NOTHING, settings), has_predictions=False)
        study, _ = with_model(study, "linear")
        importance = measure_importance(study)["b"]
        truth = 2 * study.fitted.slopes()["b"] * -2 / 14
        found.append((importance.mean - truth, importance.low - truth, importance.high - truth))
    misses, lows, highs = np.transpose(found)
    assert np.mean((lows <= 0) & (highs >= 0)) >= 0.89
    assert np.mean(highs - lows) == approx(3.92 * misses.std(), rel=0.25)


def test_columns_that_cancel_are_worth_little_together():
    table = linear_table(2000).with_columns(b=pl.col("a") + 0.2 * pl.col("b"))
    report = audit(table.with_columns(y=5 * (pl.col("a") - pl.col("b")) + pl.col("c")))
    (joint,) = report.joint_importance
    assert set(joint.columns) == {"a", "b"}
    assert joint.low < 1 < joint.high
    assert report.importance["a"].mean > 10


@pytest.fixture(scope="module")
def shapes():
    random = np.random.default_rng(0)
    up, down, bowl, idle, noise = random.uniform(-2, 2, size=(5, 3000))
    level = random.integers(3, size=3000)
    y = 2 * up - np.exp(down) + bowl**2 + np.array([0, 1, 5])[level] + 0.1 * noise
    kind = np.array(["p", "q", "r"])[level]
    return pl.DataFrame({"up": up, "down": down, "bowl": bowl, "idle": idle, "kind": kind, "y": y})


def test_effects_of_trees_follow_the_planted_curves(shapes):
    effects = audit(shapes, model="boosting").effects
    assert [effect.shape for effect in effects.values()] == ["up", "down", "mixed", "flat", "mixed"]
    assert effects["up"].per_sd == approx(2 * shapes["up"].std(), rel=0.1)
    assert effects["bowl"].per_sd == approx(0, abs=0.15)
    curve = effects["bowl"].curve
    assert [point.effect for point in curve] == approx([p.value**2 - 4 / 3 for p in curve], abs=0.3)
    assert {p.label: p.effect for p in effects["kind"].curve} == approx({"p": -2, "q": -1, "r": 3}, abs=0.2)
    assert effects["kind"].per_sd == approx(np.std([0, 1, 5]), rel=0.05)


def test_linear_effects_are_exact():
    table = linear_table(600)
    train = table[:400]
    effect = audit(train, test=table[400:].with_columns(a=pl.col("a") / 4)).effects["a"]
    slope = LinearRegression().fit(train["a", "b", "c"].to_numpy(), train["y"]).coef_[0]
    assert (effect.coefficient, effect.per_sd) == approx((slope, slope * train["a"].std()), rel=1e-8)
    assert effect.correlation == approx(np.corrcoef(train["a"], train["y"])[0, 1])
    assert effect.spread_ratio == approx(table["a"][400:].std() / 4 / train["a"].std())


def test_effects_do_not_ask_about_rows_that_cannot_exist():
    table = (
        linear_table(3000).with_columns(b=pl.col("a") + 0.05 * pl.col("b")).filter(pl.col("a").abs() < 1.5)
    )

    def wild_off_the_data(frame):
        a, b = np.asarray(frame["a"]), np.asarray(frame["b"])
        return a + 100 * (a - b > 0.8)

    effects = audit(table, model=wild_off_the_data).effects
    assert effects["a"].per_sd == approx(table["a"].std(), rel=0.05)
    assert effects["b"].shape == "flat"


@pytest.mark.parametrize(
    "settings", [{}, {"model": "boosting"}, {"folds": 3}, {"folds": 3, "time": "t", "model": "boosting"}]
)
def test_empty_constant_and_gappy_columns(settings):
    table = linear_table(200).with_columns(
        empty=pl.lit(None, pl.Float64),
        same=pl.lit(0.1),
        b=pl.when(pl.col("c") < 1).then("b"),
        t=pl.int_range(200),
    )
    report = audit(table, **settings)
    assert (report.effects["a"].shape, report.effects["b"].shape) == ("up", "down")
    assert (report.effects["same"].per_sd, report.effects["same"].shape) == (0, "flat")
    assert report.importance["a"].train > 0.5


def test_private_curves_show_no_single_row():
    table = linear_table(100).with_columns(kind=pl.Series(["rare"] * 3 + ["x", "z"] * 48 + ["x"]))
    shown, private = (audit(table, examples=examples).effects for examples in (True, False))
    assert "rare" in [point.label for point in shown["kind"].curve]
    assert [point.label for point in private["kind"].curve] == ["x", "z"]
    assert min(point.share for effect in private.values() for point in effect.curve) >= 10 / 80


def test_wide_tables_keep_few_curves():
    values = np.random.default_rng(0).normal(size=(300, 30))
    table = pl.DataFrame(values).with_columns(y=values[:, :20].sum(axis=1) + values[::-1, 0])
    effects = audit(table, expect={"column_29": "irrelevant"}).effects
    assert sum(bool(effect.curve) for effect in effects.values()) == 13
    assert len(effects["column_29"].curve) == 12
