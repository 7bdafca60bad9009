import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble, inspection, linear_model, preprocessing
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import make_scorer, mean_pinball_loss
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from heldout import HeldoutError, permutation_importance
from heldout.importance import drops, paths, shuffles
from heldout.models import batches

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(300, 4))
LEVELS = RANDOM.integers(5, size=300)
Y = 10 + 2 * X[:, 0] + X[:, 1] * X[:, 2] + LEVELS % 2 + RANDOM.normal(size=300) / 4
WEIGHTS = RANDOM.random(300)
GAPS = np.where(RANDOM.random(X.shape) < 0.1, np.nan, X)
FRAME = pd.DataFrame(GAPS, columns=list("abcd"), index=RANDOM.permutation(300))
FRAME.insert(1, "kind", pd.Categorical.from_codes(LEVELS, list("vwxyz")))


@pytest.fixture(autouse=True)
def _no_job_is_small(monkeypatch):
    monkeypatch.setattr(paths, "_WALKS_TO_COMPILE", 0)
    monkeypatch.setattr(paths, "_FEWEST_PREDICTIONS", 0)


def encoded(last, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    levels = OneHotEncoder(drop="first")
    return make_pipeline(make_column_transformer((numbers, list("cab")), (levels, ["kind"]), **options), last)


def compare(model, data, path, target=Y, tolerance=1e-9, **options):
    options = {"n_repeats": 3, "random_state": 4, **options}
    found = permutation_importance(model, data, target, **options)
    expected = inspection.permutation_importance(model, data, target, **{**options, "n_jobs": None})
    if "importances" in expected:
        found, expected = {"": found}, {"": expected}
    assert found.keys() == expected.keys()
    for name, bunch in expected.items():
        assert found[name].path == path
        for field, values in bunch.items():
            np.testing.assert_allclose(found[name][field], values, rtol=0, atol=tolerance)


class Function(RegressorMixin, BaseEstimator):
    def __init__(self, function):
        self.function = function

    def fit(self, data, target):
        return self

    def predict(self, data):
        return self.function(data)


def lightgbm(**settings):
    return pytest.importorskip("lightgbm").LGBMRegressor(**settings)


def xgboost(**settings):
    return pytest.importorskip("xgboost").XGBRegressor(**settings)


FAMILIES = {
    "least squares": (LinearRegression(), X, "linear"),
    "encoded": (encoded(Ridge()), FRAME, "linear"),
    "sparse": (encoded(Ridge(), sparse_threshold=1), FRAME, "linear"),
    "splines": (make_pipeline(preprocessing.SplineTransformer(), Ridge()), X, "linear"),
    "bins": (make_pipeline(preprocessing.KBinsDiscretizer(strategy="uniform"), Ridge()), X, "linear"),
    "selected": (make_pipeline(SelectKBest(f_regression, k=2), Ridge()), X, "linear"),
    "tree": (DecisionTreeRegressor(), GAPS, "trees"),
    "forest": (ensemble.RandomForestRegressor(5), GAPS, "trees"),
    "extra trees": (ensemble.ExtraTreesRegressor(5), GAPS, "trees"),
    "boosting": (ensemble.GradientBoostingRegressor(n_estimators=10), X, "trees"),
    "histograms": (ensemble.HistGradientBoostingRegressor(max_iter=10), FRAME, "trees"),
    "encoded forest": (encoded(ensemble.RandomForestRegressor(5), sparse_threshold=1), FRAME, "trees"),
    "LightGBM": (lambda: lightgbm(n_estimators=10, min_data_per_group=5, verbose=-1), FRAME, "trees"),
    "XGBoost": (lambda: xgboost(n_estimators=10, enable_categorical=True), FRAME, "trees"),
    "link": (linear_model.PoissonRegressor(), X, "general"),
    "products": (make_pipeline(preprocessing.PolynomialFeatures(), Ridge()), X, "general"),
    "rotated": (make_pipeline(PCA(2), Ridge()), X, "general"),
    "logged": (TransformedTargetRegressor(func=np.log, inverse_func=np.exp), X, "general"),
    "neighbours": (encoded(KNeighborsRegressor()), FRAME, "general"),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_each_family_equals_scikit_learn(family, weights):
    model, data, path = FAMILIES[family]
    model = model() if callable(model) else clone(model)  # optional libraries are imported late, to skip
    tolerance = 1e-5 if family == "XGBoost" else 1e-9
    compare(model.fit(data[:200], Y[:200]), data, path, tolerance=tolerance, sample_weight=weights)


@pytest.mark.parametrize("family", ["least squares", "tree", "link"])
@pytest.mark.parametrize(
    "scoring",
    [
        "neg_root_mean_squared_error",
        "neg_median_absolute_error",
        make_scorer(mean_pinball_loss, alpha=0.9, greater_is_better=False),
        ["r2", "neg_mean_squared_error"],
        {"fit": "r2", "miss": "neg_mean_absolute_error"},
    ],
    ids=["root", "median", "made", "list", "dict"],
)
def test_scorers_of_predictions_keep_the_path_in_any_memory(family, scoring, monkeypatch):
    monkeypatch.setattr(shuffles, "_CELLS_OF_ORDERS", 600)
    monkeypatch.setattr(batches, "_ROWS_A_CALL", 130)
    model, data, path = FAMILIES[family]
    compare(clone(model).fit(data, Y), data, path, scoring=scoring, sample_weight=WEIGHTS)


def test_anything_else_goes_through_the_scorer():
    def own(model, data, target):
        return {"worst": -np.abs(model.predict(data) - target).max(), "first": data[0, 0]}

    class Strict(LinearRegression):
        def score(self, data, target):
            return -np.abs(self.predict(data) - target).max()

    compare(Ridge().fit(X, Y), X, "general", scoring=own)
    compare(Strict().fit(X, Y), X, "general")
    compare(Ridge().fit(X, X[:, :2]), X, "general", X[:, :2])
    labels = np.where(Y > 10, "high", "low")
    classifier = encoded(linear_model.LogisticRegression()).fit(FRAME, labels)
    compare(classifier, FRAME, "general", labels, scoring=["accuracy", "roc_auc_ovo"])


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_a_search_is_scored_as_it_scores_itself(scoring):
    compare(GridSearchCV(Ridge(), {"alpha": [1]}, scoring=scoring, cv=2).fit(X, Y), X, "linear")


def test_awkward_targets():
    model = Ridge().fit(X, Y)
    compare(model, X, "linear", np.full(300, 0.1), scoring="neg_mean_squared_error")
    compare(model, X, "linear", np.ones(300))
    compare(Ridge().fit(X, Y[:, None]), X.tolist(), "linear", Y[:, None])


def test_rows_are_not_stacked_for_a_model_that_looks_across_them():
    compare(Function(lambda data: np.cumsum(data[:, 0]) / 10), X, "general")
    compare(Function(lambda data: data["a"].fillna(0) * data.index / 300), FRAME, "general")


def test_shuffles_are_stacked_into_few_calls(monkeypatch):
    monkeypatch.setattr(drops, "_ROWS_A_BATCH", 1000)
    sizes = []
    permutation_importance(Function(lambda data: sizes.append(len(data)) or data[:, 0]), X, Y)
    assert sizes[2:] == [900, 600] * 4


@pytest.mark.parametrize("family", ["least squares", "tree"])
@pytest.mark.parametrize("spares_plain_rows", [False, True])
def test_a_shortcut_that_disagrees_with_the_model_is_refused(family, spares_plain_rows):
    model = clone(FAMILIES[family][0]).fit(X, Y)
    predict, known = model.predict, X.sum(axis=1).round(9)

    def bent(data):
        is_new = ~np.isin(data.sum(axis=1).round(9), known)
        return predict(data) + (is_new if spares_plain_rows else data[:, 3] == X[:, 3].max())

    model.predict = bent
    compare(model, X, "general")


@pytest.mark.parametrize("last", [Ridge(), DecisionTreeRegressor(), KNeighborsRegressor()], ids=str)
@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_a_model_that_writes_into_its_input_changes_nothing(last, kind):
    model, data = make_pipeline(StandardScaler(), last).fit(kind(X + 5), Y), kind(X + 5)
    expected = inspection.permutation_importance(model, data, Y, random_state=0)
    found = permutation_importance(model.set_params(standardscaler__copy=False), data, Y, random_state=0)
    assert np.array_equal(data, X + 5)
    assert found.importances == pytest.approx(expected.importances, abs=1e-9)


@pytest.mark.parametrize(
    "last", [Ridge(), DecisionTreeRegressor(random_state=0), KNeighborsRegressor()], ids=str
)
def test_polars_and_groups(last):
    frame = pl.DataFrame({name: FRAME[name].to_list() for name in FRAME})
    model, groups = encoded(last).fit(frame, Y), [["a", "kind"], "a", [2, 0]]
    found = permutation_importance(model, frame, Y, n_repeats=1, random_state=0, groups=groups)
    order = next(shuffles.shuffle_orders(300, 0))
    expected = [
        model.score(frame, Y) - model.score(frame.with_columns(pl.col(names).gather(order)), Y)
        for names in (["a", "kind"], ["a"], ["b", "a"])
    ]
    assert found.importances_mean == pytest.approx(expected, abs=1e-9)


def test_every_kind_of_seed():
    model = Ridge().fit(X, Y)
    expected = inspection.permutation_importance(model, X, Y, random_state=9).importances
    np.random.seed(9)  # noqa: NPY002
    for seed in (None, np.random.RandomState(9)):
        assert permutation_importance(model, X, Y, random_state=seed).importances == pytest.approx(expected)


def test_workers_give_the_same_numbers():
    with joblib.parallel_config("threading"):
        compare(KNeighborsRegressor().fit(X, Y), X, "general", n_jobs=2)


def test_a_metric_gets_the_target_and_the_predictions_as_they_are():
    relative = make_scorer(lambda actual, predicted: np.abs(actual - predicted).mean() / actual.std())
    compare(Ridge().fit(X, Y), X, "linear", pd.Series(Y), scoring=relative)  # pandas divides by n - 1
    compare(Ridge().fit(X, Y), X, "linear", Y[:, None], scoring=relative)
    compare(LinearRegression().fit(X, Y[:, None]), X, "general", Y[:, None], scoring=relative)


def test_columns_that_moved_since_fitting_keep_their_own_importance():
    rare = np.setdiff1d(np.arange(300), paths.probe_rows(300))[:3]  # too rare for the probes to notice
    frame = pd.DataFrame({"rare": np.isin(np.arange(300), rare) * 1.0, "flat": 0.0})
    model = make_pipeline(make_column_transformer((StandardScaler(), ["rare", "flat"])), Ridge())
    model.fit(frame, Y)
    compare(model, frame, "linear")
    compare(model, frame[["flat", "rare"]], "general")


def test_xgboost_is_asked_where_absent_cells_are_missing():
    compare(encoded(xgboost(n_estimators=3), sparse_threshold=1).fit(FRAME, Y), FRAME, "general", Y, 1e-5)


@pytest.mark.parametrize("size", [100, 1 / 3])
def test_a_sample_is_compared_with_itself(size):
    model = encoded(Ridge()).fit(FRAME, Y)
    options = {"random_state": 1, "max_samples": size, "sample_weight": WEIGHTS}
    found = permutation_importance(model, FRAME, Y, **options).importances
    theirs = inspection.permutation_importance(model, FRAME, Y, **options).importances
    assert not found[-1].any()  # the model drops this column
    assert theirs[-1].all()
    assert found == pytest.approx(theirs - theirs[-1], abs=1e-9)


def test_a_small_job_does_not_load_the_compiler():
    code = """
import sys, heldout, numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.inspection import permutation_importance
X = np.random.rand(1000, 5)
result = heldout.permutation_importance(RandomForestRegressor(10).fit(X, X[:, 0]), X, X[:, 0])
assert result.path == "general" and "numba" not in sys.modules
given = GradientBoostingRegressor(n_estimators=40, max_features=1).fit(X[:200], X[:200, 0]), X, X[:, 0]
result = heldout.permutation_importance(*given, n_repeats=15, random_state=0)
assert result.path == "trees" and "numba" not in sys.modules
expected = permutation_importance(*given, n_repeats=15, random_state=0)
assert np.abs(result.importances - expected.importances).max() < 1e-9
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"X": Y}, "shape"),
        ({"y": Y[1:]}, "299 rows"),
        ({"n_repeats": 0}, "`n_repeats` is 0"),
        ({"n_jobs": 0}, "`n_jobs` is 0"),
        ({"random_state": -1}, "`random_state` is -1"),
        ({"max_samples": 301}, "`max_samples` is 301"),
        ({"max_samples": 0.001}, "`max_samples` is 0.001"),
        ({"sample_weight": [1]}, "each of 300 rows"),
        ({"sample_weight": Y * 0}, "adds up to 0"),
        ({"scoring": "r22"}, "Did you mean 'r2'"),
        ({"scoring": []}, "Cannot score"),
        ({"groups": [["kin"]]}, "Did you mean 'kind'"),
        ({"groups": [[5]]}, "names 5"),
        ({"groups": [[]]}, "at least one column"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(HeldoutError, match=message) as caught:
        permutation_importance(Ridge(), **{"X": FRAME, "y": Y, **options})
    assert isinstance(caught.value, ValueError)


@pytest.mark.parametrize("make", [lambda: xgboost(n_estimators=20), Ridge])
def test_a_float32_model_far_from_zero_is_asked(make):
    data, target = X.astype(np.float32), Y + 100_000
    compare(make().fit(data, target), data, "general", target, 1e-5)
