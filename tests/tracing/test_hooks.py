import copy
import inspect
import pickle
import sys
import traceback
import warnings
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
import wrapt
from joblib.externals.loky.backend.reduction import dumps as dumps_for_worker
from scipy import sparse
from sklearn import datasets, feature_selection, metrics, preprocessing, utils
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, SGDRegressor
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.validation import has_fit_parameter

import heldout
from heldout.schema.exceptions import CannotMeasureError
from heldout.tracing.hooks import forgetting
from heldout.tracing.hooks.hook import Hook
from heldout.tracing.hooks.snapshots import Snapshots
from heldout.tracing.log import CrossValidation, Fit, Read, Score, Split, Use
from heldout.tracing.steering import Steering, StopScript
from heldout.tracing.watching import watch

_random = np.random.default_rng(0)
X = _random.normal(size=(60, 4))
Y = X[:, 0] + _random.normal(size=60)
LABELS = (Y > 0).astype(int)


def told(log):
    assert not log.faults
    return [(type(event), event.name) for event in log.events]


def listed(folds):
    return [(train.tolist(), test.tolist()) for train, test in folds]


def test_only_the_scripts_own_calls_are_logged():
    with watch() as log:
        train, test, known, actual = train_test_split(X, Y, random_state=0)
        line = sys._getframe().f_lineno - 1
        search = GridSearchCV(make_pipeline(StandardScaler(), Ridge()), {"ridge__alpha": [1, 9]}, cv=2)
        value = r2_score(actual, search.fit(train, known).best_estimator_.predict(test))
    assert told(log) == [
        (Split, "train_test_split"),
        (Fit, "GridSearchCV"),
        (Use, "Pipeline"),
        (Score, "r2_score"),
    ]
    split, fit, use, score = log.events
    assert split.line == (__file__, line, None)
    np.testing.assert_array_equal(X[split.folds[0][1]], test)
    assert (fit.role, use.fit, score.predicted, score.value) == ("search", fit, use.output, value)


def test_everything_is_restored_and_kept_hooks_are_inert():
    def state():
        return [dict(vars(each)) for each in (pd, np, metrics, Ridge, BaseEstimator, KFold, pl.LazyFrame)]

    Ridge().fit(X, Y)
    before = state()
    with watch() as log:
        kept, method = r2_score, Ridge().fit
    assert type(kept) is Hook
    assert type(r2_score) is not Hook
    assert state() == before
    assert kept(Y, method(X, Y).predict(X)) > 0
    assert not log.events


def test_reads(tmp_path):
    path = tmp_path / "table.csv"
    pd.DataFrame(X).add_prefix("x").to_csv(path, index=False)
    np.savez(tmp_path / "arrays.npz", inputs=X)
    with watch() as log:
        pd.read_csv(path)
        pl.read_csv(path).filter(pl.col("x0") > 0).lazy().collect()
        pl.scan_csv(path).head(7).collect()
        np.loadtxt(path, delimiter=",", skiprows=1)
        with np.load(tmp_path / "arrays.npz") as archive:
            archive["inputs"]
        with pd.read_csv(path, chunksize=40) as chunks:
            list(chunks)
        datasets.load_iris(as_frame=True)
        datasets.make_regression(20, 2)
        cars = heldout.datasets.cars()
    assert not log.faults
    reads = log.of(Read)
    assert [read.table.rows for read in reads] == [60, 60, 7, 60, 60, 40, 20, 150, 20, len(cars)]
    assert [read.number for read in reads] == list(range(10))
    assert [read.path for read in reads[:5]] == [str(path)] * 4 + [str(tmp_path / "arrays.npz")]
    assert [read.target.rows for read in reads if read.target] == [150, 20]


def _draw(labels):
    np.random.seed(3)  # noqa: NPY002
    rows = np.arange(60)
    return [
        train_test_split(rows, stratify=labels)[1].tolist(),
        listed(StratifiedKFold(3, shuffle=True).split(X, labels)),
        cross_validate(DummyClassifier(), X, labels, cv=3, return_indices=True)["indices"]["test"][
            0
        ].tolist(),
        cross_val_score(DummyClassifier(), X, labels, cv=iter(KFold(2, shuffle=True).split(X))).shape,
        DummyClassifier(strategy="uniform").fit(X, labels).score(X, labels) >= 0,
        preprocessing.quantile_transform(X, n_quantiles=5, subsample=20).sum(),
        np.random.random(),  # noqa: NPY002
    ]


