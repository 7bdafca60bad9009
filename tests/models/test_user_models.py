import pickle
import subprocess
import sys
import textwrap

import numpy as np
import polars as pl
import pytest
from models.samples import NUMBERS, ROWS, model_of, sample
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    RandomForestRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, PolynomialFeatures, StandardScaler

from heldout.models import build_model
from heldout.schema.exceptions import HeldoutError, ModelError
from heldout.schema.reading import Reading
from heldout.tables import read_table, stack

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("error::UserWarning")
X, Y = sample()
BACKWARDS = ROWS[::-1]


def by_name():
    encode = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), ["shop"]))
    return make_pipeline(encode, Ridge())


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow", "csv"])
def test_a_pipeline_gets_its_columns_by_name(kind, tmp_path):
    pipeline = by_name().fit(X, Y)
    data = X[X.columns[::-1]]
    if kind == "csv":
        data.to_csv(tmp_path / "data.csv", index=False)
        data = tmp_path / "data.csv"
    elif kind != "pandas":
        data = pytest.importorskip("pyarrow").table(data)
        data = pl.from_arrow(data) if kind == "polars" else data
    model = model_of(pipeline, data)
    assert model.columns == (*NUMBERS, "shop")
    assert model.is_fitted
    swapped = X.assign(shop=X["shop"].to_numpy()[::-1], a=X["a"].to_numpy()[::-1])
    assert model.predict(ROWS, {"shop": BACKWARDS, "a": BACKWARDS}) == pytest.approx(
        pipeline.predict(swapped)
    )


def test_a_function_gets_the_same_types_and_labels_with_donors():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3], "Int64"),
            1: pd.array([True, None, False], "boolean"),
            2: pd.Categorical(["y", "z", "y"], ["z", "y", "x"]),
            3: np.float32([1, 2, 3]),
            4: pd.Series(["p", "q", "p"], dtype=object),
        }
    ).set_axis(pd.date_range("2020", periods=3))
    seen = []
    model = model_of(lambda data: seen.append(data) or np.zeros(len(data)), frame)
    model.predict(np.array([0, 0]), {name: np.array([2, 1]) for name in model.columns})
    pd.testing.assert_frame_equal(seen[0], frame.iloc[[2, 1]].set_axis(frame.index[[0, 0]]))
    assert (model.name, model.is_fitted, model.can_refit, model.slopes()) == ("function", True, False, None)
    with pytest.raises(HeldoutError, match="cannot be fitted again"):
        model.fit(ROWS[:3], Y[:3], None)


def test_a_test_table_with_fewer_levels_gets_the_training_levels():
    train = pd.DataFrame({"shop": pd.Categorical(list("xyz"))})
    test = pd.DataFrame({"shop": pd.Categorical(list("yz"))})
    table = stack(read_table(train, Reading()), read_table(test, Reading()))
    model = build_model(lambda data: data["shop"].cat.codes, table, ["shop"], seed=0)
    assert model.predict(np.array([3, 4])).tolist() == [1, 2]


@pytest.mark.parametrize(
    "data", [X[NUMBERS].to_numpy(), X[NUMBERS], pl.DataFrame(X[NUMBERS].to_dict("list"))]
)
def test_a_function_that_changes_its_input_harms_nothing(data):
    def spoil(given):
        assert type(given) is type(data)
        first = np.array(given)[:, 0]
        if isinstance(given, pd.DataFrame):
            given.iloc[0, 0] = 99
        else:
            given[0, 0] = 99
        return first

    model = model_of(spoil, data)
    assert model.predict(ROWS)[0] == model.predict(ROWS)[0] == np.array(data)[0, 0] != 99


def test_a_model_fitted_on_an_array_gets_one():
    fitted = Ridge().fit(X[NUMBERS].to_numpy(), Y)
    for data in (X, X[NUMBERS].to_numpy()):
        assert model_of(fitted, data).predict(ROWS) == pytest.approx(fitted.predict(X[NUMBERS].to_numpy()))
    with pytest.raises(HeldoutError, match=r"3 columns without names.*has 2 inputs"):
        model_of(fitted, X[NUMBERS[:2]])


def test_an_array_is_named_for_a_model_fitted_on_a_frame():
    fitted = Ridge().fit(X[NUMBERS], Y)
    assert model_of(fitted, X[NUMBERS].to_numpy()).predict(ROWS) == pytest.approx(fitted.predict(X[NUMBERS]))


def test_a_bound_predict_gets_its_training_order():
    fitted = Ridge().fit(X[NUMBERS], Y)
    assert model_of(fitted.predict, X[NUMBERS[::-1]]).predict(ROWS) == pytest.approx(
        fitted.predict(X[NUMBERS])
    )


