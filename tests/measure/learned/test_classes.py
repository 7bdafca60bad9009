"""What a classifier learned, from the measurements to the sentences and charts."""

from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from helpers import alarms, audit, class_table, finding, skipping, status
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from benchmarks.class_learning import LEARNING, case
from heldout.importance import losses, paths
from heldout.render import learning_charts
from heldout.stats.shift import share_gap
from heldout.tasks.classification.stages import STAGES

THREE = ("blue", "green", "red")


@pytest.fixture(autouse=True)
def _only_learning():
    with skipping(*(stage.field for stage in STAGES if stage not in LEARNING)):
        yield


def learned(table, **settings):
    return audit(table, **{"repeats": 3, "model": "linear", **settings})


def planted(kind, rows=1500, level=0.0, **more):
    table, settings = case(kind, rows, level, seed=0)
    return learned(table, **settings | more)


@pytest.mark.parametrize("classes", [("no", "yes"), THREE])
def test_importance_is_the_brier_skill_lost(classes):
    table = class_table(600, classes)[0]
    train, test = table[:400], table[400:]
    model = LogisticRegression().fit(train.drop("y"), train["y"])
    report = learned(train, test=test, model=model)
    actual = test["y"].to_numpy()[:, None] == model.classes_

    def skill(model, data, _):
        return 1 - ((actual - model.predict_proba(data)) ** 2).mean() / actual.var(axis=0).mean()

    inputs = test.drop("y").to_pandas()
    expected = permutation_importance(model, inputs, test["y"], scoring=skill, n_repeats=3, random_state=42)
    assert [report.importance[name].mean for name in "abc"] == pytest.approx(
        expected.importances_mean, abs=1e-9
    )
    assert report.importance["a"].low > 0
    assert learning_charts.importance_chart(report._record).alt.startswith("Brier skill lost")


@pytest.mark.parametrize(
    ("model", "settings", "path"),
    [
        ("linear", {"classes": THREE, "folds": 2}, "linear"),
        ("boosting", {"positive": "no"}, "trees"),
        ("forest", {"classes": THREE}, "trees"),
        (LogisticRegression(), {"positive": "no", "folds": 2}, "linear"),
        (GradientBoostingClassifier(n_estimators=3), {"classes": THREE}, "trees"),
    ],
)
def test_the_fast_paths_give_what_asking_the_model_does(model, settings, path, monkeypatch):
    monkeypatch.setattr(paths, "_WALKS_TO_COMPILE", 0)
    monkeypatch.setattr(paths, "_FEWEST_PREDICTIONS", 0)
    settings = dict(settings)
    table = class_table(200, settings.pop("classes", ("no", "yes")))[0]
    fast = learned(table, model=model, **settings)
    with patch.object(losses, "_trusted_shortcut", return_value=None):
        slow = learned(table, model=model, **settings)
    assert (fast.shuffling.path, slow.shuffling.path) == (path, "general")
    for name, found in fast.importance.items():
        assert found.model_dump() == pytest.approx(slow.importance[name].model_dump(), abs=1e-9)


def test_a_model_without_probabilities_is_skipped_with_the_reason():
    table = class_table(300)[0]
    report = learned(table[:200], test=table[200:].with_columns(pl.col("c") * 4), model=RidgeClassifier())
    assert report.skipped["importance"] == report.skipped["effects"]
    assert "needs probabilities" in report.skipped["effects"]
    assert "There, the AUC is" in finding(report, "extrapolation").summary


@pytest.mark.parametrize(("positive", "sign"), [("yes", 1), ("no", -1)])
def test_an_effect_is_on_the_probability_of_the_positive_class(positive, sign):
    random = np.random.default_rng(0)
    is_member, noise = random.random(4000) < 0.5, random.normal(size=4000)
    labels = np.where(random.random(4000) < 0.2 + 0.4 * is_member, "yes", "no")
    report = learned(
        pl.DataFrame({"member": 1.0 * is_member, "noise": noise, "y": labels}), positive=positive
    )
    effect = report.effects["member"]
    assert (effect.of_class, effect.per_sd) == (positive, pytest.approx(sign * 0.4 * 0.5, abs=0.02))
    chart = learning_charts.effect_charts(report._record)[0]
    assert chart.title == f"More member {'raises' if sign > 0 else 'lowers'} the probability of {positive}"


def test_of_many_classes_an_effect_is_on_the_one_that_it_moves_most():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 1000))
    labels = np.where(random.random(1000) < expit(2 * a), "green", random.choice(["blue", "red"], 1000))
    report = learned(pl.DataFrame({"a": a, "b": b, "y": labels}), expect={"a": "down", "b": "irrelevant"})
    assert (report.effects["a"].of_class, report.effects["a"].shape) == ("green", "up")
    found = finding(report, "contradicts-expectation")
    assert found.status == "note"
    assert "With 3 classes, `down` does not say which one" in found.summary


