"""A refit on the rows of the user's own training gives the user's own model."""

import pickle
from datetime import timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, skipping
from models.samples import NUMBERS, ROWS, booster, model_of, sample
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor, StackingRegressor, VotingRegressor
from sklearn.feature_selection import RFECV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LassoCV, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneGroupOut, PredefinedSplit
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout
from heldout.models import build_model
from heldout.models.training import handling_notes, reseeded
from heldout.schema.exceptions import HeldoutError, ModelError
from heldout.schema.reading import Reading
from heldout.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid", "ignore:The argument 'eval_set'")
SAMPLE, Y = sample()
X = SAMPLE[NUMBERS]
NOISY = Y + np.random.default_rng(1).normal(0, 3, 120)
SITES = np.random.default_rng(2).integers(0, 9, 120)
WEIGHTS = 1.0 + ROWS % 7
ALPHAS = np.geomspace(0.01, 100, 9)

# Each gives the wrapped estimator, and what goes before the arguments of its `fit`.
PLACES = {
    "alone": lambda model: (model, ""),
    "pipeline": lambda model: (Pipeline([("first", "passthrough"), ("last", model)]), "last__"),
    "target": lambda model: (
        TransformedTargetRegressor(model, func=np.negative, inverse_func=np.negative),
        "",
    ),
    "search": lambda model: (
        GridSearchCV(Pipeline([("last", model)]), {"last__max_depth": [2]}, cv=2),
        "last__",
    ),
}


def check(fitted, target=Y, weights=None, groups=None):
    table = read_table(X, Reading())
    model = build_model(fitted, table, NUMBERS, seed=5, groups=groups)
    refitted = model.fit(ROWS, target, weights)
    assert refitted.predict(ROWS) == pytest.approx(fitted.predict(X))
    return refitted


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost"])
def test_an_early_stop_and_weights_survive(name, place):
    estimator = booster(name, n_estimators=250, learning_rate=0.9, early_stopping_rounds=2)
    model, path = PLACES[place](estimator)
    watched = [(X, -Y if place == "target" else Y)]
    quiet = {"verbose": False} if name == "xgboost" else {}
    arguments = {"eval_set": watched, "sample_weight": WEIGHTS, **quiet}
    model.fit(X, NOISY, **{path + key: value for key, value in arguments.items()})
    refitted = check(model, NOISY, WEIGHTS)
    assert refitted.fit(ROWS, NOISY, WEIGHTS).predict(ROWS) == pytest.approx(model.predict(X))
    assert "that its training kept" in handling_notes(model_of(model, X), stands=False)[-1]


@pytest.mark.parametrize("rounds", ["num_iterations", "num_boost_round", "max_iter"])
@pytest.mark.parametrize("patience", [{}, {"n_iter_no_change": 2}])
def test_lightgbm_settings_under_other_names(rounds, patience):
    callbacks = [] if patience else [pytest.importorskip("lightgbm").early_stopping(2, verbose=False)]
    model = booster("lightgbm", learning_rate=0.9, **{rounds: 50}, **patience)
    check(model.fit(X, NOISY, eval_set=[(X, Y)], callbacks=callbacks), NOISY)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize(("name", "key"), [("lightgbm", "categorical_feature"), ("catboost", "cat_features")])
def test_categories_given_to_fit_survive(name, key, place):
    model, path = PLACES[place](booster(name))
    check(model.fit(X, Y, **{path + key: ["model year"]}))


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
@pytest.mark.parametrize("seed", [{}, {"seed": 3}])
def test_a_booster_keeps_its_seed_or_its_librarys(name, seed):
    fitted = booster(name, colsample_bytree=0.5, random_state=None, **seed).fit(X, Y)
    other = reseeded(check(fitted), 11).fit(ROWS, Y, None)
    assert np.allclose(other.predict(ROWS), fitted.predict(X)) == bool(seed)


def test_training_that_went_on_from_another_model_keeps_all_its_rounds():
    check(booster("lightgbm").fit(X, Y, init_model=booster("lightgbm").fit(X, Y)))
    check(booster("xgboost").fit(X, Y, xgb_model=booster("xgboost").fit(X, Y)))


def test_xgboost_keeps_callbacks_that_do_not_stop_it():
    callback = pytest.importorskip("xgboost").callback
    callbacks = [callback.LearningRateScheduler([0.9] * 50), callback.EarlyStopping(2)]
    model = booster("xgboost", n_estimators=50, callbacks=callbacks)
    check(model.fit(X, NOISY, eval_set=[(X, Y)], verbose=False), NOISY)


def test_what_a_copy_would_not_repeat_is_used_as_it_stands(tmp_path):
    booster("xgboost", max_depth=1).fit(X, Y).save_model(tmp_path / "model.json")
    loaded, ridge = pytest.importorskip("xgboost").XGBRegressor(), Ridge().fit(X, Y)
    loaded.load_model(tmp_path / "model.json")
    for fitted in (
        loaded,
        StackingRegressor([("ridge", ridge)], cv="prefit").fit(X, Y),
        VotingRegressor([("ridge", FrozenEstimator(ridge))]).fit(X, Y),
    ):
        assert not model_of(fitted, X).can_refit