def test_random_numbers_are_untouched_and_folds_can_be_forced():
    plain = _draw(LABELS)
    with watch() as log:
        assert _draw(LABELS) == plain
    folds = {event.number: event.folds for event in log.events if isinstance(event, Split | CrossValidation)}
    assert (folds[0][0][1].tolist(), listed(folds[1]), folds[2][0][1].tolist()) == tuple(plain[:3])
    assert listed(folds[3]) == listed(folds[4])

    class Forcing(Steering):
        def folds(self, number):
            return folds[number]

    assert _draw(LABELS[::-1])[:3] != plain[:3]
    with watch(Forcing()) as log:
        assert _draw(LABELS[::-1])[:3] == plain[:3]
        assert not log.faults
    with watch(Forcing()):  # a class of one row cannot be stratified
        assert train_test_split(np.arange(60), stratify=np.arange(60) == 0)[1].tolist() == plain[0]


def test_a_split_is_drawn_again_on_other_rows():
    with watch() as log:
        train_test_split(X, stratify=LABELS, test_size=0.3, random_state=1)
        predicted = cross_val_predict(LogisticRegression(), X, LABELS, cv=2)
    split, validation = log.events
    fewer = X[:40], LABELS[:40]
    expected = train_test_split(np.arange(40), stratify=fewer[1], test_size=0.3, random_state=1)
    assert listed(split.again(*fewer)) == listed([expected])
    assert listed(validation.again(*fewer)) == listed(StratifiedKFold(2).split(*fewer))
    np.testing.assert_array_equal(validation.output.data, predicted)


def test_steering_changes_a_read_and_stops_the_script():
    class Halving(Steering):
        def read(self, number, result):
            return result[0][:75], result[1][:75]

        def after(self, event):
            if isinstance(event, Fit):
                raise StopScript

    with pytest.raises(StopScript), watch(Halving()) as log:
        Ridge().fit(*datasets.load_iris(return_X_y=True))
    assert log.events[0].table is log.events[1].inputs
    assert log.events[0].table.rows == 75


@pytest.mark.parametrize("scoring", [None, "roc_auc", "neg_log_loss", "f1_macro", "neg_brier_score"])
def test_a_score_can_be_worked_out_from_its_event(scoring):
    model = GridSearchCV(make_pipeline(StandardScaler(), LogisticRegression()), {}, cv=2, scoring=scoring)
    model.fit(X, LABELS)
    with watch() as log:
        values = [model.score(X, LABELS), metrics.get_scorer(scoring or "accuracy")(model, X, LABELS)]
    assert [kind for kind, _ in told(log)] == [Use, Score] * 2
    for score, value in zip(log.of(Score), values, strict=True):
        assert score.function(score.actual.data, score.predicted.data) == score.value == abs(value)


def test_reports_and_curves_count_as_one_number():
    guessed = (X[:, 0] > 0).astype(int)
    with watch() as log:
        metrics.confusion_matrix(LABELS, guessed)
        metrics.roc_curve(LABELS, X[:, 0])
        metrics.f1_score(LABELS, guessed, average=None)
        metrics.fbeta_score(y_pred=guessed, y_true=LABELS, beta=2)
    expected = [np.mean(guessed == LABELS), metrics.roc_auc_score(LABELS, X[:, 0])]
    assert [score.value for score in log.events][:-1] == expected
    assert log.events[-1].function.keywords == {"beta": 2}


