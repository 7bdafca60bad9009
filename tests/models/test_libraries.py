import numpy as np
import polars as pl
import pytest
from models.samples import NUMBERS, ROWS, booster, model_of, sample
from sklearn.pipeline import make_pipeline

from heldout.schema.exceptions import HeldoutError

X, Y = sample()
TYPED = X[[*NUMBERS, "shop"]].astype({"shop": "category"})


def trained(name, data=TYPED):
    arguments = {"cat_features": ["shop"]} if name == "catboost" else {}
    return booster(name).fit(data, Y, **arguments)


def check_by_value(name, model, expected):
    """It matches levels by value. XGBoost before 3.1 kept none, and must be refused."""
    rows = ROWS[: len(expected)]
    if name == "xgboost" and not hasattr(pytest.importorskip(name).Booster, "get_categories"):
        with pytest.raises(HeldoutError, match="'shop' only by number"):
            model.predict(rows)
    else:
        assert model.predict(rows) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost"])
class TestBoosters:
    def test_gets_its_order_and_is_refitted_alike(self, name):
        fitted = trained(name)
        model = model_of(fitted, TYPED[TYPED.columns[::-1]])
        assert model.columns == tuple(TYPED)
        assert (model.is_fitted, model.takes_weights, model.slopes()) == (True, True, None)
        assert model.predict(ROWS) == pytest.approx(fitted.predict(TYPED))
        assert model.fit(ROWS, Y, None).predict(ROWS) == pytest.approx(fitted.predict(TYPED))

    @pytest.mark.parametrize("kind", ["pandas", "polars", "csv"])
    def test_fewer_levels_are_not_recoded(self, name, kind, tmp_path):
        fitted, keep = trained(name), X["shop"] != "x"
        data = X[keep]
        if kind == "csv":
            data.to_csv(data := tmp_path / "test.csv", index=False)
        elif kind == "polars":
            data = pl.DataFrame(data.to_dict("list"))
        check_by_value(name, model_of(fitted, data), fitted.predict(TYPED)[keep])

    def test_fewer_levels_in_the_type_of_its_training(self, name):
        fitted, data = trained(name), TYPED[X["shop"] != "x"]
        assert model_of(fitted, data).predict(ROWS[: len(data)]) == pytest.approx(fitted.predict(data))

    def test_is_refitted_on_strings(self, name):
        fitted = trained(name)
        assert model_of(fitted, X).fit(ROWS, Y, None).predict(ROWS) == pytest.approx(fitted.predict(TYPED))

    def test_unfitted_it_takes_a_polars_frame(self, name):
        model = model_of(booster(name), pl.DataFrame(X[NUMBERS].to_dict("list")))
        expected = booster(name).fit(X[NUMBERS], Y).predict(X[NUMBERS])
        assert model.fit(ROWS, Y, None).predict(ROWS) == pytest.approx(expected)

    def test_its_own_file_loads_without_trust(self, name, tmp_path):
        typed = TYPED.astype({"model year": "category"}) if name != "catboost" else TYPED
        fitted = trained(name, typed)
        path = tmp_path / {"lightgbm": "model.txt", "xgboost": "model.ubj", "catboost": "model.cbm"}[name]
        getattr(fitted, "booster_", fitted).save_model(str(path))
        X[X.columns[::-1]].to_csv(tmp_path / "data.csv", index=False)
        model = model_of(str(path), tmp_path / "data.csv")
        assert not model.can_refit
        check_by_value(name, model, fitted.predict(typed))

    @pytest.mark.filterwarnings("ignore:X does not have valid feature names")
    def test_fitted_on_an_array(self, name):
        array = X[NUMBERS].to_numpy()
        fitted = booster(name).fit(array, Y)
        assert model_of(fitted, X).predict(ROWS) == pytest.approx(fitted.predict(array))

    def test_unfitted_it_learns_categories_from_strings(self, name):
        estimator = booster(name, **({"cat_features": ["shop"]} if name == "catboost" else {}))
        model = model_of(estimator, X.drop(columns="note"))
        assert not model.is_fitted
        assert model.fit(ROWS, Y, None).predict(ROWS) == pytest.approx(trained(name).predict(TYPED))


@pytest.mark.parametrize("name", ["lightgbm", "xgboost"])
def test_early_stopping_is_repeated_without_its_rows(name):
    fitted = booster(name, n_estimators=100, learning_rate=0.9, early_stopping_rounds=2)
    noisy = Y + np.random.default_rng(1).normal(0, 3, 120)
    fitted.fit(TYPED, noisy, eval_set=[(TYPED, Y)])
    expected = pytest.approx(fitted.predict(TYPED))
    assert model_of(fitted, TYPED).fit(ROWS, noisy, None).predict(ROWS) == expected
    assert (
        model_of(fitted.booster_ if name == "lightgbm" else fitted.get_booster(), TYPED).predict(ROWS)
        == expected
    )


def test_catboost_with_categories_is_refitted_in_a_pipeline():
    pipeline = make_pipeline(booster("catboost", cat_features=["shop"])).fit(TYPED, Y)
    assert model_of(pipeline, TYPED).fit(ROWS, Y, None).predict(ROWS) == pytest.approx(
        pipeline[0].predict(TYPED)
    )


