"""Formats that a library reads, and those that are refused by name."""

import gzip
import io
import pickle
import sqlite3
import sys
import tarfile
from contextlib import closing
from datetime import date

import numpy as np
import polars as pl
import pytest

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_table
from heldout.tables.packing import zstd

ARFF = """% Made up
@RELATION shops

@attribute 'the town' {Köln,'New York, NY'}
@attribute zip {01,02}
@attribute day date "yyyy-MM-dd"
@attribute 'y' numeric
@data
Köln,01,2024-01-31,1.5
% a remark, with a comma
'New York, NY', 02, 2024-02-01, ?

?,01,?,3
"""


@pytest.mark.parametrize(
    "data",
    [ARFF.encode(), ARFF.replace("\n", "\r\n").encode("utf-16"), zstd.compress(ARFF.encode())],
    ids=["plain", "windows", "packed"],
)
def test_arff(read, data):
    assert read(data).frame.to_dict(as_series=False) == {
        "the town": ["Köln", "New York, NY", None],
        "zip": ["01", "02", "01"],
        "day": [date(2024, 1, 31), date(2024, 2, 1), None],
        "y": [1.5, None, 3],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "Köln,01,?,3,5\n", "line 14: there are 5 values"),
        (ARFF + "Bonn,01,?,3\n", "cannot be read as ARFF .Bonn"),
        (ARFF + "{3 1.5}\n", "sparse ARFF.*Save it as CSV"),
        (ARFF.replace("{01,02}", "string"), "string attributes.*Save it as CSV"),
        (ARFF.partition("@data")[0], "no rows"),
    ],
    ids=lambda value: value[-20:],
)
def test_arff_that_cannot_be_read(read, text, message):
    with pytest.raises(HeldoutError, match=message):
        read(text)


SURVEY = pl.DataFrame(
    {
        "sex": [1.0, 2, 1],
        "age": [30.0, 99, None],
        "town": ["Köln", "Bonn", "Ulm"],
        "day": [date(2024, 1, 31)] * 3,
    }
)


@pytest.mark.parametrize("writer", ["write_dta", "write_sav", "write_xport"])
def test_stata_spss_and_sas(read, tmp_path, writer):
    getattr(pytest.importorskip("pyreadstat"), writer)(SURVEY, str(tmp_path / "saved"))
    data = (tmp_path / "saved").read_bytes()
    assert read(data).frame.rows() == read(gzip.compress(data)).frame.rows() == SURVEY.rows()
    with pytest.raises(HeldoutError, match="cannot be read as a file of"):
        read(data[:200])


def test_an_old_stata_file_from_another_writer(read):
    pytest.importorskip("pyreadstat")
    pd, saved = pytest.importorskip("pandas"), io.BytesIO()
    frame = pd.DataFrame({"kind": pd.Categorical(["low", "high"]), "y": [1.5, None]})
    frame.to_stata(saved, version=114, write_index=False)
    assert read(saved.getvalue()).frame.rows() == [("low", 1.5), ("high", None)]


def test_codes_become_labels_only_where_all_have_one(read, tmp_path):
    labels = {"sex": {1: "female", 2: "male"}, "age": {99: "no answer"}}
    pytest.importorskip("pyreadstat").write_sav(SURVEY, str(tmp_path / "saved"), variable_value_labels=labels)
    table = read((tmp_path / "saved").read_bytes())
    assert table.frame["sex", "age"].rows() == [("female", 30), ("male", 99), ("female", None)]
    assert "kept as values: 'age'" in " ".join(table.notes)
    assert read((tmp_path / "saved").read_bytes(), target="sex").frame["sex"].to_list() == [1, 2, 1]


@pytest.mark.parametrize(
    ("start", "name"),
    [(b"<stata_dta>", "Stata"), (b"$FL2@(#)", "SPSS"), (bytes(12) + b"\xc2\xea\x81\x60", "SAS")],
)
def test_the_extra_is_named(read, monkeypatch, start, name):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(HeldoutError, match=rf"{name}.*heldout\[readstat\]"):
        read(start)


def database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("create table t (y)")


def tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("table.csv"))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("Avro", SURVEY.write_avro),
        ("ORC", lambda path: pytest.importorskip("pyarrow.orc").write_table(SURVEY.to_arrow(), path)),
        ("NumPy", lambda path: np.save(path, np.ones(3))),
        ("pickle", lambda path: path.write_bytes(pickle.dumps([1]))),
        ("SQLite", database),
        ("tar", tar),
        ("LIBSVM", lambda path: path.write_text("1.5 1:0.5 2:1 7:3\n2.5 1:0.1 3:1 7:2\n")),
    ],
)
def test_other_formats_are_refused_by_name(read, tmp_path, name, write):
    write(tmp_path / "saved.npy")
    with pytest.raises(HeldoutError, match=f"{name}.*which heldout does not read"):
        read((tmp_path / "saved.npy").read_bytes())


@pytest.mark.parametrize("name", ["ORC", "BMI", "CDF", "Obj", "MZ", "X"])
def test_a_column_name_is_not_taken_for_a_format(read, name):
    assert read(f"{name},y\n1,2\n").frame.columns == [name, "y"]


def test_a_file_that_states_too_many_rows_is_refused(read, tmp_path):
    pytest.importorskip("pyreadstat").write_sav(SURVEY, str(tmp_path / "saved"))
    data = (tmp_path / "saved").read_bytes()
    with pytest.raises(HeldoutError, match="or more, and the limit"):
        read(data[:80] + (21_000_000).to_bytes(4, "little") + data[84:])


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc_stream])
@pytest.mark.parametrize(
    ("cells", "message"), [(["a"] * 5000, "or more, and"), (["a" * 100] * 500, "of text")]
)
def test_a_typed_file_cannot_outgrow_its_limits(read, monkeypatch, write, cells, message):
    monkeypatch.setattr("heldout.tables.limits.ALWAYS_TYPED_CELLS", 1000)
    monkeypatch.setattr("heldout.tables.limits.TYPED_CELLS_A_BYTE", 0)
    write(pl.DataFrame({"x": cells}), saved := io.BytesIO())
    with pytest.raises(HeldoutError, match=message):
        read(saved.getvalue())


def test_a_large_parquet_file_is_read_as_a_small_one_is(tmp_path, monkeypatch):
    names = ["*", "^a.*$", *(f"x{at}" for at in range(11))]
    frame = pl.DataFrame({name: [f"{at} of {row}" for row in range(9)] for at, name in enumerate(names)})
    frame.write_parquet(tmp_path / "wide.parquet", row_group_size=4)
    monkeypatch.setattr("heldout.tables.stored._MANY_CELLS", 1)
    found = read_table(tmp_path / "wide.parquet", Reading()).frame
    assert (found.columns, found.rows()) == (names, frame.rows())
