import numpy as np
import polars as pl
import pytest
from helpers import finding, linear_table, status
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

import heldout

TABLE = linear_table(1000)
A, B, C, Y = TABLE.to_numpy().T
GOOD = 3 * A - 2 * B
CHANCE = np.random.default_rng(1).random(1000)


def compare(table=TABLE, **settings):
    report = heldout.compare(table, **{"target": "y", **settings})
    assert not report.broken
    return report


@pytest.mark.parametrize(
    "challenger",
    [np.where(CHANCE < 0.06, np.inf, GOOD), np.where(np.abs(Y - GOOD) > 1.7, np.nan, GOOD)],
    ids=["infinite", "none for its worst rows"],
)
def test_a_gain_must_survive_the_lost_rows(challenger):
    report = compare(champion=GOOD + 0.4 * C, challenger=challenger, fail_on="never")
    assert (report.difference.high < 0, report.decision) == (True, "keep")


def test_a_clear_gain_survives_a_few():
    challenger, champion = (
        np.where(CHANCE < 0.005, np.nan, GOOD),
        np.where(CHANCE > 0.95, np.nan, GOOD + 2 * C),
    )
    assert compare(champion=champion, challenger=challenger).decision == "promote"


def test_gaps_in_the_champion_leave_the_challengers_own_score_alone():
    challenger = np.where(CHANCE < 0.9, GOOD + 50, GOOD)
    report = compare(champion=np.where(CHANCE < 0.9, np.nan, GOOD + 2 * C), challenger=challenger)
    assert report.metrics["rmse"].value == pytest.approx(root_mean_squared_error(Y, challenger))
    assert (report.decision, report.paired_rows) == ("keep", (CHANCE >= 0.9).sum())


def people(bend):
    """60 people with a level of their own. A booster can recall it, and also learn the `bend`."""
    random, person = np.random.default_rng(0), np.arange(1000) % 60
    age, level = random.normal(size=(2, 60))
    y = GOOD + bend * np.abs(A) + 4 * level[person] + 0.3 * C
    return pl.DataFrame({"person_id": person, "age": age[person], "a": A, "b": B, "y": y})


def test_a_gain_that_comes_from_a_leak_is_not_promoted_unless_the_leak_is_accepted(tmp_path):
    report = compare(people(0), champion="linear", challenger="boosting")
    assert (report.difference.high < 0, report.decision, status(report, "unproven-gain")) == (
        True,
        "keep",
        "fail",
    )
    report.save(path := tmp_path / "r.json")
    assert heldout.load(path, accept={"twins-across-split": "The same people return."}).decision == "promote"


def test_a_gain_that_holds_without_the_leak_is_promoted():
    report = compare(people(20), champion="linear", challenger="boosting")
    assert (status(report, "inflated-score"), report.decision) == ("warn", "promote")


def test_predictions_cannot_be_refitted_so_a_leak_keeps_the_champion():
    table = people(0)
    sides = {"champion": GOOD, "challenger": table["y"].to_numpy() + 2 * C, "split": "random"}
    assert "cannot both be refitted" in finding(compare(table, **sides), "unproven-gain").summary


def test_parkinsons_is_decided_by_patient(public_data):
    report = compare(
        public_data / "parkinsons_updrs.data",
        target="total_UPDRS",
        drop="motor_UPDRS",
        champion="linear",
        challenger="boosting",
    )
    (honest,) = (trial.standing for trial in report.retrials)
    assert (report.decision, honest.challenger.value > honest.champion.value > 10) == ("keep", True)


def test_the_first_lines_say_that_both_were_refitted():
    inputs = np.column_stack([A, B, C])
    sides = {"champion": Ridge().fit(inputs, Y + 1), "challenger": Ridge().fit(inputs + 0.01, Y)}
    assert "Both were refitted on the training rows; refit=False" in compare(**sides).summary
    report = compare(**sides, refit=False)
    assert (report.decision, "refitted" in report.summary) == ("promote", False)


def test_a_worse_slice_is_told_in_the_chosen_metric():
    north = CHANCE < 0.2
    champion, challenger = GOOD + 1.5 * C * ~north, GOOD + 2 * C * north
    table = TABLE.drop("c").with_columns(region=np.where(north, "N", "S"))
    report = compare(table, champion=champion, challenger=challenger, metric="mae", slice="region")
    worse_by = mean_absolute_error(Y[north], challenger[north]) - mean_absolute_error(
        Y[north], champion[north]
    )
    assert report.worse_slices[0].scores.difference.value == pytest.approx(worse_by)
    assert report.slice_scores[0].difference.value == pytest.approx(worse_by)
    assert f"by {worse_by:.3}: MAE" in finding(report, "worse-slice").summary
