"""What a model returns keeps its labels, its order and its unit."""

from datetime import timedelta
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, skipping
from models.samples import ROWS, model_of, sample

from heldout.schema.exceptions import HeldoutError

pd = pytest.importorskip("pandas")
X, Y = sample()
A = X["a"].to_numpy()
SHUFFLED = np.random.default_rng(0).permutation(120)
INDEXES = {
    "plain": X.index,
    "shuffled": pd.Index(SHUFFLED),
    "named": pd.Index(SHUFFLED, name="id"),
    "dates": pd.date_range("2020", periods=120)[SHUFFLED],
    "levels": pd.MultiIndex.from_arrays([SHUFFLED // 10, SHUFFLED % 10]),
}
RETURNS = {
    "sorted": lambda data: data.sort_values("b")["a"],
    "frame": lambda data: data.sort_values("b")[["a"]],
    "by index": lambda data: data["a"].sort_index(),
    "by part": lambda data: pd.concat([part["a"] for _, part in data.groupby("shop")]),
    "by group": lambda data: data.groupby("shop")["a"].apply(lambda part: part + 0),
    "fresh labels": lambda data: pd.Series(data["a"].to_numpy()),
    "labelled by a column": lambda data: data.set_index("shop")["a"],
    "sorted by a key": lambda data: data.set_index("note")["a"].sort_index(),
}


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("how", RETURNS)
def test_each_row_gets_its_own_prediction(how, index):
    model = model_of(RETURNS[how], X.set_axis(INDEXES[index]))
    assert model.predict(ROWS).tolist() == A.tolist()
    repeated, donors = np.tile(ROWS[:30], 2), SHUFFLED[:60]
    assert model.predict(repeated, {"a": donors}).tolist() == A[donors].tolist()


def test_a_function_that_sorts_its_input_in_place():
    def predict(data):
        data.sort_values("b", inplace=True)
        return data["a"]

    assert model_of(predict, X).predict(ROWS).tolist() == A.tolist()


def test_rows_that_it_drops_have_no_prediction():
    predicted = model_of(lambda data: data["a"][data["a"] > 0], X).predict(ROWS)
    assert np.array_equal(predicted, np.where(A > 0, A, np.nan), equal_nan=True)


@pytest.mark.parametrize("index", ["plain", "shuffled"])
def test_a_function_that_looks_rows_up_by_their_labels(index):
    data = X.set_axis(INDEXES[index])
    assert (
        model_of(lambda given: data["a"].loc[given.index], data).predict(ROWS[50:]).tolist()
        == A[50:].tolist()
    )


def test_a_function_that_counts_on_numbered_rows():
    def predict(data):
        return data["a"] + pd.Series(np.zeros(len(data)))

    assert model_of(predict, X).predict(ROWS[50:]).tolist() == A[50:].tolist()


def test_labels_that_cannot_tell_the_order():
    with pytest.raises(HeldoutError, match="labels that repeat"):
        model_of(RETURNS["sorted"], X.set_axis(pd.Index(ROWS // 2, name="day"))).predict(ROWS)
    model = model_of(lambda data: data["a"].set_axis(data.index + 1000), X)
    assert model.predict(ROWS).tolist() == A.tolist()
    assert "in its own order" in model.output_notes.pop()


@skipping(*REFITS)
def test_an_audit_scores_them_by_label_and_says_so():
    report = audit(X.assign(y=A + 1), model=RETURNS["sorted"], repeats=1)
    rows = report.rows()
    assert (rows["actual"] - rows["predicted"]).to_numpy() == pytest.approx(1)
    assert "matched to the rows by its labels" in str(report.model.notes)


@pytest.mark.parametrize(
    "output",
    [
        np.array([90_000, "NaT"], "timedelta64[ms]"),
        pd.to_timedelta([1.5, None], unit="min"),
        pl.Series([timedelta(seconds=90), None]),
        [timedelta(seconds=90), pd.NaT],
        np.ma.masked_array([90, -999], [False, True]),
        [Decimal(90), None],
        pd.Series([90, pd.NA], dtype=object),
        pd.Series([90, None], dtype="category"),
    ],
)
def test_durations_are_seconds_and_gaps_are_gaps(output):
    assert np.array_equal(model_of(lambda _: output, X).predict(ROWS[:2]), [90, np.nan], equal_nan=True)


@skipping(*REFITS)
def test_an_array_of_durations_is_in_the_unit_of_the_target():
    waits = pd.to_timedelta(X["b"], unit="min")
    report = audit(X[["a"]].assign(y=waits), prediction=waits + pd.Timedelta("3s"))
    assert report.metrics["mae"].value == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (pd.date_range("2020", periods=2), "dates"),
        (np.array([1j, 2]), "complex"),
        ([None, "1"], "task is regression"),
        (pd.array([None, True], "boolean"), "task is regression"),
    ],
)
def test_what_is_no_amount_is_refused(output, message):
    with pytest.raises(HeldoutError, match=message):
        model_of(lambda _: output, X).predict(ROWS[:2])
