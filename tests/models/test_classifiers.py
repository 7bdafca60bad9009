"""A user's classifier is read by its own classes, whatever its library and however it spells them."""

import pickle

import numpy as np
import pytest
from helpers import class_table
from sklearn import ensemble, linear_model, metrics, model_selection, multiclass, neighbors, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heldout.jobs.choice import with_models_found
from heldout.jobs.given import Given
from heldout.jobs.live import live_parts
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_model
from heldout.models.kinds import classifies, only_classifies
from heldout.models.portable import portable
from heldout.models.training import stated_rows
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings

pd = pytest.importorskip("pandas")
Logistic = linear_model.LogisticRegression
THREE = ("low", "mid", "top")
TRAIN, TEST = slice(0, 120), slice(120, None)


def sample(classes=("bad", "good")):
    frame = pd.DataFrame(class_table(200, classes, strength=2.5)[0].to_dict(as_series=False))
    return frame[["a", "b", "c"]], frame["y"]


def studied(model, x, y, *, stands=True, **settings):
    """The study and its notes. The last 80 rows are the test, or else the split is random."""
    frame = x.assign(y=y)
    if stands:
        frame["part"], settings["split"] = ["train"] * 120 + ["test"] * 80, "column:part"
    settings = Settings.parse({"target": "y", **settings})
    given = with_models_found(Given(models={"model": model}), settings, ["model"])
    study = split_study(*load(frame, given, settings), has_predictions=False, given=given)
    study, info = with_model(study, given.found["model"])
    assert not study.failure
    return study, " ".join((*study.table.notes, *info.notes))


def rows_of(model, x, y, **settings):
    return live_parts(studied(model, x, y, **settings)[0]).rows


def shares_in(rows):
    return rows.select("^probability.*$").to_numpy()


def booster(name, **settings):
    library = pytest.importorskip(name)
    if name == "lightgbm":
        return library.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1, **settings)
    if name == "xgboost":
        return library.XGBClassifier(n_estimators=5, n_jobs=1, **settings)
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    return library.CatBoostClassifier(iterations=5, depth=2, learning_rate=0.5, **quiet, **settings)


