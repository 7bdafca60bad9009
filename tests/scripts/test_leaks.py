"""Each leak is set against its twin: the same script, correctly written and scored by scikit-learn."""

import linecache

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

import heldout
from heldout.scripts.leaks import refits
from heldout.scripts.leaks.columns import Patch, dense, patched, prints

DRAWS = np.random.default_rng(0)
NOISE, COINS = DRAWS.normal(size=(120, 150)), DRAWS.integers(2, size=120)
X = DRAWS.normal(size=(200, 4))
Y = X @ [2, 1, 0, 0] + DRAWS.normal(size=200)
RARE = (Y > 2).astype(int)


@pytest.fixture(autouse=True)
def _few_resamples(monkeypatch):
    monkeypatch.setattr("heldout.scripts.damage._DRAWS", 30)


def traced(script, *arguments):
    with heldout.trace(audit=False) as run:
        script(*arguments)
    assert not run.report.broken
    return run.report


def told(report):
    return {finding.rule: finding.status for finding in report.findings if finding.is_shown}


def assert_named(report, rule):
    (alarm,) = (finding for finding in report.findings if finding.is_alarm)
    assert alarm.rule == rule
    assert linecache.getline(__file__, alarm.line).rstrip().endswith("# leak")


def split(*tables, seed=0):
    return train_test_split(*tables, test_size=0.4, random_state=seed)


def selector_between_scalers(leaks):
    train, test, y_train, y_test = split(NOISE, COINS)
    first = make_pipeline(StandardScaler()).fit(NOISE if leaks else train)
    train, test = first.transform(train), first.transform(test)
    rows = (first.transform(NOISE), COINS) if leaks else (train, y_train)
    selector = SelectKBest(k=12).fit(*rows)  # leak
    train, test = selector.transform(train), selector.transform(test)
    last = StandardScaler().fit(train)
    return RidgeClassifier().fit(last.transform(train), y_train).score(last.transform(test), y_test)


def columns_by_scores(leaks):
    scores, _ = f_classif(*((NOISE, COINS) if leaks else (NOISE[:70], COINS[:70])))  # leak
    best = NOISE[:, np.argsort(-scores)[:12]]
    return RidgeClassifier().fit(best[:70], COINS[:70]).score(best[70:], COINS[70:])


def selector_before_folds(leaks):
    if not leaks:
        return cross_val_score(make_pipeline(SelectKBest(k=12), RidgeClassifier()), NOISE, COINS, cv=2).mean()
    best = SelectKBest(k=12).fit_transform(NOISE, COINS)  # leak
    return cross_val_score(RidgeClassifier(), best, COINS, cv=2).mean()


def predictions_as_input(leaks):
    rows = (X, Y) if leaks else (X[:120], Y[:120])
    first = DecisionTreeRegressor(max_depth=7, random_state=0).fit(*rows)  # leak
    wider = np.column_stack([X, first.predict(X)])
    return LinearRegression().fit(wider[:120], Y[:120]).score(wider[120:], Y[120:])


def components_of_the_test(leaks):
    train, test, y_train, y_test = split(X, Y)
    pca = PCA()
    model = LinearRegression().fit(pca.fit_transform(train), y_train)
    return model.score(pca.fit_transform(test) if leaks else pca.transform(test), y_test)  # leak


class Recall(TransformerMixin, BaseEstimator):
    def fit(self, x, y):
        self.tree_ = DecisionTreeRegressor(random_state=0).fit(x, y)
        return self

    def transform(self, x):
        return self.tree_.predict(x)[:, None]


def step_of_ones_own(leaks):
    step = Recall().fit(*((X, Y) if leaks else (X[:120], Y[:120])))  # leak
    return LinearRegression().fit(step.transform(X[:120]), Y[:120]).score(step.transform(X[120:]), Y[120:])


