import numpy as np
import polars as pl
import pytest
from helpers import finding
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import heldout
from benchmarks.stages import only_stages_of


@only_stages_of("twins-across-split")
def audit(model, copies, seed):
    """Of 60 test rows, so many are in training too."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(300, 3))
    table = pl.DataFrame(
        {"a": x[:, 0], "b": x[:, 1], "c": x[:, 2], "y": x.sum(axis=1) + random.normal(size=300)}
    )
    train, test = pl.concat([table[:240], table.tail(copies)]), table[240:]
    return heldout.audit(train, test=test, target="y", model=model, seed=seed)


@pytest.mark.parametrize("seed", [2, 3])  # in which the gap could be chance
def test_a_small_test_that_is_half_copies_does_not_pass_a_model_that_recalls(seed):
    report = audit(KNeighborsRegressor(8), 30, seed)
    assert finding(report, "twins-across-split").status == "warn"
    assert report.trust.sentence == "Not yet: test rows have copies in training."


def test_copies_that_gain_a_line_nothing_stay_a_note():
    assert finding(audit(LinearRegression(), 30, 0), "twins-across-split").status == "note"
