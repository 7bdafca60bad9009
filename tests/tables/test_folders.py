"""A folder is read as its own format defines it, in memory and as partitions."""

import sys
from datetime import date

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_cells
from heldout.tables.partitions import parquet_files, parquet_partitions

PART = pl.DataFrame({"y": [1.5, 2.5]})


def write(folder, *names, frame=PART):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.write_csv(folder / name) if name.endswith(".csv") else frame.write_parquet(folder / name)


def in_memory(source):
    return read_cells(source, Reading()).frame


def in_partitions(source):
    return pl.concat(partition.read() for partition in parquet_partitions(source)[0])


both_ways = pytest.mark.parametrize("rows", [in_memory, in_partitions])


@both_ways
@pytest.mark.parametrize("pattern", ["", "**/*.parquet"])
def test_hidden_and_temporary_folders_are_left_out(tmp_path, rows, pattern):
    folder = tmp_path / "_runs" / "sales"
    write(folder, "a.parquet", "_temporary/0/a.parquet", ".ipynb_checkpoints/a.parquet")
    assert_frame_equal(rows(folder / pattern), PART)
    assert "'.ipynb_checkpoints', '_temporary'" in read_cells(folder, Reading()).notes[-1]


@both_ways
@pytest.mark.parametrize("pattern", ["", "*/*/*/*.parquet", "**/*.parquet"])
def test_only_folders_beneath_the_given_one_are_columns(tmp_path, rows, pattern):
    folder = tmp_path / "run=3" / "y=0" / "sales"
    write(
        folder,
        "month=01/day=2024-01-05/shop=a%2Fb/0.parquet",
        "month=02/day=2024-02-05/shop=__HIVE_DEFAULT_PARTITION__/0.parquet",
    )
    assert rows(folder / pattern).rows()[1:3] == [
        (2.5, 1, date(2024, 1, 5), "a/b"),
        (1.5, 2, date(2024, 2, 5), None),
    ]
    assert_frame_equal(rows(folder / pattern), pl.read_parquet(folder))


def test_a_glob_of_text_files_keeps_the_folders_columns_unrounded(tmp_path):
    write(tmp_path, "week=2021.1/a.csv", "week=2021.10/a.csv")
    assert in_memory(tmp_path / "*" / "a.csv")["week"].to_list() == ["2021.1"] * 2 + ["2021.10"] * 2


@both_ways
def test_a_file_outside_the_partitions_is_refused(tmp_path, rows):
    write(tmp_path, "shop=a/0.parquet", "all.parquet")
    with pytest.raises(HeldoutError, match="not partitioned by the same columns"):
        rows(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "message"), [("", "differ in the columns"), ("*", "not parts of one table")]
)
def test_different_tables_are_not_joined(tmp_path, pattern, message):
    write(tmp_path, "orders.parquet")
    write(tmp_path, "shops.parquet", frame=pl.DataFrame({"shop": ["a"]}))
    with pytest.raises(HeldoutError, match=message):
        in_memory(tmp_path / pattern)


@both_ways
@pytest.mark.parametrize("pattern", ["", "data", "data/*.parquet", ".."])
@pytest.mark.parametrize(
    ("log", "name"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")]
)
def test_a_table_with_a_log_that_is_not_read_is_refused_by_name(tmp_path, rows, pattern, log, name):
    write(tmp_path / "sales", "data/0.parquet", log)
    with pytest.raises(HeldoutError, match=f"{name} table.*Export its current rows"):
        rows(tmp_path / "sales" / pattern)


def test_a_delta_table_is_read_by_its_log(tmp_path):
    deltalake = pytest.importorskip("deltalake")
    frame = pl.DataFrame({"y": range(100), "shop": ["a", "b c"] * 50})
    deltalake.write_deltalake(tmp_path, frame, partition_by="shop")
    deltalake.DeltaTable(tmp_path).delete("y < 23")
    assert_frame_equal(in_memory(tmp_path).sort("y"), frame[23:])
    assert not parquet_files(tmp_path)
    for part in ("shop=a", "*/*.parquet"):
        with pytest.raises(HeldoutError, match=r"Delta table.*Name that folder itself"):
            in_memory(tmp_path / part)


def test_a_delta_table_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    write(tmp_path, "0.parquet", "_delta_log/0.json")
    with pytest.raises(HeldoutError, match=r"Delta table.*heldout\[delta\]"):
        in_memory(tmp_path)


@both_ways
def test_a_folder_has_the_rows_that_pyarrow_finds(tmp_path, rows):
    write(tmp_path, "sales/a.parquet", "sales/000001_0", "sales/.staging_x=1/a.parquet", "more/a.parquet")
    (tmp_path / "sales/linked").symlink_to(tmp_path / "more")
    expected = pytest.importorskip("pyarrow.parquet").read_table(tmp_path / "sales").num_rows
    (tmp_path / "more/loop").symlink_to(tmp_path / "sales")
    assert len(rows(tmp_path / "sales")) == expected == 6
