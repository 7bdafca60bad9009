import numpy as np
import polars as pl
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LinearRegression

from heldout.models import BUILTIN_MODELS, builtin_model, least_squares, out_of_fold
from heldout.models.trees import fit_trees
from heldout.schema.exceptions import HeldoutError
from heldout.tables.table import Places, Table


def table_of(columns, **types):
    frame = pl.DataFrame(columns).fill_nan(None)
    guessed = {column.name: "number" if column.dtype.is_numeric() else "category" for column in frame}
    rows = np.arange(frame.height)
    return Table(frame, guessed | types, Places(("row",), rows * 0, rows), "the frame")


def fitted(kind, table, target, rows=None, weights=None, without=(), quick=False):
    rows = np.arange(len(table)) if rows is None else rows
    model = builtin_model(kind, table, list(table.types), seed=0, quick=quick)
    return model.fit(rows, target[rows], weights, without)


def mixed(seed=0, count=300):
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, count))
    shop, day = random.choice(list("wxyz"), count), random.choice(list("mtf"), count)
    target = 3 * a - b + 4 * (shop == "x") + random.normal(0, 0.1, count)
    return table_of({"a": a, "b": 1000 + 50 * b, "shop": shop, "day": day}), target


@given(st.integers(0, 1000), st.booleans())
def test_linear_equals_scikit_learn_on_one_hot_columns(seed, weighted):
    table, target = mixed(seed, 80)
    weights = np.random.default_rng(seed).uniform(0.1, 5, 80) if weighted else None
    dummies = table.frame.to_dummies(["shop", "day"], drop_first=True).to_numpy()
    reference = LinearRegression().fit(dummies, target, weights)
    model = fitted("linear", table, target, weights=weights)
    assert model.predict(np.arange(80)) == pytest.approx(reference.predict(dummies), abs=1e-9)
    assert model.slopes() == pytest.approx({"a": reference.coef_[0], "b": reference.coef_[1]}, rel=1e-9)


def test_linear_is_the_same_in_chunks(monkeypatch):
    table, target = mixed()
    whole = fitted("linear", table, target).predict(np.arange(300))
    monkeypatch.setattr(least_squares, "_CHUNK_CELLS", 28)
    assert fitted("linear", table, target).predict(np.arange(300)) == pytest.approx(whole, abs=1e-11)


def test_longley_has_its_certified_coefficients(public_data):
    lines = (public_data / "Longley.dat").read_text().splitlines()
    certified = [float(line.split()[1]) for line in lines if line.strip()[:2] in [f"B{i}" for i in range(7)]]
    data = np.loadtxt(lines[60:])
    model = fitted("linear", table_of({f"x{i}": data[:, i] for i in range(1, 7)}), data[:, 0])
    slopes = list(model.slopes().values())
    intercept = model.predict(np.array([0]))[0] - data[0, 1:] @ slopes
    assert [intercept, *slopes] == pytest.approx(certified, rel=1e-11)


def test_cars_have_the_published_fit(public_data):
    lines = [line for line in (public_data / "auto-mpg.data").read_text().splitlines() if "?" not in line]
    data = np.loadtxt(lines, usecols=range(8))
    table, target = table_of({f"x{i}": data[:, i] for i in range(1, 8)}), data[:, 0]
    model = fitted("linear", table, target, np.flatnonzero(data[:, 6] < 80))
    test = np.flatnonzero(data[:, 6] >= 80)
    assert np.mean((target[test] - model.predict(test)) ** 2) == pytest.approx(30.9903, abs=5e-5)
    assert model.slopes()["x4"] == pytest.approx(-0.005419, abs=5e-7)


def test_collinear_columns_share_their_effect():
    a = np.random.default_rng(0).normal(size=5000)
    model = fitted("linear", table_of({"a": a, "copy": a * 10 + 7}), 2 * a)
    assert model.slopes() == pytest.approx({"a": 1, "copy": 0.1})


def test_nearly_collinear_columns_are_told_apart():
    year = np.linspace(1990, 2020, 200)
    target = (year - 2000) ** 3
    model = fitted("linear", table_of({"a": year, "b": year**2, "c": year**3}), target)
    assert model.slopes()["c"] == pytest.approx(1, rel=1e-5)


def test_whole_number_weights_are_repeated_rows():
    table, target = mixed()
    table = table_of(table.frame.with_columns(a=pl.when(pl.col("a") < 1).then("a")))
    weights, rows = np.arange(300) % 4, np.arange(300)
    weighted = fitted("linear", table, target, weights=weights.astype(float))
    repeated = fitted("linear", table, target, np.repeat(rows, weights))
    assert weighted.predict(rows) == pytest.approx(repeated.predict(rows), abs=1e-10)


def test_missing_numbers_and_unseen_levels_are_neutral():
    table = table_of(
        {"a": [0.0, 1, 2, 5, None, 900], "shop": ["m", "m", "m", "t", "a", "z"]},
    )
    target = np.array([1.0, 2, 4, 13, 0, 0])
    model = fitted("linear", table, target, np.arange(4))
    assert model.predict(np.array([4, 5]), {"a": np.array([4, 4])}) == pytest.approx([5, 5])


