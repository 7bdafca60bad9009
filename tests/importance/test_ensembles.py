"""Flat trees against each library's own predictions of data that was really shuffled."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble, linear_model, tree

from heldout._compiled import cached
from heldout.importance.ensembles import box_arrays, kernel, read_ensembles
from heldout.importance.ensembles import ensemble as ensemble_module
from heldout.models.boosters import needs_pandas

SETS, SINGLES = [[], [0], [1], [2], [3], [4], [0, 1], [1, 3, 4]], 6


def sample(seed, rows=300, missing=True):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 5))
    x[:, 1] = random.integers(0, 40, rows)
    x[:, 2] = x[:, 2].round()  # ties with thresholds, and zeros
    x[:, 4] = random.integers(0, 4, rows)
    y = 9 + np.sin(x[:, 1] * 7) * 2 + np.tanh(x[:, 0] * x[:, 2]) + np.tanh(x[:, 3]) + (x[:, 4] == 2)
    if missing:
        holes = random.random(x.shape) < 0.1
        holes[:, 3] &= seed > 0  # a column that was whole in training
        x[holes] = np.nan
    return x, y


def frame(x, reverse=False):
    data = pd.DataFrame(x, columns=list("abcde"))
    for name, label in (("b", "level {:.0f}".format), ("e", lambda code: 10 * int(code))):
        levels = sorted(data[name].dropna().unique(), reverse=reverse)
        data[name] = pd.Categorical(data[name], levels).rename_categories(label)
    return data


def moved(data, columns, order):
    if isinstance(data, pl.DataFrame):
        return data.with_columns(data[:, at].gather(order) for at in columns)
    if isinstance(data, pd.DataFrame):
        return data.assign(**{data.columns[at]: data.iloc[order, at].array for at in columns})
    copy = data.copy()
    copy[:, columns] = data[order][:, columns]
    return copy


def check(model, data, tolerance=1e-9, predict=None, repeats=2):
    predict = predict or model.predict
    (flat,), matrix, _ = read_ensembles(model, data)
    orders = np.random.default_rng(0).integers(0, len(data), (repeats, len(data)), dtype=np.int32)
    expected = np.array([[predict(moved(data, columns, order)) for order in orders] for columns in SETS])
    # By boxes where they fit, with and without the kernel, and by walking.
    for width, threads, compiles in ((SINGLES, 2, True), (SINGLES, 2, False), (len(SETS), 1, True)):
        found = np.full_like(expected[:width], np.nan, np.float64)
        for rows, predictions in flat.shuffled_rows(matrix, orders, SETS[:width], threads, compiles=compiles):
            found[:, :, rows] = predictions
        plain = flat.predict(matrix, SETS[:width], threads, compiles=compiles)
        np.testing.assert_allclose(plain, predict(data), rtol=tolerance)
        np.testing.assert_allclose(found, expected[:width], rtol=tolerance)
        assert (found[0] == plain).all()


@pytest.mark.parametrize(
    "model",
    [
        tree.DecisionTreeRegressor(random_state=0),
        tree.DecisionTreeRegressor(min_samples_split=1000),
        tree.ExtraTreeRegressor(random_state=0),
        ensemble.RandomForestRegressor(5, random_state=0),
        ensemble.ExtraTreesRegressor(5, random_state=0),
        ensemble.HistGradientBoostingRegressor(max_iter=10),
        ensemble.HistGradientBoostingRegressor(max_iter=10, loss="poisson", categorical_features=[1, 4]),
    ],
    ids=repr,
)
def test_scikit_learn_with_missing_values(model):
    data = sample(1)[0]
    data[:5, 1] = 77  # never seen
    check(model.fit(*sample(0)), data)


@pytest.mark.parametrize("settings", [{}, {"init": "zero"}, {"loss": "huber", "n_iter_no_change": 1}])
def test_gradient_boosting(settings):
    model = ensemble.GradientBoostingRegressor(n_estimators=10, random_state=0, **settings)
    check(model.fit(*sample(0, missing=False)), sample(1, missing=False)[0])


def test_histogram_boosting_reads_categories_by_value():
    x, y = sample(0)
    model = ensemble.HistGradientBoostingRegressor(max_iter=10).fit(frame(x), y)
    check(model, frame(sample(1)[0], reverse=True), repeats=1)


def test_float64_inputs_are_told_apart_where_float32_cannot():
    x, y = sample(0)
    x[:, 0] = 1e9 + x[:, 0]
    check(ensemble.HistGradientBoostingRegressor(max_iter=10).fit(x, y), x)


def test_neighbouring_float32_inputs_are_told_apart():
    x, y = sample(0, missing=False)
    x[:, 1] = (x[:, 1] + 2**23) * np.sign(x[:, 0])
    check(tree.DecisionTreeRegressor(random_state=0).fit(x, y), x)


def test_more_repeats_and_rows_than_fit_at_once(monkeypatch):
    monkeypatch.setattr(ensemble_module, "_CHUNK_CELLS", 70_000)
    monkeypatch.setattr(ensemble_module, "_ROWS_IN_CACHE", 70)
    monkeypatch.setattr(box_arrays, "_CELLS_IN_CACHE", 2000)
    model = tree.DecisionTreeRegressor(max_depth=6, random_state=0).fit(*sample(0))
    check(model, sample(1)[0], repeats=65)


@pytest.mark.parametrize(("rows", "has_boxes"), [(100, True), (1000, False)])
def test_only_small_trees_become_boxes(rows, has_boxes):
    model = ensemble.RandomForestRegressor(3, random_state=0).fit(*sample(0, rows))
    assert bool(read_ensembles(model, sample(1)[0]).members[0]._boxes) == has_boxes
    check(model, sample(1)[0])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"zero_as_missing": True},
        {"use_missing": False},
        {"objective": "tweedie"},
        {"reg_sqrt": True},
        {"boosting_type": "rf", "subsample": 0.5, "subsample_freq": 1},
        {"boosting_type": "dart"},
        {"min_child_samples": 1000},
    ],
    ids=str,
)
def test_lightgbm(settings):
    lightgbm = pytest.importorskip("lightgbm")
    model = lightgbm.LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1, min_data_per_group=3, cat_smooth=1)
    model.set_params(**settings).fit(*sample(0), categorical_feature=[1, 4])
    data = sample(1)[0]
    data[:5, 1] = -3, -0.5, 2.5, 77, 1e6
    check(model.booster_, data)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"objective": "count:poisson"},
        {"objective": "reg:absoluteerror"},
        {"missing": 0},
        {"num_parallel_tree": 2, "subsample": 0.6},
        {"tree_method": "exact", "gamma": 3},
        {"feature_types": list("qcqqc"), "enable_categorical": True},
    ],
    ids=str,
)
def test_xgboost(settings):
    model = pytest.importorskip("xgboost").XGBRegressor(n_estimators=8, n_jobs=1, **settings)
    data = sample(1)[0]
    data[:4, 1] = -3, -0.5, 2.5, 77
    check(model.fit(*sample(0)), data, 1e-5)


def booster(library, **settings):
    if library == "lightgbm":
        return pytest.importorskip(library).LGBMRegressor(
            verbose=-1, n_jobs=1, min_data_per_group=3, **settings
        )
    return pytest.importorskip(library).XGBRegressor(n_jobs=1, enable_categorical=True, **settings)


@pytest.mark.parametrize(("library", "tolerance"), [("lightgbm", 1e-9), ("xgboost", 1e-5)])
def test_boosters_read_categories_by_value(library, tolerance):
    x, y = sample(0, 1000)
    model = booster(library, n_estimators=8).fit(frame(x), y)
    data = frame(sample(1)[0], reverse=True)
    assert read_ensembles(model, data).members[0].trees.categorical.any()
    check(model, data, tolerance, repeats=1)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("library", ["sklearn", "lightgbm", "xgboost"])
def test_polars(library):
    x, y = sample(0)
    data = pl.DataFrame(x, schema=list("abcde"), nan_to_null=True).cast({"c": pl.Int64})
    if library != "lightgbm":
        data = data.with_columns(
            pl.col("b").cast(pl.String).cast(pl.Enum([f"{code}.0" for code in range(40)]))
        )
    if library == "sklearn":
        model = ensemble.HistGradientBoostingRegressor(max_iter=8)
    else:
        model = booster(library, n_estimators=8)
    # Older boosters cannot be fitted on a Polars frame.
    model.fit(data.to_pandas() if needs_pandas(model) else data, y)
    if library == "xgboost" and needs_pandas(model):  # it kept no levels to match the frame's with
        assert read_ensembles(model, data) is None
    else:
        check(model, data, 1e-5 if library == "xgboost" else 1e-9, repeats=1)


@pytest.mark.filterwarnings("ignore:.*eval_set")
def test_lightgbm_stops_at_the_best_iteration():
    lightgbm = pytest.importorskip("lightgbm")
    settings = {"learning_rate": 1, "verbose": -1, "num_threads": 1, "early_stopping_round": 3}
    train, valid = (lightgbm.Dataset(*sample(seed)) for seed in (0, 1))
    model = lightgbm.train(settings, train, valid_sets=[valid], keep_training_booster=True)
    assert model.best_iteration < model.num_trees()
    check(model, sample(2)[0])


def test_xgboost_stops_at_the_best_iteration():
    model = booster("xgboost", learning_rate=1, early_stopping_rounds=3)
    model.fit(*sample(0), eval_set=[sample(1)], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    check(model, sample(2)[0], 1e-5)
    check(model.get_booster(), sample(2)[0], 1e-5, model.predict)


def test_other_models_are_not_read():
    class Doubled(tree.DecisionTreeRegressor):
        def predict(self, x):
            return 2 * super().predict(x)

    x, y = sample(0, missing=False)
    for model in (
        linear_model.Ridge().fit(x, y),
        Doubled().fit(x, y),
        tree.DecisionTreeRegressor(),
        tree.DecisionTreeRegressor().fit(x[:, :3], y),
        tree.DecisionTreeClassifier().fit(x, np.c_[y > 9, y > 10]),
        tree.DecisionTreeClassifier().fit(x, np.arange(len(x)) % 9),
        ensemble.GradientBoostingRegressor(n_estimators=2, init=linear_model.Ridge()).fit(x, y),
        booster("lightgbm", n_estimators=2, linear_tree=True).fit(x, y),
        booster("xgboost", n_estimators=2, booster="dart", rate_drop=0.5, one_drop=True).fit(x, y),
        booster("xgboost", n_estimators=2).fit(x, np.c_[y, y]),
    ):
        assert read_ensembles(model, x) is None


def test_orders_outside_the_matrix_are_refused():
    x, y = sample(0)
    (flat,), matrix, _ = read_ensembles(tree.DecisionTreeRegressor().fit(x, y), x)
    with pytest.raises(ValueError, match="names a row"):
        flat.shuffled_rows(matrix, np.full((1, len(x)), len(x)), SETS, 1)


@pytest.mark.parametrize(("width", "compiles"), [(SINGLES, True), (SINGLES, False), (len(SETS), True)])
def test_the_number_of_threads_changes_no_bit(width, compiles):
    model = ensemble.HistGradientBoostingRegressor(max_iter=10).fit(*sample(0))
    (flat,), matrix, _ = read_ensembles(model, sample(1)[0])
    orders = np.random.default_rng(0).integers(0, len(matrix), (3, len(matrix)))

    def predict(threads):
        ((_, found),) = flat.shuffled_rows(matrix, orders, SETS[:width], threads, compiles=compiles)
        return found.tobytes()

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(predict, [1, 2, 7]))) == 1


def test_compiling_needs_no_cache(monkeypatch):
    # Numba finds nowhere to keep a cache, as in a read-only install.
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])

    def double(number):
        return 2 * number

    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(double)
    compiled = cached(double)
    assert not kernel.is_compiled(compiled)
    assert compiled(2) == 4
    assert kernel.is_compiled(compiled)