MEMBERS = [("line", Logistic()), ("near", neighbors.KNeighborsClassifier())]
KINDS = {
    "pipeline": (make_pipeline(StandardScaler(), Logistic()), "probabilities"),
    "search": (model_selection.GridSearchCV(Logistic(), {"C": [1, 2]}, cv=2), "probabilities"),
    "ties": (neighbors.KNeighborsClassifier(2), "probabilities"),
    "soft vote": (ensemble.VotingClassifier(MEMBERS, voting="soft"), "probabilities"),
    "hard vote": (ensemble.VotingClassifier(MEMBERS), "labels"),
    "stack": (ensemble.StackingClassifier(MEMBERS, cv=2), "probabilities"),
    "calibrated": (CalibratedClassifierCV(svm.LinearSVC(random_state=0), cv=2), "probabilities"),
    "one against the rest": (multiclass.OneVsRestClassifier(Logistic()), "probabilities"),
    "margins": (linear_model.RidgeClassifier(), "scores"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("classes", "positive"), [(("bad", "good"), "bad"), ((1, 2), "2"), (THREE, None)])
def test_a_refit_calls_the_classes_that_the_same_model_calls(kind, classes, positive):
    (model, form), (x, y) = KINDS[kind], sample(classes)
    study, notes = studied(model, x, y, positive=positive)
    live = live_parts(study)
    assert classifies(model)
    assert study.task.answers.form == form
    assert live.rows["predicted"].to_list() == live.fitted.predict(x[TEST]).tolist()
    assert live.rows["actual"].to_list() == y[TEST].tolist()
    assert "`predict`" not in notes
    if form == "probabilities":
        theirs = live.fitted.predict_proba(x[TEST])
        at = slice(None) if positive is None else [list(map(str, classes)).index(positive)]
        np.testing.assert_array_equal(shares_in(live.rows), theirs[:, at])


@pytest.mark.parametrize("positive", ["bad", "good"])
@pytest.mark.parametrize(
    "model",
    [
        neighbors.KNeighborsClassifier(2),
        model_selection.FixedThresholdClassifier(neighbors.KNeighborsClassifier(10), threshold=0.3),
        model_selection.FixedThresholdClassifier(
            neighbors.KNeighborsClassifier(10), threshold=0.3, pos_label="bad"
        ),
        model_selection.FixedThresholdClassifier(
            Logistic(), threshold=1.5, response_method="decision_function"
        ),
        model_selection.TunedThresholdClassifierCV(
            Logistic(),
            scoring=metrics.make_scorer(metrics.fbeta_score, beta=3, pos_label="bad"),
            cv=2,
            thresholds=9,
        ),
    ],
)
def test_the_cutoff_and_its_ties_are_the_models_own(model, positive):
    x, y = sample()
    fitted = FrozenEstimator(pickle.loads(pickle.dumps(model)).fit(x[TRAIN], y[TRAIN]))
    assert rows_of(fitted, x, y, positive=positive)["predicted"].to_list() == fitted.predict(x[TEST]).tolist()


def test_a_cutoff_is_on_the_scale_of_what_the_model_gives():
    x, y = sample(("no", "yes"))
    model = linear_model.RidgeClassifier().fit(x[TRAIN], y[TRAIN])
    rows = rows_of(model, x, y, cutoff=-0.4)
    np.testing.assert_allclose(rows["score"], model.decision_function(x[TEST]))
    assert (rows["predicted"] == "yes").to_list() == (model.decision_function(x[TEST]) >= -0.4).tolist()
    assert "`cutoff` is not used" in studied(model.predict, x, y, cutoff=0.2)[1]
    with pytest.raises(HeldoutError, match="between 0 and 1"):
        studied(Logistic(), x, y, cutoff=20)


@pytest.mark.parametrize(
    ("classes", "learned"),
    [
        ((0, 1), ("0", "1")),
        ((False, True), (0, 1)),
        (("no", "yes"), (False, True)),
        (("no", "yes"), ("No", "YES ")),
        ((1, 2), (0, 1)),
        (("no", "yes"), (0.0, 1.0)),
        ((2, 10), ("2", "10")),
    ],
)
def test_classes_are_matched_across_types(classes, learned):
    x, y = sample(classes)
    model = Logistic().fit(x[TRAIN], y[TRAIN].map(dict(zip(classes, learned, strict=True))))
    theirs = model.predict_proba(x[TEST])[:, model.classes_.tolist().index(learned[1])]
    np.testing.assert_array_equal(rows_of(model, x, y, positive=str(classes[1]))["probability"], theirs)


def test_numbered_classes_are_read_in_sorted_order_unless_that_is_plainly_wrong():
    x, y = sample(THREE)
    model = Logistic().fit(x[TRAIN], y[TRAIN].map({"low": 0, "mid": 1, "top": 2}))
    assert "0 for low, 1 for mid and 2 for top" in studied(model, x, y)[1]
    model.fit(x[TRAIN], y[TRAIN].map({"low": 0, "mid": 2, "top": 1}))
    with pytest.raises(HeldoutError, match=r"was taken for '(mid|top)' fits '(top|mid)' far better"):
        studied(model, x, y)


def test_classes_that_cannot_be_matched_stop_only_a_model_that_stands():
    x, y = sample(THREE)
    model = Logistic().fit(x, y)
    for other, cause in ((y.replace("top", "mid"), "It knows 'top'"), (y + "er", "Its classes are 'low'")):
        with pytest.raises(HeldoutError, match=cause):
            studied(model, x, other)
        assert set(rows_of(model, x, other, stands=False)["predicted"]) == set(other)


@pytest.mark.parametrize("make", [Logistic, lambda: booster("xgboost"), lambda: "boosting", lambda: "linear"])
def test_a_class_that_training_lacks_gets_no_probability(make):
    x, y = sample(THREE)
    y[TRAIN] = y[TRAIN].replace("mid", "low")
    study, notes = studied(make(), x, y)
    assert not study.predicted[:, 1].any()
    assert metrics.roc_auc_score(y[TEST] == "top", study.predicted[:, 2]) > 0.8
    assert f"class of {(y[TEST] == 'mid').sum()} test rows (mid)" in notes


def test_a_side_with_one_class():
    x, y = sample()
    with pytest.raises(HeldoutError, match="Every training row has the class 'bad'"):
        studied("linear", x, y.where(y.index >= 120, "bad"))
    assert "No test row is good" in studied("linear", x, y.where(y.index < 120, "bad"))[1]


@pytest.mark.parametrize("weights", [{"bad": 9, "good": 1}, {0: 9, 1: 1}])
def test_class_weights_keep_their_classes(weights):
    x, y = sample()
    theirs = Logistic(class_weight={"bad": 9}).fit(x[TRAIN], y[TRAIN]).predict_proba(x[TEST])[:, 0]
    rows = rows_of(Logistic(class_weight=weights), x, y, positive="bad")
    np.testing.assert_allclose(rows["probability"], theirs)


def test_a_calibrated_frozen_model_is_not_refitted():
    x, y = sample()
    model = CalibratedClassifierCV(FrozenEstimator(Logistic().fit(x, y))).fit(x, y)
    assert "cannot be refitted" in studied(model, x, y, stands=False)[1]


def test_scores_for_pairs_of_classes_are_not_taken_for_scores_of_classes():
    x, y = sample(THREE)
    model = svm.SVC(decision_function_shape="ovo").fit(x[TRAIN], y[TRAIN])
    assert rows_of(model, x, y)["predicted"].to_list() == model.predict(x[TEST]).tolist()


def test_a_predict_that_disagrees_with_the_probabilities_is_told():
    class Timid(Logistic):
        def predict(self, data):
            return np.full(len(data), "good")

    assert "own `predict` gives another class" in studied(Timid(), *sample())[1]


@pytest.mark.parametrize("classes", [("bad", "good"), THREE])
@pytest.mark.parametrize(
    ("name", "file"), [("lightgbm", "m.txt"), ("xgboost", "m.json"), ("catboost", "m.cbm")]
)
def test_boosters_give_the_same_unfitted_fitted_and_saved(name, file, classes, tmp_path):
    x, y = sample(classes)
    model = booster(name).fit(x[TRAIN], y[TRAIN].map(classes.index) if name == "xgboost" else y[TRAIN])
    getattr(model, "booster_", model).save_model(str(tmp_path / file))
    theirs = model.predict_proba(x[TEST])[:, : 1 if len(classes) == 2 else None]
    for given in (booster(name), model, tmp_path / file):
        study, _ = studied(given, x, y, positive="bad" if len(classes) == 2 else None)
        np.testing.assert_allclose(shares_in(live_parts(study).rows), theirs, atol=1e-6)
        sent = pickle.loads(pickle.dumps(portable(study.model, study.table, study.inputs)))
        np.testing.assert_array_equal(sent.predict(study.table, study.split.test), study.predicted)


def test_statsmodels():
    sm = pytest.importorskip("statsmodels.api")
    x, y = sample()
    train = x.assign(y=y, good=(y == "good") * 1)[TRAIN]
    logit = sm.Logit.from_formula("good ~ a + b", train).fit(disp=0)
    first = sm.GLM.from_formula("y ~ a + b", train, family=sm.families.Binomial()).fit()  # predicts "bad"
    shares = sm.GLM.from_formula("good ~ a + b", train, family=sm.families.Binomial()).fit()
    assert [only_classifies(model) for model in (logit, shares, shares.predict)] == [True, False, False]
    for model in (logit, first):
        assert classifies(model)
        np.testing.assert_allclose(
            rows_of(model, x, y, positive="good")["probability"], logit.predict(x[TEST])
        )
        rows = rows_of(model, x, y, positive="good", stands=False)
        again = sm.Logit(y.drop(rows["row"]) == "good", sm.add_constant(x[["a", "b"]].drop(rows["row"])))
        theirs = again.fit(disp=0).predict(sm.add_constant(x[["a", "b"]].loc[rows["row"]]))
        np.testing.assert_allclose(rows["probability"], theirs, atol=1e-6)
    x, y = sample(THREE)
    many = sm.MNLogit(y[TRAIN], sm.add_constant(x[TRAIN])).fit(disp=0)
    np.testing.assert_allclose(shares_in(rows_of(many, x, y)), many.predict(sm.add_constant(x[TEST])))
    rows = rows_of(many, x, y, stands=False)
    assert (rows["actual"] == rows["predicted"]).mean() > 0.7


@pytest.mark.parametrize("classes", [("no", "yes"), THREE])
def test_functions_are_read_by_what_they_return(classes):
    x, y = sample(classes)
    model = Logistic().fit(x[TRAIN], y[TRAIN])

    def named(data):
        return pd.DataFrame(model.predict_proba(data), columns="p_" + model.classes_).iloc[:, ::-1]

    for function, form in {
        model.predict: "labels",
        model.predict_proba: "probabilities",
        model.decision_function: "scores",
        named: "probabilities",
        lambda data: [label.upper() for label in model.predict(data)]: "labels",
        lambda data: model.predict_proba(data).argmax(axis=1): "labels",
        lambda data: model.predict_proba(data).astype(np.float32)[
            :, 1 if len(classes) == 2 else ...
        ]: "probabilities",
        lambda data: model.decision_function(data) * 3: "scores",
    }.items():
        study, _ = studied(function, x, y)
        assert study.task.answers.form == form
        assert live_parts(study).rows["predicted"].to_list() == model.predict(x[TEST]).tolist()


def test_rows_without_an_answer_are_lost():
    x, y = sample(("no", "yes"))
    for function in (lambda d: np.where(d["a"] > 1, np.nan, 0.3), lambda d: np.where(d["a"] > 1, None, "no")):
        assert len(studied(function, x, y)[0].lost) == (x["a"][TEST] > 1).sum()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda data: np.full((len(data), 3), 0.5), "do not sum to 1 in 80 rows"),
        (lambda data: np.full((len(data), 2), 0.5), r"shape \(80, 2\) for 80 rows, and the target has 3"),
        (lambda data: ["other"] * len(data), "'other', which is none of the target's classes"),
        (
            type("Own", (), {"predict_proba": lambda _, data: np.full((len(data), 3), 1.5)})(),
            "between 0 and 1",
        ),
        (linear_model.Ridge(), "predicts one number, and the target has 3 classes"),
    ],
)
def test_answers_that_cannot_be_read(model, cause):
    with pytest.raises(HeldoutError, match=cause):
        studied(model, *sample(THREE))


