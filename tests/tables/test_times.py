"""Times in any spelling keep their order, and a guess that could change it is refused or stated."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_table, stack


def typed(values, **reading):
    return read_table({"t": values}, Reading(**reading), time="t")


def parts(moment):
    year, week, _ = moment.isocalendar()
    return {"d": moment, "G": year, "V": week, "q": (moment.month + 2) // 3, "h": (moment.month + 5) // 6}


def months_on(months):
    return lambda start, step: datetime(start.year + step * months // 12, step * months % 12 + 1, 1)


STEPS = {
    "week": lambda start, step: start + timedelta(7 * step - start.weekday()),
    "month": months_on(1),
    "quarter": months_on(3),
    "half-year": months_on(6),
    "day": lambda start, step: start + timedelta(step),
    "moment": lambda start, step: start + timedelta(minutes=1501 * step),
}
# A tuple also has the `date_format` that the spelling needs.
SPELLINGS = {
    "week": [
        *("{G}-W{V:02}", "{G}W{V}", "{G} week {V}", "W{V:02}-{G}", "KW {V}/{G}", "{G}-{V:02}", "{G}/{V}"),
        *("{G}.{V:02}", "{G}.{V}", "{V:02}.{G}", "{V}/{G}", "{G}{V:02}", "{G}{V}", "{V:02}{G}"),
        *(("{G}-W{V:02}", "%G-W%V"), ("{G}-W{V:02}", "%Y-W%V"), ("{V}|{G}", "%V|%G")),
    ],
    "month": [
        *("{d:%Y-%m}", "{d.year}/{d.month}", "{d:%Y.%m}", "{d.year}.{d.month}", "{d:%m.%Y}", "{d:%m/%Y}"),
        *("{d:%Y%m}", "{d:%m%Y}", "{d:%YM%m}", "{d.year}m{d.month}", "{d:%b %Y}", "{d:%B, %Y}", "{d:%Y %b}"),
        *("{d:%b-%y}", "{d:%b%Y}", "{d.year}年{d.month}月", ("{d:%m.%y}", "%m.%y"), ("{d:%y%m}", "%y%m")),
    ],
    "quarter": [
        *("{d.year}Q{q}", "{d.year}-q{q}", "Q{q} {d.year}", "Q{q}'{d:%y}", "{q}Q{d:%y}", "FY{d.year} Qtr{q}"),
        *("{d.year}.{q}", "{d.year}:{q}", "{d.year}{q}"),
    ],
    "half-year": ["{d.year}H{h}", "H{h} {d.year}"],
    "day": [
        *("{d:%Y-%m-%d}", "{d.year}/{d.month}/{d.day}", "{d:%d/%m/%Y}", "{d.month}/{d.day}/{d.year}"),
        *("{d:%d.%m.%Y}", "{d:%d/%m/%y}", "{d:%d-%b-%y}", "{d:%d %B %Y}", "{d:%A, %b %d, %Y}", "{d:%d%b%Y}"),
        *("{d:%Y%m%d}", "{d:%G-W%V-%u}", "{d.year}年{d.month}月{d.day}日"),
        *(
            ("{d:%y-%m-%d}", "%y-%m-%d"),
            ("{d:%d%m%Y}", "%d%m%Y"),
            ("{d:%y%m%d}", "%y%m%d"),
            ("{d:%Y.%j}", "%Y.%j"),
        ),
    ],
    "moment": [
        *("{d:%Y-%m-%d %H:%M:%S}", "{d:%Y-%m-%dT%H:%MZ}", "{d:%m/%d/%Y %I:%M %p}", "{d:%d.%m.%Y %H:%M}"),
        *("{d:%Y%m%d%H%M}", "{d:%a, %d %b %Y %H:%M:%S} GMT"),
    ],
}


@pytest.mark.parametrize(
    ("unit", "spelling"), [(unit, each) for unit in SPELLINGS for each in SPELLINGS[unit]]
)
@settings(max_examples=3)
@given(start=st.dates(date(1975, 1, 1), date(2024, 1, 1)), seed=st.integers(0, 99))
def test_every_spelling_comes_back_as_the_same_times(unit, spelling, start, seed):
    template, date_format = spelling if isinstance(spelling, tuple) else (spelling, None)
    steps = np.random.default_rng(seed).permutation(24 if unit in ("quarter", "half-year") else 70).tolist()
    times = [STEPS[unit](datetime(start.year, start.month, start.day), step) for step in steps * 3]
    texts = [template.format(**parts(time)) for time in times]
    forms = [texts, list(map(int, texts))] if "".join(texts).isdigit() and date_format != "%y%m" else [texts]
    for values in forms:
        table = typed(values, date_format=date_format)
        assert table.frame["t"].cast(pl.Datetime("us")).to_list() == times
        periods = table.clock("t").periods
        assert (periods.unit if periods else None) == (None if unit in ("day", "moment") else unit)


@given(st.lists(st.dates(date(1950, 1, 1), date(2040, 1, 1)), min_size=2, max_size=6, unique=True), st.data())
def test_a_few_times_keep_their_order_or_are_refused(days, data):
    """With little evidence, the unit may be mistaken, but never the order."""
    unit = data.draw(st.sampled_from(["week", "month", "quarter"]))
    template = data.draw(
        st.sampled_from([s for s in SPELLINGS[unit] if isinstance(s, str) and "%y" not in s])
    )
    texts = list(dict.fromkeys(template.format(**parts(day)) for day in sorted(days)))
    try:
        table = typed(texts)
    except HeldoutError:
        return
    assert (np.diff(table.numbers("t")) > 0).all()


def test_weeks_that_look_like_decimals(column):
    values, kind, notes = column("2021.9", "2021.10", "2021.52", "2022.1", time="x")
    assert (values, kind) == (
        [date(2021, 3, 1), date(2021, 3, 8), date(2021, 12, 27), date(2022, 1, 3)],
        "time",
    )
    assert "Read as weeks" in notes
    assert column("２０２１．９", "2021.10", "2021.52", "2022.1", time="x")[0] == values
    assert column("52.2020", "07.2021", time="x")[0] == [date(2020, 12, 21), date(2021, 2, 15)]
    assert column("2021.9", "2021.10")[0] == [2021.9, 2021.1]
    assert column("2021.9", "2021.10", time="x", date_format="number")[0] == [2021.9, 2021.1]


def test_periods_that_have_been_floats():
    assert typed([2021.09, 2021.1, 2021.11]).frame["t"].dt.month().to_list() == [9, 10, 11]
    assert typed(np.float32([12.2021, 1.2022])).frame["t"].to_list() == [date(2021, 12, 1), date(2022, 1, 1)]
    assert typed([12.202, 1.2021]).frame["t"].to_list() == [date(2020, 12, 1), date(2021, 1, 1)]
    for values in ([2021.9, 2021.1, 2021.11], ["2021.9", "2021.1", "2021.11"]):
        with pytest.raises(HeldoutError, match=r"'2021\.1' on row 1, which may be month 1 or 10"):
            typed(values)


def test_a_large_file_keeps_the_zero_of_week_10(read, monkeypatch):
    monkeypatch.setattr("heldout.tables.delimited.LARGE_BYTES", 0)
    table = read("t,y\n" + "".join(f"2021.{week},1\n" for week in range(1, 30)), time="t")
    assert np.diff(table.numbers("t")).tolist() == [7] * 28


@pytest.mark.parametrize(
    "values",
    [
        [2021, 2021.25, 2021.5, 2021.75],
        [round(2021 + month / 12, 3) for month in range(24)],
        [round(2021 + tenth / 10, 1) for tenth in range(20)],
        [1.2, 2.2, 3.2],
        [1 + step / 4 for step in range(40)],
        [round(1 + step / 100, 2) for step in range(700)],
        list(range(100_000, 103_000, 7)),
        list(range(200_000, 200_100)),
        [200130, 200131, 200201],
        list(range(1_700_000_000, 1_700_000_050)),
    ],
)
def test_decimal_years_and_counts_stay_numbers(values):
    for form in (values, list(map(str, values))):
        assert typed(form).frame["t"].to_list() == values


def test_weeks_of_other_calendars_keep_their_order():
    days = [date(2020, 12, 1) + timedelta(day) for day in range(800)]
    for week in ("%U", "%W"):
        texts = [f"{day:%Y}-{day.strftime(week)}" for day in days]
        ranks = np.unique(texts, return_inverse=True)[1].tolist()
        assert np.unique(typed(texts).numbers("t"), return_inverse=True)[1].tolist() == ranks
        told = typed(texts, date_format=f"%Y-{week}").frame["t"].to_list()
        assert told[10:] == [days[texts.index(text)] for text in texts[10:]]


def test_financial_years():
    assert typed(["2010-11", "2011-12", "2012-13"]).frame["t"].dt.year().to_list() == [2010, 2011, 2012]


YEAR = [date(2024, 1, 1) + timedelta(day) for day in range(366)]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"{day:%y-%m-%d}" for day in YEAR], "its day or its year first.*%d-%m-%y or %y-%m-%d"),
        ([f"{day:%y/%m/%d}" for day in YEAR], "its day or its year first.*%d/%m/%y or %y/%m/%d"),
        ([f"{day:%y-%b-%d}" for day in YEAR], "%d-%b-%y or %y-%b-%d"),
        ([int(f"{day:%d%m%Y}") for day in YEAR], "year last.*%d%m%Y"),
        ([f"{day:%m%d%y}" for day in YEAR], "year last.*%m%d%y"),
        ([f"{day:%b-%d}" for day in YEAR], "a day with no year"),
        (["12.20", "01.21", "02.21"], "'12.20' on row 0.*`date_format`"),
        ([10.21, 11.21, 12.21, 1.22, 2.22], "may be a decimal, or a month and a year"),
        ([*(month * 10_000 + 2021 for month in range(1, 13)), 0], "'0' on row 12, which is not a date"),
        (["25/12/68", "25/12/69", "25/12/70"], "this century or the last"),
        ([f"{year}/{month:02}/01" for year in (22, 23) for month in range(1, 13)], "day or its year first"),
        ([f"{month:02}{year}" for year in (22, 23) for month in range(1, 13)], "%m%y"),
        ([f"{year}.{week}" for year in (22, 23) for week in range(1, 53)], "'22.10'.*without its last zero"),
        (["Dec-69", "Jan-70"], "this century or the last"),
        (["2021-W01", "2021-W02", "2021-W54"], "'2021-W54' on row 2, which is not a date like the others"),
        (["2021Q1", "2021Q2", "2021-W30"], "'2021-W30' on row 2"),
        ([f"{day:%d-%m-%y}" for day in YEAR] + ["31-02-24"], "'31-02-24' on row 366"),
    ],
)
def test_a_guess_that_could_change_the_order_is_refused(values, message):
    with pytest.raises(HeldoutError, match=message):
        typed(values)


def test_other_guesses_are_stated(column):
    assert "day first, with two-digit years in 1970 to 2069" in column("25/12/99", "26/01/00", time="x")[2]
    assert "Read as months" in column("202107", "202108", time="x")[2]
    assert "since day or year may come first" in column(*(f"{day:%y-%m-%d}" for day in YEAR[:20]))[2]


def test_a_format_for_other_dates_settles_nothing():
    with pytest.raises(HeldoutError, match="its day or its month first"):
        typed(["01/02/2024", "01/03/2024"], date_format="%Y-%m-%d")


@pytest.mark.parametrize(
    ("frequency", "unit"), [("W", "week"), ("W-WED", "week"), ("M", "month"), ("Q", "quarter"), ("Y", "year")]
)
def test_pandas_periods(frequency, unit):
    pd = pytest.importorskip("pandas")
    periods = pd.Series(
        [*pd.period_range("2020-11", periods=5, freq=frequency), None], dtype=f"period[{frequency}]"
    )
    table = read_table(pd.DataFrame({"t": periods}), Reading(), time="t")
    assert table.frame["t"].to_list() == [*periods[:5].dt.start_time.dt.date, None]
    assert table.clock("t").periods.unit == unit


def test_a_test_table_is_dated_together_with_the_training_table():
    table = stack(typed(["2021.8", "2021.9"]), {"t": ["2021.10", "2021.20"]})
    assert np.diff(table.numbers("t")).tolist() == [7, 7, 70]
    with pytest.raises(HeldoutError, match="not a date like the others"):
        stack(typed(["13/01/2024", "14/01/2024"]), {"t": ["01/15/2024"]})


def test_times_from_several_zones_are_in_order():
    moments = [datetime(2024, 3, 30, tzinfo=UTC) + timedelta(hours=hour) for hour in range(60)]
    zones = [ZoneInfo(name) for name in ("Europe/Berlin", "Asia/Kolkata", "America/New_York")]
    table = typed([moment.astimezone(zones[at % 3]) for at, moment in enumerate(moments)])
    assert table.frame["t"].to_list() == [moment.replace(tzinfo=None) for moment in moments]
    assert table.value("t", 0) == datetime(2024, 3, 30)


@pytest.mark.parametrize(("spelling", "date_format"), [("{:02}{}", "%m%y"), ("{1}.{0}", "%y.%m")])
def test_a_format_settles_months_with_a_short_year(spelling, date_format):
    months = [(month, year) for year in (22, 23) for month in range(1, 13)]
    table = typed([spelling.format(*each) for each in months], date_format=date_format)
    assert table.frame["t"].to_list() == [date(2000 + year, month, 1) for month, year in months]


@pytest.mark.parametrize("spelling", ["%d/%m/%y", "%d-%m-%y"])
def test_equal_steps_show_that_the_year_is_last(spelling):
    ends = [date(year, month, 1) - timedelta(1) for year in range(2012, 2024) for month in range(1, 13)]
    assert typed([day.strftime(spelling) for day in ends]).frame["t"].to_list() == ends


def test_two_months_a_year_are_enough_to_show_that_the_year_comes_last():
    assert (np.diff(typed(["012020", "072020", "012021", "072021"]).numbers("t")) > 0).all()
