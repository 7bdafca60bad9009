import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import read_table

pd = pytest.importorskip("pandas")


def read(source, target=None, time=None, **settings):
    return read_table(source, Reading(**settings), target=target, time=time)


def test_pandas_dtypes_and_the_frame_is_left_alone():
    frame = pd.DataFrame(
        {
            0: pd.array([1, None], "Int64"),
            " flag ": pd.array([True, None], "boolean"),
            "level": pd.Categorical([2, None], categories=[1, 2]),
            "single": np.array([0.5, np.inf], "float32"),
            "mixed": [1.5, "?"],
            "exact": [Decimal("1.25"), None],
            "word": ["NA", None],
            "at": pd.to_datetime(["2024-01-01 01:30+01:00", None]),
            "wait": pd.to_timedelta(["90s", None]),
        }
    )
    before = frame.copy()
    table = read(frame)
    assert table.frame.rows() == [
        (1, "true", "2", 0.5, 1.5, 1.25, "NA", datetime(2024, 1, 1, 0, 30), 90),
        (None,) * 9,
    ]
    assert table.frame.columns[:2] == ["0", "flag"]
    assert table.native.data is frame
    assert table.native.labels["0"] == 0
    pd.testing.assert_frame_equal(frame, before)


def test_pandas_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import pandas as pd
from heldout.schema.reading import Reading
from heldout.tables import read_table, stack
frame = pd.DataFrame({"a": pd.array([1, None], "Int64"), "b": ["x", None], "c": pd.Categorical(["u", "v"])})
table = read_table(frame, Reading())
assert stack(table, table).frame.rows() == [(1, "x", "u"), (None, None, "v")] * 2
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_kind_of_frame_gives_the_same_table():
    pa = pytest.importorskip("pyarrow")
    columns = {"n": [1, None], "x": [0.5, float("nan")], "s": ["a", None], "d": [date(2024, 1, 2), None]}
    arrow = pa.table(columns)
    kinds = [columns, pl.DataFrame(columns), pl.LazyFrame(columns), arrow, pd.DataFrame(columns)]
    for source in [*kinds, arrow.to_pandas(types_mapper=pd.ArrowDtype), arrow.to_pylist()]:
        assert read(source).frame.rows() == [(1, 0.5, "a", date(2024, 1, 2)), (None,) * 4]


def test_arrays_are_named_by_position_or_by_names():
    array = np.array([[1.0, np.nan], [3.0, 4.0]])
    assert read(array).frame.to_dict(as_series=False) == {"x0": [1, 3], "x1": [None, 4]}
    assert read(array, names="a,b").native.labels == {"a": 0, "b": 1}
    assert read(array, categorical="x0").frame["x0"].to_list() == ["1", "3"]
    assert np.isnan(array[0, 1])
    assert array.flags.writeable


def test_y_is_the_last_column_and_no_part_of_the_native_data():
    inputs, y = pd.DataFrame({"a": [1, 2]}), pd.Series([3.0, 4.0], name="price")
    assert read((inputs, y)).frame.columns == read((inputs, y.to_frame())).frame.columns == ["a", "price"]
    assert read((inputs, y), target="cost").frame.columns == ["a", "cost"]
    for plain in ([3, 4], np.array([[3], [4]]), pl.Series([3, 4])):
        table = read((inputs, plain))
        assert table.frame.to_dict(as_series=False) == {"a": [1, 2], "y": [3, 4]}
        assert list(table.native.labels) == ["a"]
    assert not read((inputs, y)).notes
    assert "paired by position" in read((inputs, y[::-1])).notes[0]


def test_an_index_is_a_column_only_when_it_is_asked_for():
    frame = pd.DataFrame({"y": [1, 2]}, index=pd.date_range("2024-01-01", periods=2, name="day"))
    assert read(frame).types == {"y": "number"}
    assert read(frame, time="day").types == {"y": "number", "day": "time"}


def test_digits_stored_as_strings_are_codes_unless_they_are_the_target():
    frame = pl.DataFrame({"zip": ["90210", "10001"], "y": ["1", "2"], "hp": ["130", "?"]})
    assert read(frame, target="y").types == {"zip": "category", "y": "number", "hp": "number"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((np.ones((3, 2)), np.ones(2)), "3 rows but y has 2"),
        ((np.ones((3, 2)), np.ones((3, 2))), r"shape \(3, 2\)"),
        (({"y": [1, 2]}, [1, 2]), "already has a column 'y'"),
        (np.ones((2, 2, 2)), r"shape \(2, 2, 2\)"),
        ({"a": [1], "b": [1, 2]}, "different lengths"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "more than one column 'a'"),
        (pd.DataFrame({"a": []}), "no rows"),
        (42, "not a table"),
    ],
)
def test_bad_sources_are_refused(source, message):
    with pytest.raises(HeldoutError, match=message):
        read(source)


def test_float_levels_have_one_spelling():
    values = [1e-7, 0.5, 2.0, 1e22]
    table = read_table(pd.DataFrame({"a": pd.Categorical(values), "b": values}), Reading(categorical=["b"]))
    assert table.frame["a"].to_list() == table.frame["b"].to_list() == ["1e-7", "0.5", "2", "1e+22"]
