from functools import partial

import numpy as np
import polars as pl
import pytest
from helpers import finding, linear_table

import heldout

TABLE = linear_table(100).with_columns(p=3 * pl.col("a") - 2 * pl.col("b"))


def under(*rules, **settings):
    return heldout.audit(TABLE, target="y", prediction="p", rules=rules, **settings)


def never_negative(report):
    """No prediction is below zero."""
    assert report.rows()["predicted"].min() >= 0, "A prediction is negative."


@pytest.mark.parametrize(
    ("result", "status", "passed"),
    [
        (None, "pass", True),
        (np.True_, "pass", True),
        (False, "fail", False),
        ("Too rough.", "fail", False),
        (("warn", "Rather rough."), "warn", True),
        (np.nan, "skipped", False),
        (0, "skipped", False),
        ("", "skipped", False),
        (("awful", "Rough."), "skipped", False),
    ],
)
def test_what_a_rule_gives_decides(result, status, passed):
    report = under(lambda report: result)
    assert (finding(report, "own-rule-1").status, report.passed) == (status, passed)


def test_a_rule_that_raises_is_named_and_is_no_pass():
    def clumsy(report):
        return report.metrics["rsme"]

    report = under(clumsy)
    assert (report.verdict, report.passed) == ("warn", False)
    assert "Your rule clumsy failed. KeyError: 'rsme'" in report.reasons[0]


def test_its_finding_is_saved_and_gated_again_without_its_code(tmp_path):
    under(never_negative).save(path := tmp_path / "r.json")
    assert heldout.load(path, fail_on="warn").reasons == ("never-negative (fail): A prediction is negative.",)
    assert heldout.load(path, accept={"never-negative": "Losses are possible."}).passed


def test_it_can_block_a_promotion():
    sides = {"target": "y", "champion": "c", "challenger": "p"}
    assert heldout.compare(TABLE, **sides).decision == "promote"
    assert heldout.compare(TABLE, **sides, rules=[never_negative]).decision == "keep"


def test_it_cannot_take_the_place_of_a_built_in_rule():
    def target_leak(report):
        return True

    with pytest.raises(heldout.HeldoutError, match="a rule called target-leak already"):
        under(target_leak)


def test_one_function_serves_under_two_names():
    def below(report, most):
        return report.metrics["rmse"].value < most

    loose, tight = partial(below, most=100), partial(below, most=0)
    loose.__name__, tight.__name__ = "loose", "tight"
    report = under(loose, tight)
    assert [finding(report, name).status for name in ("loose", "tight")] == ["pass", "fail"]


def test_rows_that_a_rule_gives_by_mistake_stay_out_of_the_report():
    assert "gave a DataFrame." in under(lambda report: report.rows()).own_rules[0].summary