@pytest.mark.parametrize("kind", BUILTIN_MODELS)
class TestEveryBuiltin:
    @pytest.mark.parametrize("quick", [False, True])
    def test_learns_numbers_and_categories(self, kind, quick):
        table, target = mixed(count=500)
        model, test = fitted(kind, table, target, np.arange(400), quick=quick), np.arange(400, 500)
        assert np.std(target[test] - model.predict(test)) < 0.25 * np.std(target)
        assert (model.slopes() is None) == (kind != "linear")

    def test_test_rows_do_not_reach_the_fit(self, kind):
        table, target = mixed()
        frame = table.frame.with_columns(a=pl.when(pl.col("a") < 1).then("a"))
        strange = pl.DataFrame({"a": [1e200], "b": [None], "shop": ["new"], "day": [None]}, frame.schema)
        rows = np.arange(300)
        alone = fitted(kind, table_of(frame), target, rows)
        beside = fitted(kind, table_of(pl.concat([frame, strange])), target, rows)
        assert np.array_equal(alone.predict(rows), beside.predict(rows))
        assert np.isfinite(beside.predict(np.array([300]))).all()

    def test_with_nothing_usable_it_predicts_the_mean(self, kind):
        empty = pl.Series([None] * 3, dtype=pl.Float64)
        columns = {"flat": [0.1] * 3, "empty": empty, "one": ["x"] * 3, "note": list("abc")}
        model = fitted(
            kind, table_of(columns, note="text"), np.array([1.0, 2, 6]), None, np.array([1.0, 1, 2])
        )
        assert model.columns == ("flat", "empty", "one")
        assert model.predict(np.arange(3)) == pytest.approx([3.75] * 3)

    def test_without_blinds_and_donors_stand_in(self, kind):
        table, target = mixed()
        model, rows = fitted(kind, table, target, without=["a"]), np.arange(300)
        own = model.predict(rows)
        assert np.array_equal(model.predict(rows, {"a": rows[::-1]}), own)
        assert np.array_equal(model.predict(rows, dict.fromkeys(table.types, rows[::-1])), own[::-1])

    def test_weights_decide_between_rows_that_disagree(self, kind):
        a = np.tile(np.linspace(-1, 1, 150), 2)
        target = a * np.repeat([1, -1], 150)
        model = fitted(kind, table_of({"a": a}), target, weights=np.repeat([100.0, 1], 150))
        assert np.abs(model.predict(np.arange(150)) - a[:150]).mean() < 0.1

    def test_units_do_not_matter(self, kind):
        a = np.linspace(0, 1, 300)
        model = fitted(kind, table_of({"a": a * 1e-12}), a * 1e-12)
        assert np.abs(model.predict(np.arange(300)) * 1e12 - a).mean() < 0.03

    def test_rare_levels_are_pooled(self, kind):
        shops = ["big"] * 200 + [f"shop {i}" for i in range(600)]
        target = np.repeat([5.0, 0], [200, 600])
        model = fitted(kind, table_of({"shop": shops}), target)
        assert model.predict(np.arange(800)) == pytest.approx(target, abs=0.1)

    def test_no_weighted_rows_is_an_error(self, kind):
        with pytest.raises(HeldoutError, match="no rows to learn from"):
            fitted(kind, *mixed(), weights=np.zeros(300))


def test_the_forest_is_its_estimator_bit_for_bit_whatever_the_threads():
    table, target = mixed()
    rows = np.tile(np.arange(300), 70)
    model = fitted("forest", table, target)
    assert np.array_equal(model.predict(rows), fitted("forest", table, target).predict(rows))
    fit = model.fitted
    scores = fit.estimator.set_params(n_jobs=1).predict(fit.matrix(rows, {}))
    assert np.array_equal(model.predict(rows), fit.target.mean + fit.target.spread * scores)


def test_the_forest_can_memorise_an_entity():
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(40), 15)
    table = table_of({"age": random.normal(size=40)[person], "noise": random.normal(size=600)})
    target, rows = random.normal(size=40)[person], np.arange(600)

    def error(is_test):
        model = fitted("forest", table, target, rows[~is_test])
        return np.std(target[is_test] - model.predict(rows[is_test]))

    assert error(rows % 5 == 0) < 0.4 * error(person < 10)


def test_out_of_fold_routes_rows_and_their_donors():
    table, target = mixed()
    tests = [np.arange(0, 100), np.arange(100, 200)]
    models = [
        fitted("linear", table, target * sign, test) for sign, test in zip([1, -3], tests[::-1], strict=True)
    ]
    joined = out_of_fold(models, tests)
    rows, donors = np.array([150, 3, 199]), np.array([7, 250, 9])
    expected = [models[row // 100].predict(rows, {"a": donors})[at] for at, row in enumerate(rows)]
    assert joined.predict(rows, {"a": donors}).tolist() == expected
    assert joined.slopes()["a"] == pytest.approx(-3, abs=0.1)
    with pytest.raises(ValueError, match="row 250"):
        joined.predict(np.array([250]))


@pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9), reason="the reference is scikit-learn 1.9"
)
@pytest.mark.parametrize("count", [300, 6000])
def test_a_weighted_forest_equals_scikit_learn(count):
    (table, target), rows = mixed(count=count), np.arange(count)
    weights = np.random.default_rng(0).uniform(0.1, 5, count)
    fit = fit_trees("forest", table, list(table.types), rows, target, weights, seed=3, quick=True)
    matrix = fit.matrix(rows, {})
    reference = clone(fit.estimator).fit(matrix, fit.target(target), weights)
    assert fit.estimator.predict(matrix) == pytest.approx(reference.predict(matrix))
