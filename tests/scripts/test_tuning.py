"""`tuned-on-test`, on a target that no column predicts, so that every gain is luck."""

import numpy as np
import pytest
from sklearn import model_selection
from sklearn.tree import DecisionTreeClassifier

import heldout
from heldout.scripts.tuning.optimism import group_scores, optimism

RANDOM = np.random.default_rng(1)
X, Y = RANDOM.normal(size=(200, 12)), RANDOM.integers(2, size=200)
TRAIN, CHECK, TEST = slice(100), slice(100, 150), slice(150, None)


def score(seed, rows=TEST):
    tree = DecisionTreeClassifier(max_features=1, random_state=seed)
    return tree.fit(X[TRAIN], Y[TRAIN]).score(X[rows], Y[rows])


def search(rows):
    grid = {"random_state": range(10)}
    return model_selection.GridSearchCV(DecisionTreeClassifier(max_features=1), grid, cv=2).fit(
        X[rows], Y[rows]
    )


def traced(script):
    with heldout.trace(audit=False) as run:
        print(f"Accuracy {script():.4f}")
    return next(finding for finding in run.report.findings if finding.rule == "tuned-on-test")


def test_the_best_of_many_is_named_at_its_line():
    finding = traced(lambda: max(map(score, range(10))))
    assert finding.is_alarm
    assert finding.line == score.__code__.co_firstlineno + 2
    assert "10 candidates" in finding.summary


def test_settings_scored_by_hand_are_candidates():
    def tree(depth):
        return DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X[TRAIN], Y[TRAIN])

    def script():
        hits = [np.mean(tree(depth).predict(X[TEST]) == Y[TEST]) for depth in range(1, 11)]
        return tree(np.argmax(hits) + 1).score(X[TEST], Y[TEST])

    finding = traced(script)
    assert finding.is_alarm
    assert "10 candidates" in finding.summary


def test_the_best_score_of_a_search_is_named():
    assert traced(lambda: search(slice(None)).best_score_).is_alarm


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (lambda: max(map(score, range(3))), "note"),
        (lambda: np.mean([score(seed) for seed in range(10)]), "pass"),
        (lambda: score(max(range(10), key=lambda seed: score(seed, CHECK))), "pass"),
        (lambda: search(TRAIN).score(X[TEST], Y[TEST]), "pass"),
    ],
)
def test_sound_choices_raise_no_alarm(script, status):
    assert traced(script).status == status


@pytest.mark.parametrize(("rows", "is_alarm"), [(TEST, True), (CHECK, False)])
def test_early_stopping(rows, is_alarm):
    xgboost = pytest.importorskip("xgboost")

    def script():
        model = xgboost.XGBRegressor(n_estimators=20, early_stopping_rounds=3, n_jobs=1)
        model.fit(X[TRAIN], X[TRAIN, 0] + Y[TRAIN], eval_set=[(X[rows], X[rows, 0] + Y[rows])], verbose=False)
        return model.score(X[TEST], X[TEST, 0] + Y[TEST])

    finding = traced(script)
    assert finding.is_alarm == is_alarm
    assert (finding.observed is not None) == is_alarm


def test_optimism_is_what_picking_gains_among_equals():
    random = np.random.default_rng(0)
    tables = random.normal(size=(40, 15, 20))
    gained = tables.mean(axis=2).max(axis=1).mean()
    assert np.mean([optimism(table, 0, 15) for table in tables]) == pytest.approx(gained, rel=0.15)


def test_a_sure_winner_has_no_optimism():
    table = np.random.default_rng(0).normal(size=(15, 20))
    table[3] += 10
    assert optimism(table, 0, 1000) == 0


@pytest.mark.parametrize("rows", [200, 20_000])
def test_groups_stand_for_their_rows(rows):
    values = np.random.default_rng(0).normal(size=rows)
    groups = np.random.default_rng(5).permutation(rows) % 20
    found = group_scores(lambda _, predicted: predicted.mean(), values, values, seed=5)
    assert found == pytest.approx([values[groups == group].mean() for group in range(20)])
