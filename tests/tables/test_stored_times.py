"""Times in Parquet and Arrow that Polars alone would misread, or panic at."""

from datetime import date, datetime, timedelta, timezone

import polars as pl
import pytest

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_table, stack
from heldout.tables.partitions import parquet_partitions

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

INDIA = timezone(timedelta(hours=5, minutes=30))
STAMPS = [datetime(2024, 1, 1, tzinfo=INDIA) + timedelta(hours=hour) for hour in range(48)]
IN_INDIA = pa.table({"t": pa.array(STAMPS, pa.timestamp("us", "+05:30")), "y": range(48)})


@pytest.fixture(autouse=True)
def _as_in_a_new_process(monkeypatch):
    monkeypatch.setenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "")  # so that it is restored
    monkeypatch.delenv("POLARS_IGNORE_TIMEZONE_PARSE_ERROR")


@pytest.mark.parametrize("form", ["parquet", "folder", "new_file", "new_stream", "arrow", "pandas"])
def test_a_zone_that_is_an_offset(tmp_path, form):
    source = tmp_path / "t.parquet"
    if form in ("parquet", "folder"):
        pq.write_table(IN_INDIA, source)
        source = tmp_path if form == "folder" else source
    elif form.startswith("new"):
        with getattr(pa.ipc, form)(source, IN_INDIA.schema) as writer:
            writer.write(IN_INDIA)
    else:
        source = IN_INDIA if form == "arrow" else IN_INDIA.to_pandas()
    table = read_table(source, Reading(), time="t")
    for each in (table, stack(table, source), stack(table, {"t": ["2024-02-01 00:00+05:30"]})):
        assert each.frame["t"][0] == datetime(2023, 12, 31, 18, 30)
        assert str(each.value("t", 0)) == "2024-01-01 00:00:00+05:30"


def test_splitting_keeps_the_offset(cli):
    pq.write_table(IN_INDIA, "t.parquet")
    assert cli("split", "t.parquet", "--time", "t", "--test-from", "2024-01-02", "--out", "out").code == 0
    assert pq.read_table("out/test.parquet") == IN_INDIA.slice(24)


def test_far_dates_as_spark_writes_them(tmp_path):
    times = [datetime(2024, 3, 31, 1, 30), datetime(9999, 12, 31), datetime(1500, 1, 1)]
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"t": times}), path, use_deprecated_int96_timestamps=True, store_schema=False)
    try:
        table = read_table(path, Reading())
    except HeldoutError as error:
        if pl.__version__.startswith("1.") and "Upgrade Polars" in str(error):
            return
        raise
    assert table.frame["t"].to_list() == times
    assert parquet_partitions(path)[0][0].read()["t"].to_list() == times


def test_real_nanoseconds_are_read(tmp_path):
    times = pa.array([1_700_000_000_000_000_001, 1_700_000_001_000_000_008], pa.timestamp("ns"))
    pq.write_table(pa.table({"t": times}), tmp_path / "t.parquet", store_schema=False)
    assert read_table(tmp_path / "t.parquet", Reading()).frame["t"].dt.second().to_list() == [20, 21]


@pytest.mark.skipif(not hasattr(pl, "Extension"), reason="An older Polars gives the periods' numbers.")
@pytest.mark.parametrize("frequency", ["D", "W", "W-WED", "M", "Q"])
def test_pandas_periods_in_parquet(tmp_path, frequency):
    pd = pytest.importorskip("pandas")
    periods = pd.period_range(date(1969, 12, 20), periods=5, freq=frequency)
    pd.DataFrame({"t": periods}).to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", Reading(), time="t")
    assert table.frame["t"].to_list() == list(periods.start_time.date)
