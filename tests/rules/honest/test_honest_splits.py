"""twins-across-split, future-in-train and inflated-score, which share their evidence."""

import shlex

import numpy as np
import polars as pl
import pytest
from helpers import alarms, audit, finding, linear_table, skipping, status
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heldout

NEAREST = KNeighborsRegressor(1)


def people(count=60, visits=15, seed=0):
    """Each person has a level of their own, which a forest can recall from their height and age."""
    random = np.random.default_rng(seed)
    height, level = random.normal(size=(2, count)).repeat(visits, axis=1)
    dose, noise = random.normal(size=(2, count * visits))
    table = {"code": random.permutation(count).repeat(visits), "height": height, "dose": dose}
    table |= {"age": random.integers(20, 80, count).repeat(visits), "y": dose + 2 * level + 0.3 * noise}
    return pl.DataFrame(table).sample(fraction=1, shuffle=True, seed=seed)


def days(trend, rows=1000):
    table = linear_table(rows).with_columns(when=pl.Series(np.datetime64("2020-01-01") + np.arange(rows)))
    return table.with_columns(y=pl.col("y") + trend * pl.int_range(pl.len()) / rows)


def test_a_sound_table_raises_no_suspicion():
    report = audit(linear_table(1000))
    assert (report.twins.source, report.inflation) == ("none", ())
    assert status(report, "twins-across-split") == status(report, "inflated-score") == "pass"
    assert status(report, "future-in-train") == "skipped"


def test_a_hidden_entity_is_found_and_its_damage_matches_a_real_group_split():
    report = audit(people(), model="forest", repeats=2)
    assert (status(report, "twins-across-split"), report.twins.groups) == ("warn", 60)
    assert finding(report, "inflated-score").cause == "twins-across-split"
    (inflation,) = report.inflation
    by_group = audit(people(), model="forest", same="code", folds=5, repeats=2)
    assert inflation.honest == pytest.approx(by_group.metrics["rmse"].value, rel=0.15)
    assert inflation.reported == pytest.approx(report.metrics["rmse"].value, rel=0.35)
    assert status(by_group, "twins-across-split") == "pass"


def test_a_discovered_entity_that_the_model_cannot_recall_is_a_note_and_a_declared_one_fails():
    table = people(200, 4)
    assert status(audit(table), "twins-across-split") == "note"
    assert status(audit(table, same="code", split="random"), "twins-across-split") == "fail"


def test_an_entity_named_by_two_columns_is_found():
    random = np.random.default_rng(0)
    area, level = random.normal(size=(2, 144)).round(0).repeat(6, axis=1)
    shop, shelf = np.divmod(np.arange(144).repeat(6), 12)
    table = pl.DataFrame(
        {"shop": shop, "shelf": shelf, "area": area, "y": level + 0.2 * random.normal(size=864)}
    )
    assert set(audit(table).twins.columns) == {"shop", "shelf"}


def test_ordinary_categories_and_measurements_are_no_entities():
    random = np.random.default_rng(0)
    region, age = random.integers(40, size=2000), random.integers(20, 80, 2000)
    table = linear_table(2000).with_columns(
        region=pl.Series([f"r{code}" for code in region]), age=age, band=age // 10
    )
    table = table.with_columns(y=pl.col("y") + 4 * random.normal(size=40)[region] + age / 5)
    assert audit(table).twins.source == "none"


def test_copies_flatter_a_forest():
    table = linear_table(400, noise=3)
    report = audit(pl.concat([table, table]), model="forest", repeats=2)
    assert (report.twins.source, report.twins.repeated_rows) == ("copies", 400)
    assert status(report, "twins-across-split") == status(report, "inflated-score") == "warn"


def test_a_stand_in_measures_the_damage_when_there_is_only_a_function():
    report = audit(people(), model=lambda rows: rows["dose"].to_numpy(), repeats=2)
    assert "standing in" in finding(report, "inflated-score").summary


