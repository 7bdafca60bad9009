"""Each kind of broken feed, and ordinary new rows that look a little like one."""

import numpy as np
import pandas as pd
import pytest
from helpers import alarms, finding, status
from watches import amounts, by_month, classes, monitor


def some(frame, share):
    return np.random.default_rng(0).random(len(frame)) < share


FAULTS = {
    "absent": ("kg", "absent", lambda f: f.drop(columns="kg")),
    "emptied": ("kg", "emptied", lambda f: f.assign(kg=np.nan)),
    "partly emptied": ("region", "emptied", lambda f: f.assign(region=f.region.mask(some(f, 0.2)))),
    "words": ("kg", "type", lambda f: f.assign(kg=np.where(f.kg > 50, "heavy", "light"))),
    "grams": ("kg", "unit", lambda f: f.assign(kg=f.kg * 1000)),
    "pounds": ("kg", "unit", lambda f: f.assign(kg=(f.kg * 2.2046).round(1))),
    "kelvin": ("a", "unit", lambda f: f.assign(a=f.a + 273.15)),
    "lower case": ("region", "levels", lambda f: f.assign(region=f.region.str.lower())),
    "codes": ("region", "levels", lambda f: f.assign(region=f.region.map("NSEW".index))),
    "stuck": ("a", "stuck", lambda f: f.assign(a=0.5)),
    "placeholder": ("kg", "placeholder", lambda f: f.assign(kg=f.kg.mask(some(f, 0.1), -999))),
    "filled with the mean": ("kg", "placeholder", lambda f: f.assign(kg=f.kg.mask(some(f, 0.2), 57.1))),
    "no predictions": ("p", "emptied", lambda f: f.assign(p=f.p.mask(f.a > 1))),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_feed_fails_and_withholds_the_estimate(fault):
    column, kind, spoil = FAULTS[fault]
    report = monitor(spoil(amounts(500)), amounts(400, seed=0))
    assert [(change.column, change.kind) for change in report.changes] == [(column, kind)]
    assert (status(report, "changed-inputs"), report.estimate.value) == ("fail", None)
    assert [cause.rule for cause, _ in report._record.told() if cause.is_alarm] == ["changed-inputs"]


def test_in_a_column_that_does_not_matter_it_is_a_warn_and_the_estimate_stands():
    report = monitor(amounts().assign(junk=np.nan))
    assert (alarms(report), report.verdict) == (["changed-inputs"], "warn")
    assert report.estimate.value is not None


def test_numbers_that_have_become_text_are_named_in_a_frame_and_in_a_file(tmp_path):
    assert finding(monitor(amounts().astype({"kg": str})), "changed-inputs").columns == ("kg",)
    amounts().assign(kg=lambda f: f.kg.astype(str) + " kg").to_csv(tmp_path / "new.csv", index=False)
    assert finding(monitor(tmp_path / "new.csv"), "changed-inputs").columns == ("kg",)


def test_a_fault_in_the_last_periods_withholds_only_their_estimates():
    new = by_month(amounts(2400))
    report = monitor(new.assign(kg=new.kg * np.where(new.day >= "2025-11-01", 2.2, 1)), time="day")
    assert [bool(each.withheld) for each in report.outlook_by_period] == [False] * 10 + [True] * 2
    assert finding(report, "changed-inputs").summary.startswith(
        "From 2025-11-01 to 2025-11-30 and in 1 later period, kg"
    )


def test_minutes_late_or_early_in_another_unit_are_told_from_a_wider_spread():
    reference, new = (
        each.assign(late=(10 * each.junk).round()).drop(columns="junk")
        for each in (amounts(1000, seed=0), amounts())
    )
    assert [change.kind for change in monitor(new.assign(late=new.late / 2.54), reference).changes] == [
        "unit"
    ]
    assert monitor(new.assign(late=2 * new.late + new.index % 2), reference).changes == ()


def test_heavier_rows_are_no_new_unit():
    new = amounts(8000)
    assert monitor(new[new.kg > 80]).changes == ()


def test_a_days_batch_has_one_date_one_weather_and_new_ids():
    def dated(frame, first, days):
        day = first + np.arange(len(frame)) * days // len(frame)
        date = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
        ids = [f"order {first}-{at}" for at in frame.index]
        return frame.assign(
            day=date,
            month=date.month,
            weather=np.sin(day * 1.7).round(2),
            order=ids,
            number=first * 10 + frame.index,
        )

    reference, new = dated(amounts(1000, seed=0), 0, 100), dated(amounts(300), 130, 1)
    assert alarms(monitor(new, reference, time="day")) == []


def test_a_category_with_many_rare_levels_keeps_bringing_new_ones():
    reference, new = (
        each.assign(shop=[f"s{n}" for n in np.random.default_rng(len(each)).zipf(1.6, len(each))])
        for each in (amounts(1000, seed=0), amounts())
    )
    assert monitor(new, reference).changes == ()


def test_private_values_stay_out_of_the_report():
    report = monitor(
        amounts().assign(region=lambda f: f.region.mask(some(f, 0.3), "ann@example.org")), examples=False
    )
    assert finding(report, "changed-inputs").columns == ("region",)
    assert "ann@" not in report.to_json() + report.to_html()


def shuffled(column):
    return column.sample(frac=1, random_state=0).to_numpy()


@pytest.mark.parametrize(
    ("rows", "spoil"),
    [(amounts, shuffled), (amounts, lambda p: p + 3), (classes, shuffled), (classes, lambda p: 1 - p)],
)
def test_predictions_that_no_longer_follow_from_the_inputs(rows, spoil):
    new = rows(500)
    report = monitor(
        new.assign(p=spoil(new.p)), rows(600, seed=0), task="classification" if rows is classes else None
    )
    assert [(change.column, change.kind) for change in report.changes] == [("p", "unlinked")]
    assert (report.verdict, report.estimate.value) == ("fail", None)


def test_an_input_joined_on_the_wrong_key_is_named_and_rows_of_one_kind_are_not():
    def linked(frame):
        return frame.assign(b=frame.a + 0.7 * frame.junk).drop(columns="junk")

    reference, new = linked(amounts(1000, seed=0)), linked(amounts(4000))
    wrong = new.assign(a=shuffled(new.a), p=lambda f: f.p + 3 * (f.a - new.a))
    assert [(change.column, change.kind) for change in monitor(wrong, reference).changes] == [
        ("a", "unlinked"),
        ("b", "unlinked"),  # Of only two, either may be the wrong one.
    ]
    assert monitor(new[new.a > 1.5], reference).changes == ()


def test_padded_levels_are_named_in_a_frame_but_are_only_spelling_in_a_file(tmp_path):
    new = amounts(500).assign(region=lambda f: f.region + " ").drop(columns="y")
    assert "spaces around its levels" in finding(monitor(new, labelled=True), "changed-inputs").summary
    new.to_csv(tmp_path / "new.csv", index=False)
    assert monitor(tmp_path / "new.csv").changes == ()


def test_another_unit_in_some_of_the_rows():
    new = amounts()
    (change,) = monitor(new.assign(kg=new.kg.mask(some(new, 0.3), new.kg * 1000))).changes
    assert (change.kind, change.factor, change.share) == (
        "unit",
        pytest.approx(1000, 0.05),
        pytest.approx(0.3, 0.1),
    )


def test_the_period_in_which_a_fault_starts_is_withheld_too():
    new = by_month(amounts(2400))
    report = monitor(new.assign(a=new.a.mask(new.day >= "2025-11-15", 0.5)), time="day")
    assert [bool(each.withheld) for each in report.outlook_by_period] == [False] * 10 + [True] * 2


@pytest.mark.parametrize("same", [[], ["customer"]])
def test_the_rows_of_a_few_new_customers_are_no_broken_feed(same):
    def of_customers(count, seed):
        frame = amounts(20 * count, seed=seed)
        age = np.repeat(np.random.default_rng(seed).uniform(20, 70, count).round(1), 20)
        names = {"customer": [f"{seed}-{at // 20}" for at in frame.index]} if same else {}
        return frame.assign(age=age, p=frame.p + age / 5, y=frame.y + age / 5, **names).sample(
            frac=1, random_state=0
        )

    assert monitor(of_customers(15, 1), of_customers(100, 0), same=same).changes == ()


def test_a_year_that_has_turned_is_not_stuck():
    reference, new = (
        by_month(amounts(600, seed=year)).assign(
            year=year, day=lambda f: f.day + pd.to_timedelta(365 * (f.year - 2025), "D")
        )
        for year in (2025, 2026)
    )
    assert monitor(new, reference, time="day").changes == ()
