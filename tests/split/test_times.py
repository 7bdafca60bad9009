"""`test_from` and `gap` count in the column's own unit and zone, however the rows are split."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from helpers import audit, linear_table, skipping

import heldout
from heldout.jobs.split import cells_to_split, run_split
from heldout.schema.splitting import SplitSettings
from heldout.tasks import TASKS

BERLIN = ZoneInfo("Europe/Berlin")
MONTHS = [date(2020 + month // 12, month % 12 + 1, 1) for month in range(30)]
WEEKS = [date(2020, 9, 7) + timedelta(weeks=week) for week in range(40)]
only_the_split = skipping(
    *(stage.field for stage in TASKS["regression"]().stages if stage.field != "metrics")
)


def hours(first, count, zone=BERLIN):
    start = first.replace(tzinfo=zone).astimezone(UTC)
    return [(start + timedelta(hours=hour)).astimezone(zone) for hour in range(count)]


def split(times, **given):
    """The rows on each side, and the notes."""
    data, settings = {"t": times, "row": list(range(len(times)))}, SplitSettings(**{"time": "t", **given})
    train, test, notes = run_split(data, cells_to_split(data, settings), settings)
    return train["row"].to_list(), test["row"].to_list(), " ".join(notes)


def ends(times, **given):
    """The last training row and the first test row."""
    train, test, _ = split(times, **given)
    return train[-1], test[0]


@pytest.mark.parametrize("spelling", ["%Y-%m", "%Y%m", "%m.%Y", "%b %Y", "%Y.%m"])
def test_months(spelling):
    months = [month.strftime(spelling) for month in MONTHS]
    for test_from in (months[14], "2021-03", date(2021, 3, 1)):
        assert ends(months, test_from=test_from, gap=2) == (11, 14)
    assert ends(months, test_from="2021Q2", gap="1q") == (11, 15)
    assert ends(months, test_from=2022, gap="1 year") == (11, 24)


@pytest.mark.parametrize("spelling", ["%G-W%V", "%G%V", "%V.%G"])
def test_weeks_across_a_year_of_53(spelling):
    weeks = [week.strftime(spelling) for week in WEEKS]
    for test_from in (weeks[18], "2021-W02", "2021-01-11"):
        assert ends(weeks, test_from=test_from, gap=3) == (14, 18)


def test_test_from_is_spelled_as_the_column_is():
    days = [date(2024, 1, 20) + timedelta(day) for day in range(30)]
    assert ends([f"{day:%d/%m/%Y}" for day in days], test_from="01/02/2024") == (11, 12)
    assert ends([f"{day:%m/%d/%Y}" for day in days], test_from="02/01/2024") == (11, 12)
    assert ends([f"{day:%y-%m-%d}" for day in days], test_from="24-02-01", date_format="%y-%m-%d") == (11, 12)
    assert ends(list(range(45311, 45341)), test_from=45323) == (11, 12)
    assert ends([float(f"{month:%Y.%m}") for month in MONTHS], test_from=2020.10) == (8, 9)
    with pytest.raises(heldout.HeldoutError, match="`test_from` must be a date"):
        split(days, test_from="01/02/2024")


def zoned_forms(stamps):
    pd = pytest.importorskip("pandas")
    series = pd.Series(stamps)
    by_offsets = series.dt.tz_convert("dateutil/Europe/Berlin")
    return [pl.Series(stamps), series, by_offsets, [stamp.isoformat() for stamp in stamps], stamps]


def test_a_cut_is_in_the_columns_own_zone():
    for stamps in zoned_forms(hours(datetime(2023, 11, 18), 96)):
        train, test, notes = split(stamps, test_from="2023-11-20")
        assert (train[-1], test[0]) == (47, 48)
        assert "taken as 2023-11-20 00:00:00+01:00" in notes
        assert ends(stamps, test_from="2023-11-20T00:00Z") == (48, 49)


def test_a_day_of_25_hours_is_one_day():
    for stamps in zoned_forms(hours(datetime(2023, 10, 28), 96)):
        assert ends(stamps, test_from="2023-10-29") == (23, 24)
        assert ends(stamps, test_from="2023-10-30", gap="1d") == (23, 49)
        assert ends(stamps, test_from="2023-10-30", gap="24h") == (24, 49)


def test_a_gap_is_exact():
    stamps = [datetime(2024, 1, 1) + timedelta(minutes=10 * step) for step in range(40)]
    for size in range(1, 9):
        for gap in ("20min", timedelta(minutes=20)):
            assert ends(stamps, test_size=size, gap=gap) == (37 - size, 40 - size)
    assert ends([step / 10 for step in range(10)], test_from=0.8, gap=0.1) == (6, 8)
    assert ends(MONTHS, test_from="2021-03-01", gap="2mo") == (11, 14)
    with pytest.raises(heldout.HeldoutError, match="a whole number of months"):
        split([f"{month:%Y-%m}" for month in MONTHS], gap=1.5)


@pytest.mark.parametrize(
    ("given", "note"),
    [
        ({"gap": 2}, "`gap` had no effect: no row lies within 2 days"),
        ({"gap": "2mo", "split": "random"}, "`gap` had no effect: the split is not by time"),
        ({"test_from": "2021-03", "split": "random"}, "`test_from` had no effect"),
        ({"test_from": "2021-03", "test_size": 0.5}, "`test_size` had no effect"),
        ({"date_format": "%d/%m/%Y"}, "`date_format` had no effect"),
        ({"missing": [3, -999]}, "`missing` '-999' had no effect"),
        ({"sheet": "2"}, "`sheet` had no effect"),
    ],
)
def test_a_setting_with_no_effect_is_reported(given, note):
    notes = split(MONTHS, **given)[2]
    assert note in notes
    assert notes.count("no effect") == 1


def test_settings_that_worked_are_not_reported():
    months = [*(f"{month:%d/%m/%Y}" for month in MONTHS), "never"]
    assert "no effect" not in split(months, date_format="%d/%m/%Y", missing=["never", 3.0], gap="1mo")[2]


def test_the_splitter_counts_periods():
    months = [int(f"{month:%Y%m}") for month in MONTHS]
    folds = heldout.TimeSplit(folds=2, gap=2).split(None, groups=months)
    assert [(train[-1], test[0]) for train, test in folds] == [(7, 10), (17, 20)]
    days = {"t": [f"{month:%y-%m-%d}" for month in MONTHS]}
    with pytest.warns(UserWarning, match="`gap` had no effect"):
        assert next(heldout.TimeSplit("t", folds=2, gap=2, date_format="%y-%m-%d").split(days))[1][0] == 10


@only_the_split
def test_an_audit_counts_periods_and_gives_the_model_its_numbers(tmp_path):
    linear = pytest.importorskip("sklearn.linear_model")
    table = linear_table(30).with_columns(t=pl.Series([int(f"{month:%Y%m}") for month in MONTHS]))
    table.write_csv(tmp_path / "t.csv")
    inputs = table.drop("y").to_numpy()
    model = linear.LinearRegression().fit(inputs, table["y"])
    report = audit(
        tmp_path / "t.csv", model=model, refit=False, time="t", test_from=202103, gap=2, missing="x"
    )
    assert (report.split.train_rows, report.split.test_period.first) == (12, "2021-03-01")
    assert report.rows()["predicted"].to_numpy() == pytest.approx(model.predict(inputs[14:]))
    assert "`missing` 'x' had no effect: no cell holds it." in report.data.notes
    folded = audit(table, split=heldout.TimeSplit("t", folds=2, gap=2))
    assert folded.split.train_rows == 18


@only_the_split
@pytest.mark.parametrize(
    ("times", "given", "rows"),
    [
        # The last partition alone could be months, and the first has summer time only.
        (
            [f"{week:%G}.{week.isocalendar().week}" for week in WEEKS[:28]],
            {"test_from": "2021.2", "gap": 3},
            (15, 10),
        ),
        (
            [str(hour) for hour in hours(datetime(2023, 10, 28), 72)],
            {"test_from": "2023-10-30", "gap": "1d"},
            (24, 23),
        ),
        (list(range(19_990, 20_030)), {"test_from": 20_020}, (30, 10)),
    ],
)
def test_partitions_are_cut_as_the_whole_is(tmp_path, monkeypatch, times, given, rows):
    monkeypatch.setattr("heldout.jobs.partitions.plan.IN_MEMORY_CELLS", 0)
    table = linear_table(len(times)).with_columns(t=pl.Series(times), p=pl.col("a"))
    for index, part in enumerate(np.array_split(np.arange(len(times)), 4)):
        table[part].write_parquet(tmp_path / f"part-{index}.parquet")
    report = audit(tmp_path, prediction="p", time="t", missing=-999, **given)
    assert "Read in 4 partitions." in report.data.notes
    assert (report.split.train_rows, report.split.test_rows) == rows
    assert [note for note in report.data.notes if "no effect" in note] == [
        "`missing` '-999' had no effect: no cell holds it."
    ]
