"""However a model comes, and whatever the table comes as, it predicts what its own library does."""

from itertools import product

import joblib
import numpy as np
import polars as pl
import pytest
from models.samples import ROWS, booster, model_of, sample
from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from heldout.models import build_model
from heldout.models.portable import portable
from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_table, stack

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")
SAMPLE, SIGNAL = sample()
Y = SIGNAL - 70
SHOPS = SAMPLE["shop"].map({"x": 0, "y": 1, "z": 2}).to_numpy()
BOOSTERS = ["lightgbm", "xgboost", "catboost"]
OBJECTIVES = {
    "lightgbm": ["regression", "poisson", "tweedie"],
    "xgboost": ["reg:squarederror", "count:poisson", "reg:gamma"],
    "catboost": ["RMSE", "Poisson", "Tweedie:variance_power=1.5"],
}
LEVELS = {
    "digits": ["10", "20", "30"],
    "numbers": [10, 20, 30],
    "zeros": ["01", "02", "1"],
    "versions": ["1.1", "1.10", "2.0"],
    "truth": ["false", "true", "false"],
    "Truth": ["False", "True", "False"],
    "booleans": [False, True, False],
    "markers": ["a", "?", "null"],
    "padded": [" a", " b", " c"],
    "accents": ["Köln", "São Paulo", "東京"],
    "units": ["5%", "10%", "15%"],
    "dates": ["2020-01-01", "2020-02-01", "2020-03-01"],
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def inputs(levels=("10", "20", "30"), name=""):
    data = SAMPLE[["a", "model year"]].assign(shop=[levels[shop] for shop in SHOPS])
    return data.astype({"shop": "category"}) if name in ("lightgbm", "xgboost", "histogram") else data


def csv(data, path="data.csv"):
    data[data.columns[::-1]].to_csv(path, index=False)
    return path


def learner(name, **settings):
    if name == "xgboost" and not hasattr(pytest.importorskip(name).Booster, "get_categories"):
        pytest.skip("XGBoost keeps no levels before 3.1")
    if name in BOOSTERS:
        return booster(name, **settings, **({"cat_features": ("shop",)} if name == "catboost" else {}))
    if name == "histogram":
        return HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=5)
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["shop"]), remainder="passthrough"
    )
    return make_pipeline(encode, Ridge())


def files(name, fitted):
    if name not in BOOSTERS:
        joblib.dump(fitted, "model.joblib")
        return ["model.joblib"]
    paths = {"lightgbm": ["m.txt"], "xgboost": ["m.json", "m.ubj"], "catboost": ["m.json", "m.cbm"]}[name]
    for path in paths:
        options = {"format": path[2:]} if name == "catboost" else {}
        getattr(fitted, "booster_", fitted).save_model(path, **options)
    return paths


def check(spec, data, expected):
    model = model_of(spec, data, trust=True)
    assert model.predict(ROWS) == pytest.approx(np.asarray(expected), rel=1e-6)
    return model


@pytest.mark.parametrize(("name", "loss"), [(name, loss) for name in BOOSTERS for loss in OBJECTIVES[name]])
def test_each_objective_keeps_its_link(name, loss):
    data = inputs(name=name)
    fitted = learner(name, objective=loss).fit(data, Y)
    expected = fitted.predict(data)
    for spec in (fitted, make_pipeline(fitted), *files(name, fitted)):
        for source in (data, csv(data)):
            model = check(spec, source, expected)
        if model.can_refit:
            assert model.fit(ROWS, Y, None).predict(ROWS) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "kind"),
    [*product([*BOOSTERS, "one-hot"], LEVELS), ("histogram", "digits"), ("histogram", "Truth")],
)
def test_a_files_values_become_the_models_levels(name, kind):
    if (name, kind) == ("xgboost", "booleans"):
        pytest.skip("XGBoost takes no such levels")
    data = inputs(LEVELS[kind], name)
    fitted = learner(name).fit(data, Y)
    check(files(name, fitted)[0], csv(data), fitted.predict(data))


@pytest.mark.parametrize("name", [*BOOSTERS, "one-hot"])
def test_levels_that_its_training_read_from_other_spellings(name):
    data = inputs([1, 2, 3], name)
    fitted = learner(name).fit(data, Y)
    for written in (["01", "02", "03"], ["1.0", "2.0", "3.0"]):
        check(fitted, csv(inputs(written)), fitted.predict(data))