@pytest.mark.parametrize("positive", ["1", "2"])
def test_a_regressor_of_two_classes_is_cut_halfway(positive):
    x, y = sample((1, 2))
    line = linear_model.LinearRegression().fit(x[TRAIN], y[TRAIN])
    for model in (line, linear_model.LinearRegression()):
        rows = rows_of(model, x, y, positive=positive)
        assert rows["predicted"].to_list() == np.where(line.predict(x[TEST]) > 1.5, 2, 1).tolist()
    study, _ = studied(
        tree.DecisionTreeRegressor(max_depth=2), x, y, positive=positive, stands=False, folds=2
    )
    assert study.task.answers.form == "probabilities"
    assert metrics.roc_auc_score(study.scored.actual, study.predicted) > 0.7


def test_a_classifier_is_refused_for_regression():
    with pytest.raises(HeldoutError, match="predicts classes, and the task is regression"):
        studied(Logistic(), *sample((0, 1)), task="regression")


def test_weights_of_classes_are_not_taken_for_rows():
    x, y = sample()
    for weights, rows in ((None, 120), ({"bad": 3}, None)):
        model = tree.DecisionTreeClassifier(class_weight=weights).fit(x[TRAIN], y[TRAIN])
        assert stated_rows(studied(FrozenEstimator(model), x, y)[0].model) == rows
