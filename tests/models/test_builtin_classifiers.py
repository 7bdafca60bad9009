"""The built-in classifiers."""

import numpy as np
import polars as pl
import pytest
from helpers import class_table
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from heldout._rows import by_class, squares
from heldout.jobs.given import Given
from heldout.jobs.live import live_parts
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_model
from heldout.models import BUILTIN_MODELS, builtin_model
from heldout.models.classes import Classes
from heldout.schema.reading import Reading
from heldout.schema.settings import Settings
from heldout.tables import read_table


def predicted(kind, inputs, codes, train, weights=None, *, quick=True):
    """For every row, with a column for each class."""
    count = codes.max() + 1
    classes = Classes(tuple(map(str, range(count))), tuple(range(count)), 1 if count == 2 else None)
    model = builtin_model(
        kind, read_table(inputs, Reading()), inputs.columns, seed=0, quick=quick, classes=classes
    )
    fitted = model.fit(np.arange(train), classes.encode(codes[:train]), weights)
    return by_class(fitted.predict(np.arange(len(codes))))


@pytest.mark.parametrize("count", [2, 3])
def test_linear_is_logistic_regression_on_standard_scores_and_indicators(count):
    frame, _ = class_table(200, range(count))
    inputs = frame.select(
        "a", b=pl.col("b") * 100, c=pl.when(pl.col("c") > 0).then(pl.lit("x")).otherwise(pl.lit("z"))
    )
    codes, weights = frame["y"].to_numpy(), np.tile([0.5, 1.5], 100)
    scaled = StandardScaler().fit_transform(inputs["a", "b"].to_numpy(), sample_weight=weights)
    design = np.column_stack([scaled, inputs["c"] == "x", inputs["c"] == "z"])
    theirs = LogisticRegression().fit(design, codes, weights).predict_proba(design)
    np.testing.assert_allclose(predicted("linear", inputs, codes, 200, weights), theirs, atol=1e-6)


@pytest.mark.parametrize("kind", BUILTIN_MODELS)
def test_weights_decide_between_rows_that_disagree(kind):
    inputs, codes = pl.DataFrame({"a": np.tile([0.0, 0, 1, 1], 50)}), np.tile([0, 1, 0, 1], 50)
    shares = predicted(kind, inputs, codes, 200, np.tile([9.0, 1, 1, 9], 50))
    np.testing.assert_allclose(shares[[0, 2], 1], [0.1, 0.9], atol=0.04)


@pytest.mark.parametrize("kind", BUILTIN_MODELS)
def test_separable_classes_with_one_of_a_single_row_and_one_of_none(kind):
    values = np.random.default_rng(0).choice([-1.0, 1.0], 2100)  # enough rows for boosting to stop early
    codes = np.where(values > 0, 3, 0)
    codes[0], codes[-1] = 2, 1
    shares = predicted(kind, pl.DataFrame({"a": values}), codes, 2050)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert not shares[:, 1].any()
    assert shares[np.arange(1, 2099), codes[1:-1]].min() > 0.95


def test_boosting_is_less_sure_of_a_small_table_than_scikit_learns():
    frame, truth = class_table(1300)
    inputs, codes = frame.drop("y"), (frame["y"] == "yes").cast(int).to_numpy()
    plain = (
        HistGradientBoostingClassifier()
        .fit(inputs[:300].to_numpy(), codes[:300])
        .predict_proba(inputs.to_numpy())
    )
    ours = predicted("boosting", inputs, codes, 300, quick=False)
    assert squares(ours - truth)[300:].mean() < 0.6 * squares(plain - truth)[300:].mean()


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_the_fitted_one_predicts_as_the_report_does(positive):
    frame, settings = class_table(100)[0], Settings(target="y", positive=positive, cutoff=0.3)
    study = split_study(*load(frame, Given(), settings), has_predictions=False)
    live = live_parts(with_model(study, "linear")[0])
    test = frame[live.rows["row"]]
    assert live.fitted.predict(test).tolist() == live.rows["predicted"].to_list()
    shares = live.fitted.predict_proba(test)[:, live.fitted.classes_.tolist().index(positive)]
    np.testing.assert_allclose(shares, live.rows["probability"])
    assert (shares >= 0.3).tolist() == (live.rows["predicted"] == positive).to_list()