@pytest.mark.parametrize("name", [*BOOSTERS, "one-hot"])
def test_no_level_in_common_is_an_error_unless_it_is_refitted(name):
    model = model_of(learner(name).fit(inputs(name=name), Y), csv(inputs(list("pqr"))))
    with pytest.raises(HeldoutError, match="No value of 'shop' is among its levels"):
        model.predict(ROWS)
    other = inputs(list("pqr"), name)
    assert model.fit(ROWS, Y, None).predict(ROWS) == pytest.approx(learner(name).fit(other, Y).predict(other))


def test_a_partition_may_hold_only_new_levels():
    fitted, new = learner("one-hot").fit(inputs(), Y), inputs(list("pqr"))
    model = model_of(fitted, csv(inputs()))
    sent = portable(model, model.table, model.columns)
    assert sent.predict(read_table(csv(new), Reading()), ROWS) == pytest.approx(fitted.predict(new))


def test_a_value_that_could_be_two_levels_is_an_error():
    fitted = learner("one-hot").fit(inputs(["01", "001", "2"]), Y)
    with pytest.raises(HeldoutError, match="could be any of its levels"):
        model_of(fitted, csv(inputs([1, 1, 2]))).predict(ROWS)


def test_levels_are_matched_in_a_training_and_a_test_file():
    data = inputs(LEVELS["versions"])
    fitted = learner("one-hot").fit(data, Y)
    table = stack(read_table(csv(data[:80], "train.csv"), Reading()), csv(data[80:]))
    model = build_model(fitted, table, list(data), seed=0)
    assert model.predict(ROWS) == pytest.approx(fitted.predict(data))
    assert model.feed.notes == ("The values of shop were matched to the model's own levels.",)


@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_missing_level_is_the_one_that_it_learned(gap):
    data = inputs().assign(shop=pd.Series([["10", gap, "30"][shop] for shop in SHOPS], dtype=object))
    fitted = learner("one-hot").fit(data, Y)
    for written in ("", "NA"):
        check(fitted, csv(inputs(["10", written, "30"])), fitted.predict(data))


def test_levels_are_found_wherever_they_were_learned():
    def columns(*steps):
        return make_column_transformer((StandardScaler(), ["a"]), (make_pipeline(*steps), ["shop"]))

    data, one_hot = inputs(), OneHotEncoder(handle_unknown="ignore")
    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    for fitted in (
        make_pipeline(columns(SimpleImputer(strategy="most_frequent"), one_hot), PoissonRegressor()),
        make_pipeline(columns("passthrough"), ordinal, Ridge()),
        make_pipeline(columns(TargetEncoder(target_type="continuous")), Ridge()),
        GridSearchCV(learner("one-hot"), {"ridge__alpha": [1]}, cv=2),
        TransformedTargetRegressor(learner("one-hot"), func=np.log, inverse_func=np.exp),
        VotingRegressor([("one", learner("one-hot"))]),
    ):
        check(fitted.fit(data, Y), csv(data), fitted.predict(data))
    given = make_pipeline(columns(OneHotEncoder(categories=[LEVELS["digits"]])), Ridge())
    ours = model_of(given, csv(data)).fit(ROWS, Y, None).predict(ROWS)
    assert ours == pytest.approx(given.fit(data, Y).predict(data))


@pytest.mark.parametrize(
    ("name", "levels", "step"),
    [
        ("one-hot", "Truth", lambda data: data.assign(more=data["a"] ** 2)),
        (
            "one-hot",
            "numbers",
            lambda data: data.assign(half=data["shop"] / 2, shop=data["shop"].astype(str)),
        ),
        ("one-hot", "numbers", lambda data: data.assign(shop=data["shop"] // 10)),
        ("lightgbm", "digits", lambda data: data.astype({"shop": "category"})),
        ("lightgbm", "digits", lambda data: data),
    ],
)
def test_levels_behind_the_users_own_step(name, levels, step):
    data = inputs(LEVELS[levels], name)
    fitted = make_pipeline(FunctionTransformer(step), learner(name)).fit(data, Y)
    check(fitted, csv(data), fitted.predict(data))


def test_a_refit_on_a_file_keeps_the_columns_that_were_chosen_by_type():
    data = inputs(LEVELS["numbers"]).astype({"shop": "category"})
    encode = make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_include="category")), remainder="passthrough"
    )
    fitted = make_pipeline(encode, Ridge()).fit(data, Y)
    assert model_of(fitted, csv(data)).fit(ROWS, Y, None).predict(ROWS) == pytest.approx(fitted.predict(data))