def test_a_column_that_the_model_lacks_is_named():
    fitted = Ridge().fit(X[NUMBERS], Y)
    with pytest.raises(HeldoutError, match=r"'model year'.*Did you mean 'model yr'"):
        model_of(fitted, X.rename(columns={"model year": "model yr"}))
    with pytest.raises(HeldoutError, match="'a', which is not an input"):
        build_model(fitted, read_table(X, Reading()), NUMBERS[1:], seed=0)


def test_a_column_that_a_pipeline_throws_away_is_not_needed():
    pipeline = by_name().fit(X, Y)
    assert model_of(pipeline, X.drop(columns="note")).predict(ROWS) == pytest.approx(pipeline.predict(X))


def test_columns_chosen_by_type_or_position_are_known():
    for selection in (make_column_selector(dtype_include="number"), [0, 1, 2]):
        pipeline = make_pipeline(make_column_transformer(("passthrough", selection)), Ridge())
        assert model_of(pipeline, X).fit(ROWS, Y, None).columns == tuple(NUMBERS)


def test_codes_in_a_file_reach_the_model_as_numbers(tmp_path):
    frame = X[["model year"]].assign(flag=X["a"] > 0)
    frame.to_csv(tmp_path / "data.csv", index=False)
    pipeline = make_pipeline(OneHotEncoder(), Ridge()).fit(frame, Y)
    model = model_of(pipeline, tmp_path / "data.csv", Reading(categorical=["model year"]))
    assert model.predict(ROWS) == pytest.approx(pipeline.predict(frame))


def test_an_unfitted_estimator_gets_text_only_if_it_might_read_it():
    assert model_of(make_pipeline(StandardScaler(), Ridge()), X.drop(columns="shop")).columns == tuple(
        NUMBERS
    )
    assert "note" in model_of(by_name(), X).columns
    boosting = model_of(HistGradientBoostingRegressor(max_iter=3), X).fit(ROWS, Y, None)
    assert not np.allclose(boosting.predict(ROWS), boosting.predict(ROWS, {"shop": BACKWARDS}))


def test_fit_seeds_a_clone_and_leaves_the_original_alone():
    forest = make_pipeline(SimpleImputer(), RandomForestRegressor(3))
    search = GridSearchCV(forest, {"randomforestregressor__max_depth": [2, 3]}, cv=KFold(2, shuffle=True))
    before = pickle.dumps(search)
    model = model_of(search, X[NUMBERS])
    assert not model.is_fitted
    assert np.array_equal(model.fit(ROWS, Y, None).predict(ROWS), model.fit(ROWS, Y, None).predict(ROWS))
    assert pickle.dumps(search) == before


def test_the_users_own_seed_is_kept():
    forest = RandomForestRegressor(3, random_state=7)
    ours = model_of(forest, X[NUMBERS]).fit(ROWS, Y, None).predict(ROWS)
    assert np.array_equal(ours, forest.fit(X[NUMBERS], Y).predict(X[NUMBERS]))


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        make_pipeline(StandardScaler(), LinearRegression()),
        TransformedTargetRegressor(
            make_pipeline(MinMaxScaler(), LinearRegression()), transformer=MinMaxScaler()
        ),
        TransformedTargetRegressor(),
        GridSearchCV(LinearRegression(), {"fit_intercept": [True]}, cv=2),
        VotingRegressor([("one", LinearRegression())]),
    ],
)
def test_weights_reach_the_estimator(estimator):
    weights = 1.0 + ROWS % 7
    model = model_of(estimator, X[NUMBERS])
    assert model.takes_weights
    expected = LinearRegression().fit(X[NUMBERS], Y, weights).predict(X[NUMBERS])
    assert model.fit(ROWS, Y, weights).predict(ROWS) == pytest.approx(expected)


def test_an_estimator_without_weights_says_so():
    model = model_of(make_pipeline(StandardScaler(), KNeighborsRegressor(1)), X[NUMBERS])
    assert not model.takes_weights
    assert model.fit(ROWS, Y, 1.0 + ROWS).predict(ROWS) == pytest.approx(Y)


def test_a_stack_that_cannot_predict_until_fitted():
    stacked = StackingRegressor([("ridge", Ridge())], cv=2)
    ours = model_of(stacked, X[NUMBERS]).fit(ROWS, Y, None).predict(ROWS)
    assert ours == pytest.approx(stacked.fit(X[NUMBERS], Y).predict(X[NUMBERS]))


def test_an_object_with_only_predict():
    class Double:
        def predict(self, data):
            return 2 * data["a"]

    model = model_of(Double(), X)
    assert (model.name, model.is_fitted, model.can_refit) == ("Double", True, False)
    assert model.predict(ROWS).tolist() == (2 * X["a"]).tolist()


def test_a_home_made_estimator_is_copied():
    class Mean:
        def fit(self, data, target):
            self.mean = target.mean()

        def predict(self, data):
            return [self.mean] * len(data)

    own = Mean()
    assert model_of(own, X).fit(ROWS, Y, None).predict(ROWS[:1]) == pytest.approx([Y.mean()])
    assert not vars(own)


