import polars as pl
import pytest
from helpers import audit, finding, linear_table


@pytest.mark.parametrize(("blunder", "status"), [(4, "pass"), (100, "warn")])
def test_a_score_that_rests_on_one_row_is_a_warning(blunder, status):
    truth = 3 * pl.col("a") - 2 * pl.col("b")
    report = audit(
        linear_table(300).with_columns(p=truth + blunder * (pl.int_range(pl.len()) == 7)), prediction="p"
    )
    found = finding(report, "small-test-set")
    assert (found.status, "One wild prediction makes 97%" in found.summary) == (status, status == "warn")
    assert "Half of the predictions are within 0.6" in report.to_html()


def test_an_outlier_among_the_actual_values_is_a_note():
    table = linear_table(300).with_columns(p=3 * pl.col("a") - 2 * pl.col("b"))
    report = audit(table.with_columns(pl.col("y") + 100 * (pl.int_range(pl.len()) == 7)), prediction="p")
    assert finding(report, "small-test-set").status == "note"
