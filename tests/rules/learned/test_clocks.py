"""Calendar columns and counters are expected to move under a time split. Nothing else is."""

from datetime import date

import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, linear_table

from heldout.measure.learned.clocks import comes_round, counts_within, tells_time

DATES = pl.date_range(date(2021, 3, 10), date(2023, 6, 30), eager=True)
DAY, MONTH = DATES.dt.ordinal_day().to_numpy(), DATES.dt.month().to_numpy()
TIME = np.arange(len(DATES), dtype=float)
random = np.random.default_rng(0)

CLOCKS = {
    "day of year": DAY,
    "week": DATES.dt.week(),
    "month": MONTH,
    "quarter": DATES.dt.quarter(),
    "year": DATES.dt.year(),
    "December": MONTH == 12,
    "sine of the day": np.sin(2 * np.pi * DAY / 365.25),
    "cosine of the month": np.cos(2 * np.pi * MONTH / 12),
    "running total": random.poisson(3, len(TIME)).cumsum(),
}
OTHERS = {
    "temperature": np.sin(2 * np.pi * DAY / 365) + random.normal(0, 0.1, len(TIME)),
    "random walk": random.normal(size=len(TIME)).cumsum(),
    "late switch": TIME > 700,
    "promotions": np.searchsorted([30, 40, 300, 320, 400, 410, 700], TIME) % 2,
    "rate that was cut": np.searchsorted([30, 200, 240, 500, 700], TIME) % 5,
    "month that goes missing": np.where(TIME < 700, MONTH, np.nan),
    "constant": TIME * 0,
}


@pytest.mark.parametrize("name", CLOCKS | OTHERS)
def test_clocks_are_told_by_their_shape(name):
    values = np.asarray((CLOCKS | OTHERS)[name], dtype=float)
    rows = np.random.default_rng(1).choice(len(TIME), 3000)  # in no order, with ties and gaps
    assert tells_time(values[rows], TIME[rows], is_level=False) == (name in CLOCKS)


def test_names_of_months_are_a_clock_and_versions_are_not():
    shuffled = np.random.default_rng(0).permutation(13).astype(float)
    assert tells_time(shuffled[MONTH], TIME, is_level=True)
    assert not tells_time(shuffled[np.searchsorted([30, 200, 240, 500, 700], TIME)], TIME, is_level=True)


def test_a_jump_between_two_periods_is_no_clock():
    period = (TIME > 100).astype(float)
    assert not tells_time(OTHERS["temperature"] + 10 * period, period, is_level=False)


def test_an_age_counts_and_a_wage_does_not():
    person, year = np.divmod(np.arange(300), 6)
    assert counts_within(person, person + year + 20.0, year)
    assert not counts_within(person, year + np.random.default_rng(0).normal(size=300), year)


@pytest.mark.parametrize("time", ["t", None])
def test_the_calendar_does_not_drift_but_a_measurement_beside_it_does(time):
    table = linear_table(500).with_columns(t=DATES[:500], d=DAY[:500], m=DATES[:500].dt.strftime("%b"))
    train, test = table[:400], table[400:].with_columns(pl.col("c") + 2)
    report = audit(train, test=test, time=time, drop=[] if time else ["t"], repeats=1)
    found = finding(report, "drift")
    assert (found.status, found.columns) == ("note", ("c",))


def test_a_column_that_the_file_is_sorted_by_is_no_cycle():
    assert not comes_round(TIME // 50, np.arange(len(TIME)), is_level=False)
