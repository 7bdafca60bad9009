import numpy as np
import polars as pl
import pytest
from helpers import audit, linear_table, status

from heldout.schema.reading import Reading
from heldout.tables import read_table

RULE = "conflicting-twins"
TABLE = linear_table(400)
REENTERED = pl.concat([TABLE, TABLE[:100].with_columns(y=pl.col("y") + 10)])


def test_distinct_rows_pass():
    report = audit(TABLE)
    assert status(report, RULE) == "pass"
    assert report.conflicts.hard_floor == 0


def test_records_that_disagree_widely_warn_whatever_their_ids():
    report = audit(REENTERED.with_row_index("id"))
    assert status(report, RULE) == "warn"
    assert (report.conflicts.groups, report.conflicts.rows) == (100, 200)
    assert report.conflicts.hard_floor == pytest.approx((200 * 5**2 / 500) ** 0.5)
    low, high = report.conflicts.examples[0]
    assert float(high.values["y"]) - float(low.values["y"]) == pytest.approx(10)


def test_the_floor_is_weighted():
    report = audit(REENTERED.with_columns(w=np.r_[[1.0] * 400, [4.0] * 100]), weight="w", examples=False)
    assert report.conflicts.hard_floor == pytest.approx((100 * (8**2 + 4 * 2**2) / 800) ** 0.5)
    assert not report.conflicts.examples


def test_a_slight_disagreement_is_a_note():
    assert status(audit(pl.concat([TABLE, TABLE[:5].with_columns(y=pl.col("y") + 1)])), RULE) == "note"


@pytest.mark.parametrize("step", [1, 0.2])
def test_few_distinct_values_pass(step):
    report = audit(linear_table(1000).with_columns((pl.col("a", "b", "c") / step).round()))
    assert report.conflicts.groups > 20
    assert status(report, RULE) == "pass"


def test_many_cases_of_each_shop_pass():
    shops = linear_table(40)[np.arange(40).repeat(10)]
    assert status(audit(shops.with_columns(pl.col("y") + TABLE["c"])), RULE) == "pass"


@pytest.mark.parametrize(
    ("name", "groups", "floor"), [("Concrete_Data.xls", 9, 0.911), ("winequality-red.csv", 0, 0)]
)
def test_public_tables(public_data, name, groups, floor):
    report = audit(public_data / name, target=list(read_table(public_data / name, Reading()).types)[-1])
    assert report.conflicts.groups == groups
    assert report.conflicts.hard_floor == pytest.approx(floor, abs=5e-4)
    assert status(report, RULE) != "warn"
