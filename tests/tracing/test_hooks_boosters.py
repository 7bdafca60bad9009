import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline

from heldout.tracing.log import Fit, Score, Use
from heldout.tracing.watching import watch

lgb = pytest.importorskip("lightgbm")
xgb = pytest.importorskip("xgboost")
catboost = pytest.importorskip("catboost")

_random = np.random.default_rng(0)
_inputs = _random.normal(size=(300, 3))
_target = _inputs[:, 0] + _random.normal(size=300)
TRAIN, TEST, OTHER = ((_inputs[at], _target[at]) for at in np.split(np.arange(300), [160, 230]))
LIGHT = {"learning_rate": 0.4, "verbose": -1, "n_jobs": 1}
CAT = {"iterations": 25, "learning_rate": 0.7, "depth": 3, "thread_count": 1}
CAT |= {"verbose": False, "allow_writing_files": False}


def _stopper(stops):
    return [lgb.early_stopping(3, verbose=False)] if stops else []


def light(held, stops):
    sets = [held, TRAIN]
    return lgb.LGBMRegressor(n_estimators=25, **LIGHT).fit(*TRAIN, eval_set=sets, callbacks=_stopper(stops))


def light_in_pipeline(held, stops):
    pipeline = make_pipeline(lgb.LGBMRegressor(n_estimators=25, **LIGHT))
    return pipeline.fit(*TRAIN, lgbmregressor__eval_set=[held], lgbmregressor__callbacks=_stopper(stops))


def light_native(held, stops):
    rows = lgb.Dataset(*TRAIN)
    return lgb.train(LIGHT, rows, 25, valid_sets=[rows.create_valid(*held), rows], callbacks=_stopper(stops))


def extreme(held, stops):
    model = xgb.XGBRegressor(
        n_estimators=25, max_depth=2, n_jobs=1, early_stopping_rounds=3 if stops else None
    )
    return model.fit(*TRAIN, eval_set=[TRAIN, held], verbose=False)


def extreme_native(held, stops):
    watching = {"evals": [(xgb.DMatrix(*held), "held")], "verbose_eval": False}
    watching["callbacks"] = [xgb.callback.EarlyStopping(rounds=3)] if stops else None
    return xgb.train({"max_depth": 2, "nthread": 1}, xgb.DMatrix(*TRAIN), 25, **watching)


def cat(held, stops):
    return catboost.CatBoostRegressor(**CAT).fit(
        *TRAIN, eval_set=held, use_best_model=None if stops else False
    )


def cat_native(held, stops):
    settings = CAT | {"use_best_model": stops}
    return catboost.train(catboost.Pool(*TRAIN), settings, eval_set=catboost.Pool(*held))


def histogram(held, stops):
    if not stops or "X_val" not in HistGradientBoostingRegressor.fit.__wrapped__.__code__.co_varnames:
        pytest.skip("It takes rows to watch only in order to stop, and only since scikit-learn 1.7.")
    model = HistGradientBoostingRegressor(learning_rate=0.4, early_stopping=True, n_iter_no_change=2)
    return model.fit(*TRAIN, X_val=held[0], y_val=held[1])


def _predicted(model):
    return model.predict(xgb.DMatrix(TEST[0]) if isinstance(model, xgb.Booster) else TEST[0])


@pytest.mark.filterwarnings("ignore:.*(eval_set|feature names|Only training set)")
@pytest.mark.parametrize("stops", [True, False])
@pytest.mark.parametrize(
    "train", [light, light_in_pipeline, light_native, extreme, extreme_native, cat, cat_native, histogram]
)
def test_a_booster_is_followed_and_repeated(train, stops, capfd):
    with watch() as log:
        predicted = _predicted(train(TEST, stops))
    assert not log.faults
    (fit,), (use,) = log.of(Fit), log.of(Use)
    assert (fit.role, fit.stops_early, use.fit) == ("model", stops, fit)
    assert fit.watched[-1][0] is use.inputs
    np.testing.assert_array_equal(fit.target.data, TRAIN[1])
    np.testing.assert_array_equal(use.output.data, predicted)
    np.testing.assert_allclose(fit.again(*TRAIN).predict(TEST[0]), predicted, rtol=1e-6)
    if stops:
        expected = _predicted(train(OTHER, stops))
        np.testing.assert_allclose(fit.again(*TRAIN, watched=OTHER).predict(TEST[0]), expected, rtol=1e-6)
    assert capfd.readouterr().out == ""


def test_catboost_keeps_each_fit_and_tells_its_score():
    model = catboost.CatBoostRegressor(**CAT)
    with watch() as log:
        first = model.fit(*TRAIN).predict(TEST[0])
        value = model.fit(*OTHER).score(*TEST)
    np.testing.assert_array_equal(log.of(Fit)[0].estimator.predict(TEST[0]), first)
    assert [(score.name, score.value) for score in log.of(Score)] == [("r2_score", value)]