@pytest.mark.parametrize("kind", ["wandering in time", "four classes"])
def test_a_sound_classifier_raises_no_alarm(kind):
    report = planted(kind)
    assert not [found for found in report.findings if found.question == "learned" and found.is_alarm]
    assert status(report, "drift") == status(report, "contradicts-expectation") == "pass"


def test_a_wrong_direction_is_seen_although_a_rare_class_moves_by_few_points():
    found = finding(planted("wrong direction", 8000, level=-5), "contradicts-expectation")
    assert found.status == "warn"
    assert found.summary.startswith("More a should raise the probability that y is yes; the model lowers it.")


def test_a_reversed_relation_is_drift_and_makes_its_column_harmful():
    report = planted("relation reversed", 3000)
    assert {"drift", "harmful-feature"} <= set(alarms(report))
    assert "a logistic regression fitted in training has a Brier score" in finding(report, "drift").summary


def test_a_sign_flip_names_the_class():
    random = np.random.default_rng(0)
    area, extra = random.normal(size=(2, 2000))
    rooms = area + extra / 2
    labels = np.where(random.random(2000) < expit(3 * area - rooms), "yes", "no")
    report = learned(pl.DataFrame({"area": area, "rooms": rooms, "y": labels}), positive="yes")
    assert finding(report, "sign-flip").summary.startswith(
        "Alone, more rooms goes with a higher chance that y is yes"
    )


def with_shares(rows, *sides):
    """Training and test rows with exactly these shares of each class, and an input that tells nothing."""
    random = np.random.default_rng(0)
    labels = [np.repeat(list(side), [round(rows * share) for share in side.values()]) for side in sides]
    train, test = (pl.DataFrame({"a": random.normal(size=rows), "y": random.permutation(y)}) for y in labels)
    return learned(train, test=test)


@pytest.mark.parametrize(
    ("rows", "before", "after", "expected"),
    [
        (500, 0.12, 0.31, "y was Yes in 12% of the training rows, and is in 31% of the test rows."),
        (3000, 0.01, 0.03, "y was Yes in 1.0% of the training rows, and is in 3.0% of the test rows."),
        (100, 0.04, 0.12, None),  # chance could do it
        (2000, 0.3, 0.38, None),  # real, and small
    ],
)
def test_a_changed_share_needs_evidence_and_size(rows, before, after, expected):
    report = with_shares(rows, *({"No": 1 - share, "Yes": share} for share in (before, after)))
    found = finding(report, "drift")
    assert (found.summary if found.is_alarm else None) == expected
    chart = learning_charts.shift_charts(report._record)[0]
    assert f"Yes: {before:.0%} and {after:.0%}" in chart.alt
    assert bool(chart.rules) == found.is_alarm


def test_changed_shares_of_many_classes_are_told_largest_first():
    report = with_shares(500, {"a": 0.5, "b": 0.3, "c": 0.2}, {"a": 0.3, "b": 0.26, "c": 0.44})
    assert finding(report, "drift").summary == (
        "y was c in 20% of the training rows, and is in 44% of the test rows. Also, a went from 50% to 30%."
    )


@pytest.mark.parametrize("setting", ["same", "time"])
def test_a_few_groups_or_long_runs_are_no_evidence_of_a_changed_share(setting):
    run, random = np.arange(2000) // 100, np.random.default_rng(0)
    labels = np.where(np.isin(run, [2, 7, 11, 16, 18, 19]), "yes", "no")
    table = pl.DataFrame(
        {"a": random.normal(size=2000), "y": labels, "key": run if setting == "same" else range(2000)}
    )
    report = learned(table[:1500], test=table[1500:], **{setting: "key"})
    assert (report.drift.shares[0].train, report.drift.shares[0].test) == pytest.approx((0.2, 0.6))
    assert status(report, "drift") == "pass"


@pytest.mark.parametrize("share", [0.01, 0.3])
def test_equal_shares_seldom_look_different(share):
    random = np.random.default_rng(0)
    p_values = [
        share_gap(*(1.0 * (random.random(rows) < share) for rows in (800, 200))).p_value for _ in range(1000)
    ]
    assert np.mean(np.less(p_values, 0.01)) <= 0.02


@pytest.mark.parametrize(("has_changed", "expected"), [(True, "warn"), (False, "note")])
def test_beyond_the_training_range_only_errors_that_were_not_foreseen_are_an_alarm(has_changed, expected):
    random = np.random.default_rng(0)
    a = np.r_[random.uniform(-6, -2, 3600), random.uniform(-1, 0.5, 400)]
    odds = a + 3 * (has_changed & (a > -1.5))
    table = pl.DataFrame({"a": a, "y": np.where(random.random(4000) < expit(odds), "yes", "no")})
    report = learned(table[:3000], test=table[3000:])
    assert report.extrapolation.rmse.value > 1.5 * report.extrapolation.other_rmse.value
    assert status(report, "extrapolation") == expected