def test_roles():
    smote = pytest.importorskip("imblearn.over_sampling").SMOTE
    chain = pytest.importorskip("imblearn.pipeline").make_pipeline
    with watch() as log:
        PCA(2).fit_transform(X)
        LinearDiscriminantAnalysis().fit(X, LABELS).transform(X)
        feature_selection.f_classif(X, LABELS)
        preprocessing.scale(Y)
        resampled = smote().fit_resample(X, LABELS)
        utils.resample(X, Y)
        chain(smote(), Ridge()).fit(X, LABELS)
        feature_selection.RFE(Ridge()).fit(X, Y).predict(X)
    assert not log.faults
    fits = log.of(Fit)
    assert [fit.role for fit in fits] == ["step"] * 4 + ["sampler"] * 2 + ["model"] * 2
    np.testing.assert_array_equal(fits[2].estimator.scores_, f_classif(X, LABELS)[0])
    np.testing.assert_array_equal(fits[4].output_target.data, resampled[1])


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (make_pipeline(StandardScaler(), Ridge()), "fit"),
        (SGDRegressor(warm_start=True, random_state=0), "fit"),
        (SGDRegressor(random_state=0), "partial_fit"),
    ],
)
def test_a_later_fit_does_not_change_an_earlier_event(model, method):
    with watch() as log:
        predicted = [
            getattr(model, method)(X[rows], Y[rows]).predict(X) for rows in (slice(30), slice(30, 60))
        ]
    for fit, use, expected in zip(log.of(Fit), log.of(Use), predicted, strict=True):
        assert use.estimator is fit.estimator
        np.testing.assert_array_equal(fit.estimator.predict(X), expected)
    np.testing.assert_array_equal(log.events[0].again(X[:30], Y[:30]).predict(X), predicted[0])


def test_a_refit_keeps_weights_or_refuses():
    weights = 1.0 + 4 * LABELS
    with watch() as log:
        Ridge().fit(X, LABELS, weights).set_params(alpha=50)
        Ridge().fit(X, LABELS, sample_weight=np.abs(Y))
    expected = Ridge().fit(X[:40], LABELS[:40], weights[:40]).coef_
    np.testing.assert_array_equal(log.events[0].again(X[:40], LABELS[:40]).coef_, expected)
    with pytest.raises(CannotMeasureError, match="sample_weight"):
        log.events[1].again(X[:40], LABELS[:40])


def test_estimators_look_and_save_as_they_do_untraced():
    signature = inspect.signature(Ridge().fit)
    with watch() as log:

        class Halve(TransformerMixin, BaseEstimator):
            def fit(self, inputs, y=None):
                self.is_fitted_ = True
                return self

            def transform(self, inputs):
                return inputs / 2

            def get_feature_names_out(self, names=None):
                return list("abcd")

        halved = Halve().set_output(transform="pandas").fit(X).transform(X)
        model = make_pipeline(SelectKBest(f_classif, k=2), SelectKBest(k=1), SVC()).fit(X, LABELS)
        saved = [pickle.dumps((model, model.predict, metrics.make_scorer(r2_score), pd.read_csv))]
        saved.append(bytes(dumps_for_worker((Halve(), r2_score, copy.deepcopy(model), clone(model)))))
        assert not hasattr(model, "predict_proba")
        assert inspect.signature(Ridge().fit) == signature
        assert has_fit_parameter(Ridge(), "sample_weight")
        with sklearn.config_context(enable_metadata_routing=True):
            routed = Ridge().set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
            cross_val_score(routed, X, Y, cv=2, params={"sample_weight": np.abs(Y)})
    assert [name for _, name in told(log)] == ["Halve", "Halve", "Pipeline", "cross_val_score"]
    assert log.events[1].output.data.equals(halved)
    assert not any(type(each) is Hook for each in vars(Halve).values())
    assert all(b"heldout.tracing" not in each and b"wrapt" not in each for each in saved)
    assert pickle.loads(saved[0])[0][0].score_func is f_classif


def test_a_class_that_came_back_from_a_worker_is_still_followed():
    class Own(BaseEstimator):
        def fit(self, inputs):
            vars(self)["copy"] = pickle.loads(dumps_for_worker(self))
            return self

        def predict(self, inputs):
            return inputs[:, 0]

    with watch() as log:
        Own().fit(X).predict(X)
    assert told(log) == [(Fit, "Own"), (Use, "Own")]


def test_a_method_that_another_has_wrapped_is_followed(monkeypatch):
    heard = []

    def listen(wrapped, instance, args, kwargs):
        heard.append((type(instance), len(args)))
        return wrapped(*args, **kwargs)

    monkeypatch.setattr(Ridge, "fit", wrapt.FunctionWrapper(Ridge.fit, listen))
    with watch() as log:
        Ridge().fit(X, Y)
    assert told(log) == [(Fit, "Ridge")]
    assert heard == [(Ridge, 2)]


def test_threads_of_the_script_are_followed_but_not_those_of_a_library():
    def scoring(model, inputs, target):
        return r2_score(target, model.predict(inputs))

    with watch() as log:
        with joblib.parallel_config("threading"):
            cross_val_score(Ridge(), X, Y, cv=2, n_jobs=2, scoring=scoring)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda alpha: Ridge(alpha).fit(X, Y), [1, 2]))
    assert told(log) == [(CrossValidation, "cross_val_score"), (Fit, "Ridge"), (Fit, "Ridge")]


