import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, inspection, linear_model
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from heldout import permutation_importance
from heldout.importance import class_drops, paths
from heldout.importance.ensembles import ensemble as ensemble_module

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 2)).round()  # so that many rows tie
SIGNAL = X[:, 0] + X[:, 0] * X[:, 1] + RANDOM.normal(size=400)
TWO, THREE = np.digitize(SIGNAL, [0.3]), np.digitize(SIGNAL, [-0.5, 0.7])
WEIGHTS = RANDOM.random(400)
NOISY = X + RANDOM.normal(size=X.shape) / 9
FRAME = pd.DataFrame({"a": X[:, 0], "kind": pd.Categorical(X[:, 1].clip(-1, 1).astype(str))})


@pytest.fixture(autouse=True)
def _no_job_is_small(monkeypatch):
    monkeypatch.setattr(paths, "_WALKS_TO_COMPILE", 0)
    monkeypatch.setattr(paths, "_FEWEST_PREDICTIONS", 0)
    monkeypatch.setattr(ensemble_module, "_CHUNK_CELLS", 1000)


def compare(model, data, target, path, scoring, tolerance=1e-9, **options):
    options = {"n_repeats": 2, "random_state": 4, "scoring": scoring, **options}
    found = permutation_importance(model, data, target, **options)
    expected = inspection.permutation_importance(model, data, target, **options)
    for name in scoring if isinstance(scoring, list) else [None]:
        ours, theirs = (found[name], expected[name]) if name else (found, expected)
        assert ours.path == path
        np.testing.assert_allclose(ours.importances, theirs.importances, rtol=0, atol=tolerance)


def encoded(last):
    return make_pipeline(
        make_column_transformer((StandardScaler(), ["a"]), (OneHotEncoder(), ["kind"])), last
    )


FAMILIES = {
    "logistic": (encoded(linear_model.LogisticRegression()), FRAME, "linear"),
    "forest": (ensemble.RandomForestClassifier(3, max_depth=3, random_state=0), X, "trees"),
    "boosting": (
        ensemble.GradientBoostingClassifier(n_estimators=4, max_depth=2, random_state=0),
        X,
        "trees",
    ),
    "histograms": (ensemble.HistGradientBoostingClassifier(max_iter=4, learning_rate=0.5), FRAME, "trees"),
    "LightGBM": (
        lambda: pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=9, verbose=-1),
        X,
        "trees",
    ),
    "XGBoost": (lambda: pytest.importorskip("xgboost").XGBClassifier(n_estimators=4), X, "trees"),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("target", "weights"), [(TWO, WEIGHTS), (THREE, None)], ids=["two", "three"])
def test_each_family_equals_scikit_learn(family, target, weights):
    model, data, path = FAMILIES[family]
    model = model() if callable(model) else clone(model)
    scoring = ["accuracy", "neg_log_loss", "roc_auc" if target is TWO else "roc_auc_ovr"]
    if target is TWO:
        scoring.append("neg_brier_score")
    elif family != "XGBoost":
        target = np.array(["mid", "top", "low"])[target]
    tolerance = 1e-6 if family == "XGBoost" else 1e-9
    compare(
        model.fit(data[:200], target[:200]), data, target, path, scoring, tolerance, sample_weight=weights
    )


def test_a_tied_vote_goes_the_way_that_the_model_sends_it():
    data = NOISY
    model = ensemble.RandomForestClassifier(6, min_samples_leaf=2, random_state=0).fit(data[:200], TWO[:200])
    assert (np.abs(model.predict_proba(data) - 0.5) < 1e-12).any()
    compare(model, data, TWO, "trees", None)


def test_scores_that_are_no_mean_are_taken_a_few_repeats_at_a_time(monkeypatch):
    monkeypatch.setattr(class_drops, "_BYTES_KEPT", 1)
    model = linear_model.LogisticRegression().fit(X, TWO)
    compare(model, X, TWO, "linear", ["f1", "roc_auc"])


def test_what_no_shortcut_gives_exactly_takes_the_general_path():
    one_against_rest = linear_model.SGDClassifier(loss="log_loss", random_state=0).fit(X, THREE)
    compare(one_against_rest, X, THREE, "general", "neg_log_loss")
    # A class that the model never saw.
    compare(linear_model.LogisticRegression().fit(X, TWO), X, THREE, "general", None)
    data = NOISY
    thirds = ensemble.RandomForestClassifier(4, min_samples_leaf=3, bootstrap=False, random_state=0).fit(
        data, TWO
    )
    assert 0 < np.diff(np.unique(thirds.predict_proba(data)[:, 1])).min() < 1e-15
    compare(thirds, data, TWO, "general", "roc_auc")
