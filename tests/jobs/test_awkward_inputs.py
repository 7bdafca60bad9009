"""Small inputs that break tools of this kind, each through the public interface."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import audit, finding, linear_table, status
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout

TABLE = linear_table(300)
TRAIN, TEST = TABLE.head(200).to_pandas(), TABLE.tail(100).to_pandas()


def scores(actual, predicted, **columns):
    table = {"y": actual, "p": predicted, **columns}
    report = audit(pl.DataFrame(table), prediction="p", weight="w" if "w" in columns else None)
    return report.metrics


def values(metrics):
    return {name: score.value for name, score in metrics.items()}


def truth(rows):
    return 3 * np.asarray(rows["a"]) - 2 * np.asarray(rows["b"])


def test_a_constant_target_leaves_only_r2_undefined():
    metrics = scores([0.1] * 3, [0.2] * 3)
    assert [name for name, score in metrics.items() if score.value is None] == ["r2"]
    assert "same in every test row" in metrics["r2"].reason
    assert metrics["rmse"].value == pytest.approx(0.1)


def test_mape_leaves_out_and_counts_targets_of_zero():
    mape = scores([0, 10, 20], [1, 11, 18])["mape"]
    assert (mape.value, mape.rows_left_out) == (pytest.approx(0.1), 1)


def test_msle_is_defined_above_minus_one():
    assert scores([1, 2, 3], [-0.5, 2.0, 3.0])["msle"].value == pytest.approx(np.log(4) ** 2 / 3)
    assert [name for name, score in scores([1, 2, 3], [-2, 2, 3]).items() if score.value is None] == ["msle"]


def test_float32_near_300000_is_scored_in_float64():
    random = np.random.default_rng(0)
    actual = (300_000 + random.normal(size=5000)).astype(np.float32)
    predicted = (actual + 0.1 * random.normal(size=5000)).astype(np.float32)
    r2 = scores(actual, predicted)["r2"]
    assert r2.value == pytest.approx(r2_score(actual.astype(float), predicted.astype(float)), rel=1e-12)
    assert r2.high <= 1


def test_equal_weights_are_no_weights_and_whole_weights_are_repeats():
    actual, predicted, times = np.array([1.0, 5, 9, 4]), np.array([2.0, 3, 4, 4.5]), [3, 1, 1, 1]
    assert values(scores(actual, predicted, w=[0.3] * 4)) == pytest.approx(values(scores(actual, predicted)))
    repeated = scores(actual.repeat(times), predicted.repeat(times))
    assert values(scores(actual, predicted, w=times)) == pytest.approx(values(repeated))


def test_a_column_of_predictions_is_read_and_any_other_shape_is_named():
    assert audit(TABLE, model=lambda rows: truth(rows)[:, None]).metrics["rmse"].value < 1.3
    with pytest.raises(heldout.HeldoutError, match=r"\(60, 2\)"):
        audit(TABLE, model=lambda rows: np.ones((len(rows), 2)))


def test_whole_numbers_are_regression_and_labels_are_classes():
    assert scores([1, 2, 3], [1.5, 2.5, 3.5])["mae"].value == 0.5
    for labels in (["no", "yes", "yes"], [False, True, True]):
        assert scores(labels, [0.2, 0.6, 0.9])["brier"].value == pytest.approx((0.04 + 0.16 + 0.01) / 3)


def test_lightgbm_gets_its_training_order_and_its_renamed_columns():
    lightgbm = pytest.importorskip("lightgbm")
    train, test = (frame.rename(columns={"a": "model year"}) for frame in (TRAIN, TEST))
    fitted_on, shuffled = ["model year", "b", "c"], ["b", "model year", "c", "y"]
    model = lightgbm.LGBMRegressor(n_estimators=20, verbose=-1).fit(train[fitted_on], train["y"])
    report = audit(train[shuffled], test=test[shuffled], model=model)
    expected = root_mean_squared_error(test["y"], model.predict(test[fitted_on]))
    assert report.metrics["rmse"].value == pytest.approx(expected)


def test_the_model_gets_its_training_categories():
    train = TRAIN.assign(kind=pd.Categorical(["x", "y", "z", "z"] * 50))
    test, seen = TEST.assign(kind=pd.Categorical(["y", "z"] * 50)), set()

    def model(rows):
        seen.add(tuple(rows["kind"].cat.categories))
        return truth(rows)

    audit(train, test=test, model=model)
    assert seen == {("x", "y", "z")}


def test_a_pipeline_that_selects_by_name_is_shuffled_too():
    model = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b"])), LinearRegression())
    report = audit(TRAIN, test=TEST, model=model.fit(TRAIN.drop(columns="y"), TRAIN["y"]))
    assert report.importance["a"].mean > report.importance["b"].mean > 0.3


def test_what_cannot_be_refitted_is_audited_and_says_so():
    class OnlyPredicts:
        predict = staticmethod(truth)

    for model in (OnlyPredicts(), truth):
        report = audit(TABLE, model=model)
        assert report.importance["c"].mean == pytest.approx(0, abs=1e-12)
        assert "cannot be refitted" in " ".join(report.model.notes)


def test_missing_cells_are_imputed_and_form_a_slice():
    table = linear_table(3000).with_columns(a=pl.when(pl.int_range(pl.len()) % 5 > 0).then("a"))
    assert audit(table).slices[0].label == "a is missing"


def test_a_model_that_raises_is_reported_and_the_other_checks_run():
    def model(rows):
        raise ValueError("no such customer")

    report = heldout.audit(TABLE.with_columns(copy="y"), target="y", model=model)
    assert (report.verdict, report.passed, report.metrics["rmse"].value) == ("fail", False, None)
    assert "no such customer" in report.summary
    assert (status(report, "target-leak"), status(report, "biased-errors")) == ("fail", "skipped")
    assert "no such customer" in str(report)


def test_nullable_pandas_types_and_whole_number_names_save_as_json():
    frame = pd.DataFrame({0: pd.array([1, None, 3, 4] * 25, dtype="Int64"), 3: TEST["y"].to_numpy()})
    frame[1], frame[2] = (
        pd.array([True, None, False, True] * 25, dtype="boolean"),
        pd.Categorical(["u", "v"] * 50),
    )
    columns = json.loads(audit(frame, target=3).to_json())["data"]["columns"]
    assert {name: column["type"] for name, column in columns.items()} == {
        "0": "number",
        "1": "category",
        "2": "category",
        "3": "number",
    }


def test_later_rows_and_ties_are_counted_apart():
    report = audit(
        {"day": [1, 2], "y": [1.0, 2.5]}, test={"day": [2, 2, 3], "y": [2.0, 2.2, 3.1]}, time="day"
    )
    assert (report.chronology.earlier, report.chronology.tied, report.chronology.later) == (0, 2, 1)
    assert status(report, "future-in-train") == "note"


def test_a_time_split_never_cuts_through_a_year():
    report = audit(TABLE.with_columns(year=2000 + pl.int_range(pl.len()) // 43), time="year")
    assert report.split.train_period.last < report.split.test_period.first


def test_combinations_are_formed_only_where_they_occur():
    levels = {name: [f"{name}{index}" for index in range(30)] for name in "pqrs"}
    report = audit({name: values * 2 for name, values in levels.items()} | {"y": TABLE["y"].head(60)})
    assert len(report.to_json()) < 100_000


def test_metrics_use_the_bad_rows_at_the_end_and_samples_are_stated():
    table = linear_table(60_000).with_columns(p=pl.col("y") + 100 * (pl.int_range(pl.len()) >= 59_994))
    report = audit(table, prediction="p")
    assert report.metrics["rmse"].value == pytest.approx(1)
    assert max(sample.of for sample in report.samples) == 60_000
    assert "Random samples were used" in str(report)


def test_the_baseline_itself_is_no_better_and_not_worse():
    report = audit(TRAIN, test=TEST.assign(p=TRAIN["y"].mean()), prediction="p")
    assert "is no better than" in finding(report, "no-better-than-baseline").summary
    gain = report.baselines[0].gain
    assert (gain.low, gain.high) == pytest.approx((0, 0), abs=1e-12)


def test_a_required_rule_that_lacks_training_rows_shuts_the_gate():
    table = TABLE.with_columns(p=truth(TABLE))
    assert audit(table, prediction="p").passed
    report = audit(table, prediction="p", require="twins-across-split")
    assert (status(report, "twins-across-split"), report.passed) == ("skipped", False)


def test_two_rows_are_too_few():
    with pytest.raises(heldout.HeldoutError, match=r"Too few rows.*at least 5"):
        audit(TABLE.head(2))


def test_monthly_dates_are_ambiguous_until_their_format_is_given(tmp_path):
    path = tmp_path / "months.csv"
    path.write_text(
        "month,x,y\n" + "".join(f"01/{month:02}/2024,{month % 5},{month**2}\n" for month in range(2, 13))
    )
    with pytest.raises(heldout.HeldoutError, match="date_format"):
        audit(path, time="month")
    assert audit(path, time="month", date_format="%d/%m/%Y").split.test_period.last == "2024-12-01"


def test_a_padded_title_is_skipped_and_a_long_row_is_named(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("Quarterly export,,,\n" + TABLE.write_csv())
    assert audit(path).metrics == audit(TABLE).metrics
    path.write_text(TABLE.write_csv() + "1,2,3,4,5\n")
    with pytest.raises(heldout.HeldoutError, match=r"[Ll]ine 302"):
        audit(path)


def test_a_test_table_that_lacks_an_input_is_refused():
    with pytest.raises(heldout.HeldoutError, match="no values of 'b'"):
        audit(TRAIN, test=TEST.drop(columns="b"))
