import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, finding, linear_table, skipping, status
from sklearn.metrics import root_mean_squared_error

ROW = np.arange(1000)
TABLE = linear_table(1000).with_columns(
    y=pl.col("y") + 50, region=np.where(ROW % 200 == 0, "N", np.where(ROW % 2, "S", "W"))
)
Y = TABLE["y"].to_numpy()
GOOD = (3 * TABLE["a"] - 2 * TABLE["b"] + 50).to_numpy()
SCATTERED = np.random.default_rng(0).permutation(1000)


def without(rows, value=np.nan, **settings):
    return audit(TABLE.with_columns(p=np.where(rows, value, GOOD)), prediction="p", **settings)


@pytest.mark.parametrize(
    ("lost", "expected"), [(0, "pass"), (9, "note"), (10, "warn"), (99, "warn"), (100, "fail"), (946, "fail")]
)
def test_the_share_of_lost_rows_decides(lost, expected):
    report = without(lost > SCATTERED)
    assert (status(report, "lost-rows"), report.passed) == (expected, expected != "fail")
    assert (report.ledger.lost, report.ledger.scored) == (lost, 1000 - lost)


@skipping(*REFITS)
def test_the_loss_is_in_every_output(tmp_path):
    report = without(SCATTERED < 946)
    for form in ("json", "html", "md", "xml", "txt"):
        report.save(path := tmp_path / f"r.{form}")
        assert "946 of the 1,000 test rows" in path.read_text(encoding="utf-8")


@skipping(*REFITS)
def test_one_infinite_prediction_fails_from_any_source(tmp_path):
    table = TABLE.with_columns(p=np.where(ROW == 900, np.inf, GOOD))
    table.write_csv(tmp_path / "t.csv")

    def model(rows):
        return np.where(np.asarray(rows["a"]) == TABLE["a"][900], -np.inf, 50 + 3 * np.asarray(rows["a"]))

    for report in (
        audit(tmp_path / "t.csv", prediction="p"),
        audit(table[:800].drop("p"), test=table[800:], prediction="p"),
        audit(TABLE, prediction=table["p"]),
        audit(TABLE[:800], test=TABLE[800:], model=model, repeats=1),
    ):
        assert (status(report, "lost-rows"), report.ledger.infinite) == ("fail", 1)


@pytest.mark.parametrize(
    ("rows", "label"), [(ROW % 200 == 0, "region is N"), (TABLE["a"].rank().to_numpy() > 995, "a ≥")]
)
@skipping(*REFITS)
def test_a_small_slice_that_is_lost_whole_is_a_warning(rows, label):
    found = finding(without(rows), "lost-rows")
    assert found.status == "warn"
    assert f"No row where {label}" in found.summary


@skipping(*REFITS)
def test_a_limit_on_a_lost_slice_fails():
    report = without(ROW % 200 == 0, limit={"mae where region": 2})
    assert "MAE where region is N cannot be checked" in report.reasons[0]


def test_leaving_out_the_worst_rows_does_not_meet_a_limit():
    limit = {"rmse": 0.98 * root_mean_squared_error(Y, GOOD)}
    report = without(np.abs(Y - GOOD) > 2, limit=limit)
    assert report.metrics["rmse"].value < limit["rmse"]
    assert status(report, "over-limit") == "fail"
    assert without(SCATTERED < 5, limit={"rmse": 1.2, "mae where region = 'S'": 1}).passed


@skipping(*REFITS)
def test_rows_with_no_target_and_training_rows_are_no_losses():
    table = TABLE.with_columns(
        y=np.where(ROW % 10 == 1, np.nan, Y),
        p=np.where(ROW < 800, np.nan, GOOD),
        side=np.where(ROW < 800, "train", "test"),
    )
    assert "--split column:side" in finding(audit(table, prediction="p"), "lost-rows").summary
    assert status(audit(table, prediction="p", split="column:side"), "lost-rows") == "pass"


@skipping(*REFITS)
def test_every_row_has_one_fate():
    table = TABLE.with_columns(
        day=ROW // 10, y=np.where(ROW < 7, np.nan, Y), p=np.where(ROW > 996, np.nan, GOOD)
    )
    ledger = audit(table, prediction="p", time="day", test_from=80, gap=2).ledger
    fates = ledger.dropped, ledger.training, ledger.unused, ledger.scored, ledger.lost
    assert (ledger.read, fates) == (1000, ({"no y": 7}, 773, 20, 197, 3))


@skipping(*REFITS)
def test_withheld_predictions_hide_no_twins():
    table = TABLE.with_columns(key=ROW % 995, p=np.where(ROW >= 995, np.nan, GOOD))
    assert (
        status(audit(table[:800], test=table[800:], prediction="p", same="key"), "twins-across-split")
        == "fail"
    )


def test_gaps_in_the_baseline_leave_the_models_own_score_alone():
    gaps, old = SCATTERED < 900, GOOD + 2 * TABLE["c"].to_numpy()
    table = TABLE.with_columns(old=np.where(gaps, np.nan, old), p=np.where(gaps, 0, GOOD), good=GOOD)
    report = audit(table, prediction="p", baseline="old", limit={"rmse": 2})
    assert report.metrics["rmse"].value == pytest.approx(root_mean_squared_error(Y, table["p"]))
    assert report.metrics["rmse"].baseline == pytest.approx(root_mean_squared_error(Y[~gaps], old[~gaps]))
    assert (status(report, "over-limit"), status(report, "no-better-than-baseline")) == ("fail", "fail")
    assert audit(table.drop("p"), prediction="good", baseline="old").verdict == "pass"


@skipping(*REFITS)
def test_a_constant_far_from_the_target_fails_with_no_split():
    assert status(audit(TABLE, prediction=0 * Y), "no-better-than-baseline") == "fail"


def test_a_metric_with_no_value_shuts_the_gate():
    assert not without(ROW == 0, -5, metric="msle").passed


@pytest.mark.parametrize(("weight", "expected"), [(1.0, "note"), (100.0, "fail")])
@skipping(*REFITS)
def test_lost_rows_count_by_their_weight(weight, expected):
    table = TABLE.with_columns(p=np.where(SCATTERED < 5, np.nan, GOOD), w=np.where(SCATTERED < 5, weight, 1))
    report = audit(table, prediction="p", weight="w")
    assert status(report, "lost-rows") == expected
    assert report.ledger.lost_weight == pytest.approx(5 * weight / (5 * weight + 995))


@skipping(*REFITS)
def test_a_poor_baseline_does_not_excuse_a_wild_constant():
    report = audit(TABLE.with_columns(p=0.0, b=-100.0), prediction="p", baseline="b")
    assert status(report, "no-better-than-baseline") == "fail"


@pytest.mark.parametrize("strays", [1, 50])
def test_stray_codes_in_the_baseline_excuse_no_constant_and_harm_no_good_model(strays):
    table = TABLE.with_columns(flat=pl.col("y").mean(), good=GOOD)
    table = table.with_columns(b=np.where(strays > SCATTERED, 999_999, table["flat"]))
    assert status(audit(table, prediction="flat", baseline="b"), "no-better-than-baseline") == "fail"
    assert audit(table, prediction="good", baseline="b").passed


@skipping(*REFITS)
def test_a_prediction_too_large_to_square_is_infinite():
    report = without(ROW == 3, 1e200)
    assert (report.ledger.infinite, status(report, "lost-rows")) == (1, "fail")