def test_a_random_split_of_a_trend_is_a_warning_and_of_a_steady_series_a_note():
    assert "--time when" in finding(audit(days(trend=10)), "future-in-train").remedy
    assert status(audit(days(trend=0)), "future-in-train") == "note"


@pytest.mark.parametrize(("growth", "expected"), [(2, "warn"), (0, "note")])
def test_a_random_split_hides_that_the_latest_rows_are_harder(growth, expected):
    noise = np.random.default_rng(1).normal(size=500) * np.linspace(0, growth, 500)
    report = audit(days(0, 500).with_columns(y=pl.col("y") + 2 * noise), repeats=1)
    assert status(report, "future-in-train") == expected


def test_a_declared_time_must_be_respected():
    assert status(audit(days(trend=0), time="when", split="random"), "future-in-train") == "fail"
    assert alarms(audit(days(trend=0), time="when")) == []


def test_private_data_keeps_twins_out_of_the_report():
    assert audit(people(), examples=False).twins.pairs == ()


def test_cars_show_the_datsuns_and_no_inflation(cli, tmp_path):
    heldout.datasets.cars().write_csv(tmp_path / "cars.csv")
    text = " ".join(cli("audit", "cars.csv", "--target", "mpg").out.split())
    assert "--same 'car name'" in text
    assert "datsun pl510 datsun pl510" in text
    assert "no measurable inflation" in text


@skipping("challenge", "rematches", "floor", "importance", "effects")
@skipping("challenge", "rematches", "floor", "importance", "effects")
def test_parkinsons_patients(public_data):
    path = public_data / "parkinsons_updrs.data"
    report = audit(path, target="total_UPDRS", drop="motor_UPDRS", model="boosting", repeats=1)
    assert (report.twins.columns, report.other_twins, report.chronology) == (("subject#",), (), None)
    assert report.inflation[0].reported < 5 < 10 < report.inflation[0].honest


@skipping("challenge", "rematches", "floor", "importance", "effects")
def test_bike_dates(public_data):
    report = audit(
        public_data / "bike-hour.csv",
        target="cnt",
        drop=["casual", "registered"],
        model="boosting",
        repeats=1,
    )
    assert report.chronology.column == "dteday"
    assert "key" not in [twins.source for twins in (report.twins, *report.other_twins)]
    assert status(report, "future-in-train") == status(report, "inflated-score") == "warn"


def test_wine_copies(public_data):
    report = audit(public_data / "winequality-red.csv", target="quality")
    assert (report.twins.source, report.twins.repeated_rows) == ("copies", 240)


def test_a_row_counter_does_not_excuse_declared_twins():
    table = people().with_columns(row=pl.int_range(pl.len()), y=pl.col("y") + pl.int_range(pl.len()) / 50)
    report = audit(table.head(700), test=table.tail(200), same="code")
    assert (report.chronology.column, status(report, "twins-across-split")) == ("row", "fail")


