"""Each kind of broken feed, and ordinary new rows that look a little like one."""

import numpy as np
import pandas as pd
import pytest
from helpers import alarms, finding, status
from watches import amounts, by_month, monitor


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
