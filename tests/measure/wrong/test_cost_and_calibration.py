import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, linear_table, status
from sklearn.linear_model import LinearRegression

import heldout
from heldout.models.scales import check_scale
from heldout.schema.words import whole_percents
from heldout.tables.formula import parse_formula

GALLONS = {"cost": "12000/predicted - 12000/actual", "volume": 100}
FEW = pl.DataFrame({"y": [10, 20, 30, 0], "p": [12, 17, 30, 1], "unit price": [1, 2, 3, 4]})
TABLE = linear_table(2000).with_columns(truth=3 * pl.col("a") - 2 * pl.col("b"))


def test_the_cars_cost():
    cost = audit(heldout.datasets.cars(), target="mpg", time="model year", test_from=80, **GALLONS).cost
    assert (cost.net, cost.gross) == pytest.approx((3285.0, 5246.2), abs=0.05)
    assert cost.net_low < cost.net < cost.net_high
    assert cost.saving.value == pytest.approx(cost.baseline_gross - cost.gross)
    assert audit({"y": [30] * 3, "p": [27] * 3}, prediction="p", **GALLONS).cost.net == pytest.approx(
        4444.4, abs=0.05
    )


def test_the_demo_shows_the_cost(cli):
    text = " ".join(cli("demo").out.split())
    assert "3,285 gallons" in text
    assert "5,246 gallons" in text


def test_a_formula_may_price_each_direction_and_use_columns():
    formula = 'if(Actual > predicted, 5 * (actual - predicted), predicted - actual) * "Unit Price"'
    assert audit(FEW, prediction="p", cost=formula, volume=4).cost.net == pytest.approx(
        2 * 1 + 15 * 2 + 0 + 1 * 4
    )


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("predicted / actual", "divides by zero or overflows in 1 test row at row 3"),
        ("actual - prediced", "names the column 'prediced'"),
        ("2 predicted", "cannot be read"),
        ("actual ** 2", "power"),
        ("actual--predicted", "no comments"),
        ("(SELECT 1 FROM read_csv('prices.csv'))", "no queries"),
        ("'dear'", "must give a number"),
        ("+".join(["actual"] * 999), "the limit is 2,000"),
        ("+".join("1" * 1000), "999 operators; the limit is 150"),
        ("nullif(" * 25 + "actual" + ", 1)" * 25, "nested too deeply"),
        ("cast(nullif(" * 20 + "actual" + ", 1) as float)" * 20, "nested too deeply"),
        ("actual" + " NOT BETWEEN 1 AND 2" * 25, "nested too deeply"),
        ("case " * 20 + "actual" + " when 1 then 1 when 2 then 2 else 0 end" * 20, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_is_explained(formula, message):
    with pytest.raises(heldout.HeldoutError, match=message):
        audit(FEW, prediction="p", cost=formula)


def test_a_long_formula_of_many_tiers_is_worked_out():
    tiers = " ".join(f"when actual between {n} and {n + 1} then {n}" for n in range(-20, 25))
    chain = "".join(f"if(actual > {n}, {n}, " for n in range(20, 0, -1)) + "0" + ")" * 20
    frame = pl.DataFrame({"actual": [3.5, 17.5]})
    for text in (f"case {tiers} end", chain):
        assert frame.select(parse_formula(text, "cost")).to_series().to_list() == [3, 17]


def test_the_error_is_divided_into_its_planted_parts():
    # The signal's variance is 13: halving it leaves 3.25, beside a bias of 2 squared and noise of 1.
    report = audit(TABLE.with_columns(p=pl.col("truth") / 2 - 2), prediction="p")
    found = report.calibration
    shares = (found.bias_share, found.miscalibration_share, found.rest_share)
    assert shares == pytest.approx(np.array([4, 3.25, 1]) / 8.25, abs=0.04)
    assert found.slope == pytest.approx(2, abs=0.05)
    assert sum(rows for *_, rows in found.cloud.cells) == sum(band.rows for band in found.bands) == 2000


def test_a_sound_model_is_calibrated_and_its_range_holds_nine_errors_in_ten():
    report = audit(TABLE, prediction="truth")
    assert report.calibration.rest_share > 0.99
    assert report.calibration.likely_scale is None
    assert report.errors.range_90 == pytest.approx((-1.645, 1.645), abs=0.12)


def test_error_over_time_shows_when_it_grew():
    table = TABLE.with_columns(week=pl.int_range(pl.len()) // 500)
    periods = audit(
        table.with_columns(p=pl.col("truth") - pl.col("week")), prediction="p", time="week"
    ).periods
    assert [period.first for period in periods] == ["0", "1", "2", "3"]
    assert [period.bias for period in periods] == pytest.approx([0, 1, 2, 3], abs=0.15)


def test_predictions_left_on_a_log_scale_are_recognised_and_converted():
    table = TABLE.with_columns(y=(5 + pl.col("y") / 5).exp(), p=5 + pl.col("truth") / 5)
    assert (
        "--prediction-scale log." in finding(audit(table, prediction="p"), "no-better-than-baseline").remedy
    )
    converted = audit(table, prediction="p", prediction_scale="log")
    assert converted.metrics["mae"].value == pytest.approx((table["y"] - table["p"].exp()).abs().mean())
    refitted = audit(table.drop("p", "truth"), model=LinearRegression(), prediction_scale="log")
    assert refitted.metrics["mape"].value == pytest.approx(converted.metrics["mape"].value, rel=0.1)


@pytest.mark.parametrize("way", ["column", "model"])
def test_a_target_that_is_itself_a_logarithm_does_not_match_converted_predictions(way):
    table = TABLE.select("a", "b", y=10 + pl.col("y") / 5, p=10 + pl.col("truth") / 5)
    model = {"model": lambda rows: 10 + (3 * rows["a"] - 2 * rows["b"]) / 5, "drop": ["p"]}
    with pytest.raises(heldout.HeldoutError, match="The scales do not match"):
        audit(table, prediction_scale="log", **({"prediction": "p"} if way == "column" else model))


def test_a_poor_model_on_the_right_scale_is_scored():
    actual = np.random.default_rng(0).lognormal(4, 2, 200)
    assert check_scale("log", actual, 20 * actual) is None


def test_the_wrong_base_is_named():
    table = TABLE.with_columns(y=10 ** (3 + pl.col("y") / 20), p=3 + pl.col("truth") / 20)
    assert audit(table, prediction="p", prediction_scale="log").calibration.likely_scale == "log10"


@pytest.mark.parametrize(
    ("shares", "expected"),
    [
        ([0.334, 0.333, 0.333], "34% 33% 33%"),
        ([0.347, 0.016, 0.637], "35% 1% 64%"),
        ([0, 0, 1], "0% 0% 100%"),
    ],
)
def test_the_parts_of_the_error_add_up(shares, expected):
    assert whole_percents(shares) == expected.split()


@pytest.mark.parametrize(("rows", "expected"), [(12, "warn"), (45, "note"), (2000, "pass")])
def test_small_test_set(rows, expected):
    assert status(audit(TABLE.head(rows), prediction="truth"), "small-test-set") == expected