def test_an_unrelated_key_does_not_hide_the_entity():
    report = audit(
        people().with_columns(batch=pl.int_range(pl.len()) // 3), same="batch", model="forest", repeats=1
    )
    assert (status(report, "twins-across-split"), report.other_twins[0].columns) == ("warn", ("code",))


def test_a_few_things_measured_again_and_again_are_found():
    random = np.random.default_rng(0)
    traits = random.normal(size=(4, 15)).repeat(40, axis=1) + 0.05 * random.normal(size=(4, 600))
    table = pl.DataFrame(dict(zip("abcy", traits, strict=True)))
    assert audit(table.with_columns(who=pl.format("p{}", pl.int_range(600) // 40))).twins.columns == ("who",)


@pytest.mark.parametrize("name", ["prep_time", "year_built"])
def test_an_input_named_like_a_time_raises_no_alarm(name):
    values = np.random.default_rng(1).integers(1920, 2020, 1000)
    table = linear_table(1000).with_columns(pl.Series(name, values), y=pl.col("y") + values / 3)
    assert status(audit(table, model="boosting", repeats=1), "future-in-train") in {"note", "skipped"}


def advised(report, rule):
    """The settings that a finding's remedy prints."""
    found = finding(report, rule)
    flags = shlex.split((found.remedy or found.summary).rpartition(": ")[2].removesuffix("."))
    return {flag.removeprefix("--"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)}


def test_the_remedy_for_a_part_of_an_id_gives_the_honest_score():
    table = people(30, 8).with_columns(code=pl.format("P{}_{}", "code", pl.int_range(pl.len()).over("code")))
    report = audit(table, model=NEAREST, inputs=["height", "dose"], repeats=1)
    assert advised(report, "twins-across-split") == {"close": "code=parts[:-1]", "folds": "5"}
    (inflation,) = report.inflation
    honest = audit(table, model=NEAREST, inputs=["height", "dose"], **advised(report, "twins-across-split"))
    assert inflation.honest == pytest.approx(honest.metrics["rmse"].value)


def test_the_remedy_for_the_order_of_the_rows_gives_the_score_on_the_last_fifth():
    x, y = np.split(np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=0), [3], axis=1)
    table = pl.DataFrame(x).with_columns(y=y.ravel())
    report = audit(table, model=NEAREST, repeats=1)
    later = root_mean_squared_error(y[240:], clone(NEAREST).fit(x[:240], y[:240]).predict(x[240:]))
    assert status(report, "future-in-train") == "warn"
    assert report.inflation[0].honest == pytest.approx(later)
    honest = audit(table, model=NEAREST, repeats=1, **advised(report, "future-in-train"))
    assert honest.metrics["rmse"].value == pytest.approx(later)


def test_an_ordinary_category_gets_a_note_with_its_figure():
    random = np.random.default_rng(0)
    region, effects = random.integers(25, size=600), 4 * random.normal(size=25)
    table = linear_table(600).with_columns(region=pl.Series([f"r{code}" for code in region]))
    report = audit(table.with_columns(y=pl.col("y") + effects[region]), repeats=1)
    assert (status(report, "twins-across-split"), status(report, "inflated-score")) == ("note", "pass")
    assert report.inflation[0].honest == pytest.approx(np.hypot(effects[region].std(), 1), rel=0.15)
    assert advised(report, "twins-across-split") == {"same": "region", "folds": "5"}


@pytest.mark.parametrize(("repeats", "is_said"), [(300, True), (60, False)])
def test_a_table_that_is_mostly_one_row_is_said_to_be(repeats, is_said):
    table = linear_table(100)
    report = audit(pl.concat([table, table[[0] * repeats]]), repeats=1)
    said = [found for found in report.findings if "mostly one repeated row: 301 of its 400" in found.summary]
    assert [found.status for found in said] == ["warn"] * is_said


def test_with_two_leaks_the_figure_to_plan_with_is_free_of_both():
    table = people(30, 10).with_columns(pl.format("S{}", "code").alias("code"), twice=2 * pl.col("y"))
    report = audit(table, repeats=2)
    honest = audit(table, repeats=2, **advised(report, "twins-across-split")).metrics["rmse"].value
    assert honest > 1  # the noise alone is 0.3
    assert (
        f"honest score, {honest:#.3g}, on a new code and without twice"
        in finding(report, "inflated-score").remedy
    )
    assert finding(report, "inflated-score").summary.count("as split") == 1


def test_a_score_that_holds_on_later_rows_is_not_said_to_be_flattered():
    a, b, unseen = np.random.default_rng(0).normal(size=(300, 3)).cumsum(axis=0).T
    model = make_pipeline(StandardScaler(), KNeighborsRegressor())
    report = audit(pl.DataFrame({"a": a, "b": b, "y": a + unseen}), model=model, repeats=2)
    (inflation,) = report.inflation
    assert inflation.reported < inflation.honest < inflation.overall
    assert (status(report, "future-in-train"), status(report, "inflated-score")) == ("note", "pass")


def test_the_remedy_for_time_says_that_folds_must_go():
    assert "--time when, without --folds" in finding(audit(days(trend=10), folds=3), "future-in-train").remedy
