import numpy as np
import pandas as pd
import pytest

from heldout.models.feed import Feed


@pytest.mark.parametrize("last", ["float64", "Float64", "int64"])
def test_many_rows_are_taken_as_pandas_takes_them(last):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(99, size=(500, 3)) * 1.0, columns=["a", 7, "c"]).astype({"c": last})
    data.index = pd.Index(random.permutation(500), name="id")
    rows, donors = random.integers(500, size=(2, 100_000))
    expected = data.take(rows).assign(a=data["a"].to_numpy()[donors])
    pd.testing.assert_frame_equal(Feed(data, ("a", "7", "c")).take(rows, {"a": donors}), expected)