def _complaints():
    class Warner(BaseEstimator):
        def fit(self, inputs):
            warnings.warn("Look here.", stacklevel=2)

    with warnings.catch_warnings(record=True, action="always") as caught:
        Warner().fit(X)
    with pytest.raises(ValueError, match="inconsistent") as unequal:
        train_test_split(X, Y[1:])
    with pytest.raises(ValueError, match="NaN") as gap:
        make_pipeline(LinearRegression()).fit(X * np.nan, Y)
    frames = [
        [(frame.filename, frame.lineno) for frame in traceback.extract_tb(e.tb)] for e in (unequal, gap)
    ]
    return [(each.filename, each.lineno) for each in caught], str(unequal.value), frames


def test_warnings_and_tracebacks_are_the_same():
    with watch() as log:
        traced = _complaints()
    assert traced == _complaints()
    assert told(log) == [(Fit, "Warner")]


def test_what_cannot_be_followed_is_a_fault_and_no_error():
    from sklearn.feature_extraction.text import CountVectorizer

    with watch() as log:
        counts = CountVectorizer().fit_transform(text for text in ("one two", "two"))
    assert counts.sum() == 3
    assert not log.events
    assert log.faults[0].endswith("fit_transform could not be followed (its data is a generator).")


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_snapshots_are_shared_only_by_equal_content(form):
    values = np.arange(3000.0).reshape(-1, 3)
    values[5, 0] = np.nan
    other = values.copy()
    other[1, 1] = -1
    snapshots = Snapshots()
    first = snapshots.take(form(values))
    assert snapshots.take(form(other)) is not first
    assert snapshots.take(form(values.copy())) is first


def test_a_change_in_place_does_not_reach_a_snapshot():
    inputs = X.copy()
    with watch() as log:
        StandardScaler(copy=False).fit_transform(inputs)
    assert not np.array_equal(inputs, X)
    np.testing.assert_array_equal(log.events[0].inputs.data, X)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame])
def test_predictions_row_by_row_are_one_use(form, monkeypatch):
    monkeypatch.setattr("heldout.tracing.hooks.streaks._BATCH", 7)
    table = form(X[:20])
    model = Ridge().fit(table, Y[:20])
    with watch() as log:
        r2_score(Y[:20], [model.predict(table[row : row + 1])[0] for row in range(20)])
    use, score = log.events
    np.testing.assert_array_equal(use.inputs.data, X[:20])
    assert use.output is score.predicted


class Constant(BaseEstimator):
    def __init__(self, value=0):
        self.value = value

    def fit(self, inputs, target):
        return self

    def predict(self, inputs):
        return np.full(len(inputs), self.value)


def test_a_long_search_keeps_its_best_candidates_and_its_ends():
    values = np.random.default_rng(1).permutation(260) / 10 + 5
    with watch() as log:
        for value in values:
            mean_absolute_error(Y, Constant(value).fit(X, Y).predict(X) + 0.55)
    scored = {fit.estimator.value for fit in log.of(Fit)}
    assert scored >= {*np.sort(values)[:40], values[0], values[-1], values.max()}
    assert len(scored) < 60
    assert {use.fit for use in log.of(Use)} == set(log.of(Fit))
    assert {score.turn - 1 for score in log.of(Score)} <= {use.turn for use in log.of(Use)}
    assert [len(each) for each in log.scores.values()] == [260]


@pytest.mark.parametrize(("room", "is_whole"), [(2**20, True), (20_000, False)])
def test_folds_are_kept_whole_if_they_are_small(room, is_whole, monkeypatch):
    monkeypatch.setattr(forgetting, "_ROOM", room)
    with watch() as log:
        for train, test in KFold(30).split(X):
            Constant().fit(X[train], Y[train]).predict(X[test])
    assert (len(log.of(Use)) == 30) == is_whole


def test_a_block_within_a_watched_script_has_its_own_log():
    with watch() as whole:
        model = Ridge().fit(X, Y)
        with watch() as part:
            model.predict(X)
        model.predict(X[:5])
    assert part.events == whole.events[1:2]
    assert len(whole.events) == 3
