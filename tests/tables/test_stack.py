import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heldout.schema.reading import Reading
from heldout.tables import read_table, stack

POOLS = [["1", "2", "A", "B", "NA", ""], ["1.50", "2", "NA", ""], ["007", "12", ""], ["2024-01-31", "NA", ""]]


def stacked(train, test):
    return stack(read_table(train, Reading()), read_table(test, Reading()))


@given(rows=st.lists(st.tuples(*map(st.sampled_from, POOLS)), min_size=2, max_size=8), data=st.data())
def test_types_come_out_as_from_one_file(read, rows, data):
    cut = data.draw(st.integers(1, len(rows) - 1))
    lines = [f"0.5,{','.join(row)}\n" for row in rows]
    whole, train, test = (
        read("y,a,b,c,d\n" + "".join(part), header_line=1) for part in (lines, lines[:cut], lines[cut:])
    )
    both = stack(train, test)
    assert both.types == whole.types
    assert both.frame.rows() == whole.frame.rows()


def test_columns_are_matched_by_folded_name_and_places_name_the_file(read):
    train = read("model year,y\n70,1\n71,2\n", "train.csv")
    test = read("Y;guess;Model_Year\n3,5;3,25;72\n", "test.csv")
    both = stack(train, test)
    assert both.frame.to_dict(as_series=False) == {
        "model year": [70, 71, 72],
        "y": [1, 2, 3.5],
        "guess": [None, None, 3.25],
    }
    assert [both.places.describe(row) for row in (0, 2)] == ["train.csv line 2", "test.csv line 2"]
    assert "Absent from train.csv, and so missing in its rows: 'guess'." in both.notes


def test_rows_taken_before_stacking_stay_in_step(read):
    train = read("a,y\nx,1\nz,2\nw,3\n", "train.csv").take(np.array([2, 0]))
    assert stack(train, read("a,y\n1.50,4\n")).frame["a"].to_list() == ["w", "x", "1.50"]


def test_text_is_judged_on_all_rows(read):
    def patients(rows):
        return read("id,y\n" + "".join(f"p{row % 30},{row}\n" for row in range(rows)))

    assert patients(30).types["id"] == "text"
    both = stack(patients(300), patients(30))
    assert both.types["id"] == "category"
    assert "free text" not in " ".join(both.notes)


def test_pandas_keeps_the_training_dtypes():
    pd = pytest.importorskip("pandas")
    train = pd.DataFrame({"c": pd.Categorical(["x", "y", "z"]), "n": [1, 2, 3], "f": np.ones(3, "float32")})
    test = pd.DataFrame({"f": [2.0, 3.0], "N": [4.0, 5.0], "c": pd.Categorical(["z", "y"])})
    native = stacked(train, test).native.data
    assert native.dtypes.equals(train.dtypes)
    assert native["c"].cat.codes.tolist() == [0, 1, 2, 2, 1]
    assert native["n"].tolist() == [1, 2, 3, 4, 5]

    both = stacked(train, test.assign(c=["z", "new"], N=[4.5, None]))
    assert both.native.data["c"].dtype == train["c"].dtype
    assert both.native.data["n"][3] == 4.5
    assert both.frame["c"][4] == "new"
    assert "reach the model as missing: 'c'" in " ".join(both.notes)
    assert stacked(train, pl.DataFrame({"c": ["y"], "n": [4], "f": [2]})).native.data.dtypes.equals(
        train.dtypes
    )


def test_polars_and_arrow_keep_the_training_dtypes():
    pytest.importorskip("pyarrow")
    train = pl.DataFrame({"c": ["x", "y"], "n": [1, 2]}, {"c": pl.Enum(["y", "x"]), "n": pl.Int8})
    test = pl.DataFrame({"n": [3], "c": ["y"]})
    native = stacked(train, test).native.data
    assert (native.schema, native.rows()) == (train.schema, [("x", 1), ("y", 2), ("y", 3)])
    arrow = stacked(train.to_arrow(), test.to_arrow()).native.data
    assert arrow.schema.types == train.to_arrow().schema.types
    assert arrow.to_pydict() == native.to_dict(as_series=False)


def test_arrays_are_stacked_without_y():
    both = stacked((np.zeros((2, 2), "float32"), [1, 2]), (np.ones((1, 2), "float32"), [3]))
    assert both.native.data.tolist() == [[0, 0], [0, 0], [1, 1]]
    assert both.native.data.dtype == np.float32
    assert both.places.describe(2) == "test array row 0"


def test_training_dates_settle_the_order_in_a_test_source(read, tmp_path):
    train = read("day,y\n30/01/2024,1\n31/01/2024,2\n", "train.csv", time="day")
    (tmp_path / "test.csv").write_text("day,y\n01/02/2024,3\n")
    assert str(stack(train, tmp_path / "test.csv").frame["day"][2]) == "2024-02-01"
    serials = read("day,y\n45322,1\n", time="day")
    assert str(stack(serials, {"day": [45323], "y": [2]}).frame["day"][1]) == "2024-02-01"