def overlapping_slices(leaks):
    end = 160 if leaks else 120
    model = DecisionTreeRegressor(random_state=0).fit(X[:end], Y[:end])  # leak
    return model.score(X[120:], Y[120:])


def synthetic_rows(leaks):
    sampler = pytest.importorskip("imblearn.over_sampling").SMOTE(random_state=0)
    x, y = sampler.fit_resample(X, RARE) if leaks else (X, RARE)  # leak
    train, test, y_train, y_test = split(x, y)
    if not leaks:
        train, y_train = sampler.fit_resample(train, y_train)
    return KNeighborsClassifier(1).fit(train, y_train).score(test, y_test)


def repeated_rows(leaks):
    x, y = (np.repeat(X, 3, axis=0), np.repeat(Y, 3)) if leaks else (X, Y)
    train, test, y_train, y_test = train_test_split(x, y, random_state=0)  # leak
    if not leaks:
        train, y_train = np.repeat(train, 3, axis=0), np.repeat(y_train, 3)
    return DecisionTreeRegressor(max_depth=9, random_state=0).fit(train, y_train).score(test, y_test)


@pytest.mark.parametrize(
    ("script", "rule"),
    [
        (selector_between_scalers, "fitted-before-split"),
        (columns_by_scores, "fitted-before-split"),
        (selector_before_folds, "fitted-before-split"),
        (predictions_as_input, "fitted-before-split"),
        (components_of_the_test, "fitted-before-split"),
        (step_of_ones_own, "fitted-before-split"),
        (overlapping_slices, "trained-on-test"),
        (synthetic_rows, "resampled-before-split"),
        (repeated_rows, "resampled-before-split"),
    ],
)
def test_a_leak_is_named_with_its_twins_score_and_the_twin_passes(script, rule):
    twin = script(False)
    report = traced(script, True)
    assert_named(report, rule)
    assert report.score.honest == pytest.approx(twin, abs=0.03 if script is repeated_rows else 1e-9)
    assert not told(traced(script, False))


def test_a_score_on_the_training_rows_is_set_against_folds():
    def script():
        model = DecisionTreeRegressor(random_state=0).fit(X, Y)  # leak
        model.score(X, Y)

    report = traced(script)
    assert_named(report, "trained-on-test")
    folds = cross_val_score(
        DecisionTreeRegressor(random_state=0), X, Y, cv=KFold(5, shuffle=True, random_state=1)
    )
    assert report.score.honest == pytest.approx(folds.mean(), abs=0.1)


def test_steps_that_feed_nothing_or_learn_nothing_and_a_final_refit_pass():
    def script():
        PCA(2).fit_transform(StandardScaler().fit_transform(X))
        SelectKBest(k=2).fit_transform(X, RARE)
        wide = PolynomialFeatures().fit_transform(X)
        train, test, y_train, y_test = split(wide, Y)
        model = LinearRegression().fit(train, y_train)
        model.score(test, y_test)
        model.fit(wide, Y)

    assert not told(traced(script))


def test_a_scaler_is_a_note_whatever_a_model_with_no_seed_does(monkeypatch):
    def script():
        train, test, y_train, y_test = train_test_split(StandardScaler().fit_transform(X), Y, test_size=15)
        ExtraTreeRegressor().fit(train, y_train).score(test, y_test)

    monkeypatch.setattr(refits, "MOST_ROWS", 100)
    report = traced(script)
    assert told(report) == {"fitted-before-split": "note"}
    assert report.early_steps.damage.honest == pytest.approx(report.score.reported)
    assert report.early_steps.sampled_rows == 100


def test_a_step_that_saw_answers_is_a_warning_where_it_cannot_be_redone():
    def script():
        best = np.tanh(SelectKBest(k=12).fit_transform(NOISE, COINS))  # leak
        RidgeClassifier().fit(best[:70], COINS[:70]).score(best[70:], COINS[70:])

    report = traced(script)
    assert_named(report, "fitted-before-split")
    assert report.score.honest is None


