import numpy as np
import polars as pl
from helpers import audit, finding, linear_table, status


def with_sides(**columns):
    """400 training rows, then 100 test rows."""
    sides = {"side": ["train"] * 400 + ["test"] * 100, **columns}
    return linear_table().hstack(pl.DataFrame(sides))


NEW_CITY = with_sides(city=["Oslo", "Rome"] * 240 + ["Lima"] * 20)


def test_a_level_that_training_lacks():
    found = finding(audit(NEW_CITY, split="column:side"), "thin-slices")
    assert found.status == "warn"
    assert found.summary == "20% of test rows have a value of city that no training row has: Lima."


def test_private_data_names_no_level():
    report = audit(NEW_CITY, split="column:side", examples=False)
    assert report.thin_slices[0].example == ()
    assert "Lima" not in finding(report, "thin-slices").summary


def test_a_thin_pair_of_common_levels():
    table = with_sides(city=["Oslo", "Rome"] * 250, size=[1, 1, 2, 2] * 100 + [1, 2] * 49 + [1, 1])
    found = finding(audit(table, split="column:side"), "thin-slices")
    assert found.status == "note"
    assert found.summary == "Too few test rows to judge: city = Rome with size = 1 (1 test row)."


def test_rare_levels_under_a_random_split_are_a_note():
    shops = np.random.default_rng(0).zipf(1.5, 500)
    report = audit(with_sides(shop=[f"s{shop}" for shop in shops]).drop("side"), categorical=["shop"])
    assert report.thin_slices[0].unseen_share >= 0.05
    assert status(report, "thin-slices") == "note"


def test_new_times_and_new_groups_are_the_point_of_their_splits():
    table = linear_table().with_columns(year=np.arange(500) // 50)
    assert status(audit(table, time="year"), "thin-slices") == "pass"
    assert status(audit(table.cast({"year": str}), same=["year"]), "thin-slices") == "pass"