def test_catboost_with_categories_in_an_array():
    data = inputs()
    fitted = booster("catboost").fit(data.to_numpy(), Y, cat_features=[2])
    refitted = model_of(fitted, data).fit(ROWS, Y, None)
    assert refitted.predict(ROWS) == pytest.approx(fitted.predict(data.to_numpy()))


def test_boosters_get_categories_behind_other_steps_and_in_a_vote():
    data = inputs(name="lightgbm")
    scale = make_column_transformer(
        ("passthrough", ["shop"]), (StandardScaler(), ["a"]), verbose_feature_names_out=False
    ).set_output(transform="pandas")
    for fitted in (
        make_pipeline(scale, learner("lightgbm")),
        VotingRegressor([(name, learner(name)) for name in ("lightgbm", "xgboost")]),
    ):
        check(fitted.fit(data, Y), csv(data), fitted.predict(data))


def test_lightgbm_with_ordered_categories_and_plain_codes():
    data = inputs().astype({"shop": pd.CategoricalDtype(["30", "10", "20"], ordered=True)})
    for marked in ("auto", ["model year"]):
        fitted = learner("lightgbm").fit(data, Y, categorical_feature=marked)
        check(files("lightgbm", fitted)[0], csv(data), fitted.predict(data))
        refitted = model_of(fitted, csv(data)).fit(ROWS, Y, None)
        assert refitted.predict(ROWS) == pytest.approx(fitted.predict(data))


def test_an_encoder_that_was_fitted_on_an_array():
    data = inputs()[["shop"]]
    fitted = make_pipeline(OneHotEncoder(handle_unknown="ignore"), Ridge()).fit(data.to_numpy(), Y)
    check(fitted, csv(data), fitted.predict(data.to_numpy()))


@pytest.mark.parametrize("kind", ["digits", "numbers", "Truth"])
def test_a_formula_gets_its_levels(kind):
    sm = pytest.importorskip("statsmodels.api")
    data = inputs(LEVELS[kind])
    results = sm.GLM.from_formula("y ~ a + C(shop)", data.assign(y=Y), family=sm.families.Poisson()).fit()
    refitted = check(results, csv(data), results.predict(data)).fit(ROWS, Y, None)
    assert refitted.predict(ROWS) == pytest.approx(results.predict(data).to_numpy())


def test_a_column_named_intercept_is_no_constant():
    sm = pytest.importorskip("statsmodels.api")
    data = SAMPLE[["a", "b"]].rename(columns={"b": "intercept"})
    results = sm.OLS(Y, data).fit()
    check(results, data, results.predict(data))


def test_digits_that_parquet_stores_as_strings_stay_strings():
    pl.DataFrame(inputs().to_dict("list")).write_parquet("data.parquet")
    check(lambda data: 1.0 * (data["shop"] == "20"), "data.parquet", 1.0 * (SHOPS == 1))


@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(list("xyz"))])
def test_a_polars_column_of_levels(name, kind):
    data = inputs(list("xyz"), name)
    fitted, frame = learner(name).fit(data, Y), pl.DataFrame(data.to_dict("list")).cast({"shop": kind})
    check(fitted, frame, fitted.predict(data))
    assert model_of(learner(name), frame).fit(ROWS, Y, None).predict(ROWS) == pytest.approx(
        fitted.predict(data)
    )


@pytest.mark.parametrize(
    "settings", [{"booster": "gblinear"}, {"booster": "dart"}, {"objective": "binary:logistic"}]
)
def test_other_saved_xgboost_regressors(settings):
    data = SAMPLE[["a", "b"]]
    fitted = booster("xgboost", **settings).fit(data, Y / 100)
    check(files("xgboost", fitted)[0], csv(data), fitted.predict(data))


def test_other_saved_catboost_regressors():
    array = SAMPLE[["a", "b"]].to_numpy()
    for settings in ({"grow_policy": "Depthwise"}, {"loss_function": "RMSEWithUncertainty"}):
        fitted = booster("catboost", **settings).fit(array, Y)
        for spec in (fitted, *files("catboost", fitted)):
            check(spec, array, fitted.predict(array).reshape(120, -1)[:, 0])


def test_a_ranker_is_refused():
    data = SAMPLE[["a", "b"]]
    ranker = (
        pytest.importorskip("lightgbm").LGBMRanker(n_estimators=1, verbose=-1).fit(data, SHOPS, group=[120])
    )
    for spec in (ranker, *files("lightgbm", ranker)):
        with pytest.raises(HeldoutError, match="only ranks rows"):
            model_of(spec, data)