@pytest.fixture
def file(tmp_path):
    np.save(tmp_path / "rows.npy", np.column_stack([X, RARE]))
    return tmp_path / "rows.npy"


def score_rows(rows):
    train, test = train_test_split(rows, test_size=0.4, random_state=0)  # leak
    return KNeighborsClassifier(1).fit(train[:, :4], train[:, 4]).score(test[:, :4], test[:, 4])


@pytest.mark.parametrize("keeps_originals", [True, False])
def test_jittered_copies_are_found(file, keeps_originals):
    def script():
        rows = np.load(file)
        near = np.tile(rows, (3, 1)) + np.random.default_rng(0).normal(size=(600, 5)) * [
            0.01,
            0.01,
            0.01,
            0.01,
            0,
        ]
        score_rows(np.vstack([rows, near]) if keeps_originals else near)

    report = traced(script)
    assert_named(report, "resampled-before-split")
    assert report.resampling.rows_before == pytest.approx(200, abs=2)
    assert report.score.honest == pytest.approx(score_rows(np.load(file)), abs=0.03)


def test_copies_that_the_file_has_are_left_to_the_audit(file):
    np.save(file, np.repeat(np.load(file), 2, axis=0))
    assert not told(traced(lambda: score_rows(np.load(file))))


def test_a_class_that_is_cut_down_before_the_split_is_told(file):
    def script():
        rows = np.load(file)
        score_rows(np.vstack([rows[RARE == 1], rows[RARE == 0][: RARE.sum()]]))

    report = traced(script)
    assert (report.resampling.kind, report.resampling.rows_after) == ("fewer", 2 * RARE.sum())
    assert "resampled-before-split" in told(report)


@pytest.mark.parametrize("kind", ["numpy", "sparse", "pandas", "polars"])
def test_columns_are_known_and_replaced_in_any_container(kind):
    values = np.arange(12.0).reshape(3, 4)
    makers = {"numpy": np.asarray, "sparse": sparse.csr_matrix}
    table = (makers.get(kind) or pytest.importorskip(kind).DataFrame)(values)
    assert prints(table) == prints(values.astype(np.float32))
    assert len(set(prints(table))) == 4
    new = patched(table, [Patch([0], -values[:, :2]), Patch([2, 3], -values[:, 3])])
    assert type(new) is type(table)
    assert np.array_equal(dense(new), values[:, [0, 1, 1, 3]] * [-1, -1, 1, -1])


def test_a_model_may_learn_codes_and_be_scored_on_words():
    def script():
        train, test, y_train, y_test = split(X, np.where(RARE, "yes", "no").astype(object))
        codes = LabelEncoder()
        model = RidgeClassifier().fit(train, codes.fit_transform(y_train))
        accuracy_score(y_test, codes.inverse_transform(model.predict(test)))

    assert told(traced(script)) == {}


@pytest.mark.parametrize(
    ("copying", "sentence"),
    [
        ("rows = np.vstack([rows, rows])", "train.py:5 seems to be where 200 rows become 400"),
        ("rows, title = np.r_[rows, rows], ', '.join('ab')", "train.py:6 splits 400 rows"),
    ],
)
def test_copies_made_by_hand_are_placed_where_they_are_made(tmp_path, file, cli, copying, sentence):
    lines = [
        "import numpy as np",
        "from sklearn.model_selection import train_test_split",
        "from sklearn.neighbors import KNeighborsRegressor",
        f"rows = np.load({str(file)!r})",
        copying,
        "train, test = train_test_split(rows, random_state=0)",
        "KNeighborsRegressor(1).fit(train[:, :4], train[:, 4]).score(test[:, :4], test[:, 4])",
    ]
    (tmp_path / "train.py").write_text("\n".join(lines), encoding="utf-8")
    said = cli("trace", str(tmp_path / "train.py"), "--no-audit").out
    assert sentence in " ".join(said.split())