def test_a_frozen_step_is_not_changed():
    pipeline = make_pipeline(FrozenEstimator(PCA(2).fit(X)), Ridge()).fit(X, Y)
    before = pickle.dumps(pipeline)
    check(pipeline)
    assert pickle.dumps(pipeline) == before


def search(cv):
    return GridSearchCV(Ridge(), {"alpha": ALPHAS[::4]}, cv=cv)


@pytest.mark.parametrize("cv", [GroupKFold(3), LeaveOneGroupOut(), heldout.GroupSplit(folds=3)])
def test_groups_reach_a_search(cv):
    fitted = make_pipeline(StandardScaler(), search(cv)).fit(X, NOISY, gridsearchcv__groups=SITES)
    ours = check(fitted, NOISY, groups=SITES).adapter.model
    assert ours[-1].best_score_ == pytest.approx(fitted[-1].best_score_)


def test_groups_reach_a_step_before_the_last():
    pipeline = make_pipeline(RFECV(Ridge(), cv=GroupKFold(2)), Ridge())
    check(pipeline.fit(X, Y, rfecv__groups=SITES, ridge__sample_weight=WEIGHTS), Y, WEIGHTS, SITES)


def test_groups_and_weights_are_routed_as_the_user_asked():
    with config_context(enable_metadata_routing=True):
        lasso = make_pipeline(LassoCV(cv=GroupKFold(3))).fit(X, NOISY, groups=SITES)
        steps = (StandardScaler(), Ridge(100))
        weighted = make_pipeline(*(step.set_fit_request(sample_weight=True) for step in steps))
        weighted.fit(X, Y, sample_weight=WEIGHTS)
        alone = LassoCV(cv=GroupKFold(3)).fit(X, NOISY, groups=SITES, sample_weight=WEIGHTS)
    check(lasso, NOISY, groups=SITES)
    check(weighted, Y, WEIGHTS, SITES)
    check(alone, NOISY, WEIGHTS, SITES)


@pytest.mark.parametrize("cv", [GroupKFold(3), PredefinedSplit(ROWS % 2), [(ROWS[:90], ROWS[90:])]])
def test_a_search_that_cannot_be_repeated_keeps_its_best_settings(cv):
    fitted = search(cv).fit(X, Y, **({"groups": SITES} if isinstance(cv, GroupKFold) else {}))
    model, expected = model_of(fitted, X), Ridge(**fitted.best_params_).fit(X[:50], Y[:50]).predict(X)
    assert model.fit(ROWS[:50], Y[:50], None).predict(ROWS) == pytest.approx(expected)
    assert handling_notes(model, stands=False)[0].startswith("The search is not repeated")


def test_a_search_without_its_groups_says_how_to_name_them():
    with pytest.raises(ModelError, match="Name the groups with `same`"):
        model_of(search(GroupKFold(3)), X).fit(ROWS, Y, None)


@skipping(*REFITS)
def test_an_audit_deals_declared_groups_as_the_user_would():
    data = X.assign(site=[f"site {site}" for site in SITES], y=NOISY)
    report = audit(data, model=search(GroupKFold(3)), same="site", inputs=NUMBERS, repeats=1)
    train = data.drop(index=report.rows()["row"].to_list())
    own = search(GroupKFold(3)).fit(train[NUMBERS], train["y"], groups=train["site"])
    assert report.fitted.best_score_ == pytest.approx(own.best_score_)


@pytest.mark.parametrize("kind", ["pandas", "polars"])
@pytest.mark.parametrize("name", ["forest", "lightgbm", "xgboost", "catboost"])
def test_decimals_and_durations_are_given_as_numbers(name, kind):
    def learner():
        return RandomForestRegressor(2, random_state=0) if name == "forest" else booster(name)

    columns = {
        "a": [Decimal(f"{value:.3f}") for value in X["a"]],
        "b": X["b"].tolist(),
        "model year": [timedelta(seconds=value) for value in X["model year"]],
    }
    data, fitted = (pl.DataFrame if kind == "polars" else type(X))(columns), learner().fit(X, Y)
    assert model_of(learner(), data).fit(ROWS, Y, None).predict(ROWS) == pytest.approx(fitted.predict(X))
    with pytest.raises(HeldoutError, match="'model year' holds durations"):
        model_of(fitted, data).predict(ROWS)


def test_a_function_gets_its_decimals_and_a_failure_names_them():
    data = X.assign(a=[Decimal("1.5")] * 120)
    with pytest.raises(ModelError, match="decimals or durations in 'a'"):
        model_of(lambda given: given["a"] * 0.5, data).predict(ROWS)


@pytest.mark.parametrize("offset", [None, np.ones(120)])
def test_an_offset_that_a_refit_lacks_is_told(offset):
    model = booster("lightgbm", objective="poisson").fit(X, Y, init_score=offset)
    notes = " ".join(handling_notes(model_of(model, X), stands=False))
    assert ("`init_score`" in notes) == (offset is not None)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_an_unfitted_booster_that_would_stop_early_is_told_the_way_out(name):
    with pytest.raises(ModelError, match="Fit it first"):
        model_of(booster(name, early_stopping_rounds=2), X).fit(ROWS, Y, None)