def test_refitting_is_silent_and_leaves_no_files(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    catboost, lightgbm = pytest.importorskip("catboost"), pytest.importorskip("lightgbm")
    for estimator in (catboost.CatBoostRegressor(iterations=2), lightgbm.LGBMRegressor(n_estimators=2)):
        for spec in (estimator, make_pipeline(estimator)):
            model_of(spec, X[NUMBERS]).fit(ROWS, Y, None).predict(ROWS)
    assert not capfd.readouterr().out
    assert not list(tmp_path.iterdir())


def test_classifiers_are_refused_also_from_files(tmp_path):
    lightgbm, xgboost, catboost = map(pytest.importorskip, ["lightgbm", "xgboost", "catboost"])
    for file, classifier in {
        "model.txt": lightgbm.LGBMClassifier(n_estimators=1, verbose=-1),
        "model.json": xgboost.XGBClassifier(n_estimators=1),
        "cat.json": catboost.CatBoostClassifier(iterations=1, verbose=False, allow_writing_files=False),
    }.items():
        classifier.fit(X[NUMBERS], (Y.mean() < Y).astype(int))
        formats = {"format": "json"} if file == "cat.json" else {}
        getattr(classifier, "booster_", classifier).save_model(str(tmp_path / file), **formats)
        for spec in (classifier, tmp_path / file):
            with pytest.raises(HeldoutError, match="task is regression"):
                model_of(spec, X)


class TestStatsmodels:
    @pytest.fixture
    def sm(self):
        return pytest.importorskip("statsmodels.api")

    @pytest.mark.parametrize("as_array", [False, True])
    @pytest.mark.parametrize("prepend", [False, True])
    def test_the_constant_is_added(self, sm, as_array, prepend):
        design = sm.add_constant(X[NUMBERS].to_numpy() if as_array else X[NUMBERS], prepend)
        results = sm.OLS(Y, design).fit()
        model = model_of(results, X if as_array else X[X.columns[::-1]])
        assert model.predict(ROWS) == pytest.approx(np.asarray(results.fittedvalues))
        assert list(model.slopes().values()) == pytest.approx(np.asarray(results.params)[prepend:][:3])
        weighted = sm.WLS(Y[:80], design[:80], 1.0 + ROWS[:80]).fit().predict(design)
        assert model.fit(ROWS[:80], Y[:80], 1.0 + ROWS[:80]).predict(ROWS) == pytest.approx(
            np.asarray(weighted)
        )

    @pytest.mark.parametrize("engine", ["patsy", "formulaic"])
    def test_a_formula_reads_only_its_variables(self, sm, engine, monkeypatch):
        import statsmodels.formula

        pytest.importorskip(engine)
        if hasattr(statsmodels.formula, "options"):
            monkeypatch.setattr(statsmodels.formula.options, "formula_engine", engine)
        elif engine != "patsy":
            pytest.skip("statsmodels has only patsy before 0.15")
        formula, data = 'y ~ np.log(b) + Q("model year") + C(shop)', X.assign(y=Y)
        results = sm.OLS.from_formula(formula, data).fit()
        gappy = X.assign(b=X["b"].where(ROWS != 100))
        model = model_of(results, pl.DataFrame(gappy.to_dict("list")))
        assert model.columns == ("b", "model year", "shop")
        assert model.predict(ROWS) == pytest.approx(
            np.where(ROWS == 100, np.nan, results.fittedvalues), nan_ok=True
        )
        assert model.slopes() == pytest.approx({"model year": results.params.filter(like="year").item()})
        expected = sm.OLS.from_formula(formula, data[:80]).fit().predict(data[:90])
        assert model.fit(ROWS[:80], Y[:80], None).predict(ROWS[:90]) == pytest.approx(expected.to_numpy())

    def test_a_glm_keeps_its_family(self, sm):
        results = sm.GLM.from_formula("y ~ a + b", X.assign(y=Y), family=sm.families.Poisson()).fit()
        model = model_of(results, X).fit(ROWS, Y, None)
        assert model.predict(ROWS) == pytest.approx(results.fittedvalues.to_numpy())
        assert model.slopes() is None

    def test_other_fits_predict_but_are_not_refitted(self, sm):
        data = X[NUMBERS]
        for results in (
            sm.OLS(Y, data).fit_regularized(alpha=1),
            sm.WLS(Y, data, 1.0 + ROWS).fit(),
            sm.QuantReg(Y, data).fit(0.9),
        ):
            model = model_of(results, X)
            assert not model.can_refit
            assert model.predict(ROWS) == pytest.approx(np.asarray(results.predict(data)))

    def test_what_would_be_scored_wrongly_is_refused(self, sm):
        data = X.assign(y=Y, high=1 * (Y.mean() < Y))
        for spec, message in [
            (sm.OLS.from_formula("np.log(y) ~ a", data).fit(), "np.log"),
            (sm.GLM.from_formula("y ~ a", data, offset=X["b"]).fit(), "offset"),
            (sm.Logit.from_formula("high ~ a", data).fit(disp=0), "task is regression"),
            (sm.OLS.from_formula("y ~ a", data), "not fitted"),
        ]:
            with pytest.raises(HeldoutError, match=message):
                model_of(spec, X)
