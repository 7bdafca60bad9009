"""Predictions of classes that come as columns or arrays."""

import numpy as np
import polars as pl
import pytest
from helpers import class_table

from heldout.api.own_parts import parts_of
from heldout.jobs.live import live_parts
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_column
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings

TWO, PAIRS = class_table(100)
THREE, SHARES = class_table(100, ("low", "mid", "top"))
P, CALLED = PAIRS[:, 1], np.where(PAIRS[:, 1] >= 0.5, "yes", "no")
WIDE = THREE.with_columns(l=SHARES[:, 0], m=SHARES[:, 1], t=SHARES[:, 2])
EACH = {"top": "t", "low": "l", "mid": "m"}


def studied(data, **chosen):
    settings, given, _ = parts_of(Settings, {"target": "y", **chosen}, chosen, ["model"])
    study = split_study(*load(data, given, settings), has_predictions=True, given=given)
    study, info = with_column(study, study.settings.prediction_columns[0])
    return study, " ".join(info.notes)


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    ("values", "form", "note"),
    [
        (CALLED, "labels", "read as labels."),
        ([f" {label.upper()}" for label in CALLED], "labels", "read as labels."),
        (P >= 0.5, "labels", "0 for no and 1 for yes"),
        ((P >= 0.5) * 1, "labels", "0 for no and 1 for yes"),
        (P.astype(np.float32), "probabilities", "probabilities of yes"),
        (np.log(P / (1 - P)), "scores", "A score of 0 or more is called yes"),
        (1.3 * P - 0.15, "scores", "A score of 0.5"),
    ],
)
def test_one_column_is_read_by_what_it_holds(values, form, note, as_array):
    data, prediction = (TWO, values) if as_array else (TWO.with_columns(p=pl.Series(values)), "p")
    study, notes = studied(data, prediction=prediction)
    assert study.task.answers.form == form
    assert live_parts(study).rows["predicted"].to_list() == CALLED.tolist()
    assert note in notes


def test_scores_with_no_natural_cutoff_call_as_many_rows_as_are_positive():
    points = 300 + 550 * P
    rows = live_parts(studied(TWO, prediction=points)[0]).rows
    assert (rows["predicted"] == "yes").sum() == pytest.approx((TWO["y"] == "yes").sum(), abs=1)
    np.testing.assert_allclose(rows["score"], points)
    rows = live_parts(studied(TWO, prediction=points, cutoff=points[0])[0]).rows
    assert (rows["predicted"] == "yes").to_list() == (points >= points[0]).tolist()


def test_probabilities_find_their_classes():
    data = TWO.with_columns(p=P, q=1 - P)
    for given in ({"probability": {"NO": "q"}}, {"probability": {"yes": "p", "no": "q"}}):
        np.testing.assert_allclose(studied(data, **given)[0].predicted, P)
    np.testing.assert_array_equal(studied(TWO, prediction=PAIRS, positive="no")[0].predicted, PAIRS[:, 0])
    np.testing.assert_array_equal(studied(TWO, prediction=P[:, None])[0].predicted, P)
    np.testing.assert_array_equal(studied(WIDE, probability=EACH)[0].predicted, SHARES)
    for given in (SHARES, SHARES.tolist(), pl.DataFrame(SHARES), WIDE.select(top="t", p_low="l", Mid="m")):
        np.testing.assert_array_equal(studied(THREE, prediction=given)[0].predicted, SHARES)
    np.testing.assert_array_equal(studied(THREE, prediction=SHARES.round(2))[0].predicted, SHARES.round(2))


def test_a_column_for_each_class_follows_its_rows():
    data = THREE.with_columns(pl.when(pl.col("a") < 1).then("y"))
    shares = np.where((data["b"] > 1).to_numpy()[:, None], np.nan, SHARES)
    study, _ = studied(data, prediction=shares)
    kept = ((data["a"] < 1) & (data["b"] <= 1)).to_numpy()
    np.testing.assert_array_equal(study.predicted, SHARES[kept])
    assert study.inputs == ("a", "b", "c")


def test_the_other_classs_probabilities_are_suspected():
    assert "worse than chance" in studied(TWO, prediction=1 - P)[1]
    assert "another order" in studied(THREE, prediction=SHARES[:, ::-1])[1]
    assert "another order" not in studied(THREE, prediction=SHARES)[1]
    assert "worse than chance" not in studied(TWO, prediction=np.random.default_rng(0).random(100))[1]


def test_a_partition_is_read_as_the_sample_was():
    study, _ = studied(TWO.with_columns(p=np.where(P > 0.5, 0.5, 3)), prediction="p")
    rows = np.flatnonzero(P > 0.5)
    part = study.task.predictions(study.table.take(rows), "p", np.arange(len(rows)), study.settings)
    np.testing.assert_array_equal(part, study.predicted[rows])


def test_a_baseline_is_scored_as_the_model_is():
    data = TWO.with_columns(p=P, called=CALLED, odds=np.log(P / (1 - P)))

    def practice(prediction, baseline):
        study, _ = studied(data, prediction=prediction, baseline=baseline)
        return study.task.practice(study.table, baseline, study.settings)

    np.testing.assert_array_equal(practice("p", "called"), P >= 0.5)
    np.testing.assert_array_equal(practice("called", "p"), P >= 0.5)
    np.testing.assert_array_equal(practice("called", "odds"), P >= 0.5)
    np.testing.assert_allclose(practice("odds", "p"), P)
    with pytest.raises(HeldoutError, match="cannot be set against probabilities"):
        practice("p", "odds")


@pytest.mark.parametrize(
    ("data", "given", "cause"),
    [
        (WIDE, {"probability": {"low": "l", "mid": "m"}}, "No probability is given for 'top'"),
        (WIDE, {"probability": {"lows": "l"}}, "Did you mean 'low'"),
        (
            WIDE.with_columns(t=pl.col("t") + 0.1).filter(pl.col("t") < 1),
            {"probability": EACH},
            "do not sum to 1",
        ),
        (WIDE.with_columns(pl.col("l", "m", "t") * 100), {"probability": EACH}, "percentages"),
        (TWO.with_columns(p=P - 0.5), {"probability": {"yes": "p"}}, "lies between 0 and 1"),
        (WIDE, {"prediction": "l"}, "one for each with `probability`"),
        (THREE, {"prediction": SHARES[:, :2]}, "have 2 columns, and the target has 3 classes"),
        (THREE, {"prediction": WIDE["l", "m", "t"]}, "under its name"),
        (TWO, {"prediction": ["maybe", *CALLED[1:]]}, "'maybe' at row .*none of the target's classes"),
        (TWO, {"prediction": P, "prediction_scale": "log"}, "is for amounts"),
        (TWO, {"prediction": P, "cutoff": 50}, "between 0 and 1"),
        (TWO, {"prediction": PAIRS, "target": "a"}, "2 columns, and the task is regression"),
    ],
)
def test_predictions_that_cannot_be_read(data, given, cause):
    with pytest.raises(HeldoutError, match=cause):
        studied(data, **given)