def test_a_frozen_estimator_cannot_be_refitted():
    model = model_of(FrozenEstimator(Ridge().fit(X[NUMBERS], Y)), X)
    assert (model.is_fitted, model.can_refit) == (True, False)


def test_without_equals_leaving_the_column_out():
    model = model_of(LinearRegression(), X[NUMBERS]).fit(ROWS, Y, None, without=["a"])
    expected = LinearRegression().fit(X[NUMBERS[1:]], Y).predict(X[NUMBERS[1:]])
    assert model.predict(ROWS, {"a": BACKWARDS}) == pytest.approx(expected)


def test_one_column_of_predictions_and_gaps_are_read():
    assert model_of(lambda data: data[["a"]], X).predict(ROWS).tolist() == X["a"].tolist()
    gaps = model_of(lambda data: pd.array([1, None], "Int64"), X).predict(ROWS[:2])
    assert np.array_equal(gaps, [1, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        (lambda data: data[["a", "b"]], HeldoutError, r"shape \(120, 2\)"),
        (lambda data: None, HeldoutError, r"shape \(\)"),
        (lambda data: data["shop"], HeldoutError, "task is regression"),
        (lambda data: data["nope"], ModelError, "KeyError: 'nope'"),
        (make_pipeline(StandardScaler(), LogisticRegression()), HeldoutError, "task is regression"),
        (Ridge, HeldoutError, r"Ridge\(\)"),
        (Y, HeldoutError, "`prediction`"),
        ("forrest", HeldoutError, "Did you mean 'forest'"),
    ],
)
def test_what_is_no_regression_model_is_explained(spec, error, message):
    with pytest.raises(error, match=message):
        model_of(spec, X).predict(ROWS)


def test_an_error_in_fitting_is_the_models():
    with pytest.raises(ModelError, match=r"Ridge failed while it was fitted\. ValueError: could not convert"):
        model_of(Ridge(), X).fit(ROWS, Y, None)


@pytest.mark.parametrize("steps", [[], [StandardScaler()], [SimpleImputer(), MinMaxScaler(), PCA()]])
def test_slopes_are_in_the_tables_units(steps):
    expected = dict(zip(NUMBERS, LinearRegression().fit(X[NUMBERS], Y).coef_, strict=True))
    pipeline = make_pipeline(*steps, LinearRegression()).fit(X[NUMBERS], Y)
    assert model_of(pipeline, X).slopes() == pytest.approx(expected, rel=1e-9)


def test_slopes_of_a_float32_model():
    data = X[NUMBERS].astype("float32")
    fitted = Ridge().fit(data, Y.astype("float32"))
    assert list(model_of(fitted, data).slopes().values()) == pytest.approx(fitted.coef_, rel=1e-3)


def test_a_number_encoded_as_levels_has_no_slope():
    encode = make_column_transformer((OneHotEncoder(), ["model year"]), ("passthrough", ["a"]))
    pipeline = make_pipeline(encode, Ridge()).fit(X, Y)
    assert model_of(pipeline, X).slopes() == pytest.approx({"a": pipeline[-1].coef_[-1]})


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(PolynomialFeatures(interaction_only=True), Ridge()),
        TransformedTargetRegressor(func=np.log, inverse_func=np.exp),
        make_pipeline(StandardScaler(), PoissonRegressor()),
        RandomForestRegressor(2),
    ],
)
def test_curved_models_have_no_slopes(estimator):
    assert model_of(estimator, X[NUMBERS]).fit(ROWS, Y, None).slopes() is None


@pytest.mark.parametrize("absent", [["pyarrow"], ["pandas", "pyarrow"]])
def test_a_file_feeds_a_pipeline_without(absent, tmp_path):
    X.assign(y=Y).to_csv(tmp_path / "data.csv", index=False)
    script = f"""
        import sys
        from importlib.machinery import PathFinder
        class Without(PathFinder):
            @classmethod
            def find_spec(cls, name, *rest):
                return None if name in {absent} else super().find_spec(name, *rest)
        sys.meta_path[sys.meta_path.index(PathFinder)] = Without
        import numpy as np
        from heldout.models import build_model
        from heldout.schema.reading import Reading
        from heldout.tables import read_table
        table, rows = read_table("data.csv", Reading()), np.arange(120)
        build_model("linear", table, ["a", "shop"], seed=0).fit(rows, table.numbers("y"), None)
        assert "sklearn" not in sys.modules
        from sklearn.compose import make_column_transformer
        from sklearn.linear_model import Ridge
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder
        pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["shop"])), Ridge())
        model = build_model(pipeline, table, ["a", "shop"], seed=0).fit(rows, table.numbers("y"), None)
        assert (model.predict(rows, dict(shop=rows[::-1])) == model.predict(rows)[::-1]).all()
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(script)], cwd=tmp_path, check=True)
