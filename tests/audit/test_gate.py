from xml.etree import ElementTree

import polars as pl
import pytest
from helpers import audit, finding, linear_table, status

import heldout

TABLE = linear_table(1000).with_columns(
    side=pl.when(pl.col("c") > 0).then(pl.lit("north")).otherwise(pl.lit("south"))
)
BIASED = TABLE.with_columns(p=3 * pl.col("a") - 2 * pl.col("b") + 2 * (pl.col("side") == "north"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A report with two leaks, one in each of two columns."""
    path = tmp_path_factory.mktemp("gate") / "report.json"
    audit(TABLE.with_columns(twice=2 * pl.col("y"), cube=pl.col("y") ** 3)).save(path)
    return path


@pytest.mark.parametrize(
    ("accept", "expected", "columns"),
    [
        (["target-leak=known, as x = y"], "accepted", {"twice", "cube"}),
        (["target-leak:twice=known"], "fail", {"cube"}),
        (["target-leak: Twice, cube=known"], "accepted", {"twice", "cube"}),
    ],
)
def test_an_acceptance_covers_only_its_columns(saved, accept, expected, columns):
    report = heldout.load(saved, accept=accept)
    found = finding(report, "target-leak")
    assert (found.status, set(found.columns), report.passed) == (expected, columns, expected == "accepted")
    assert report.unused_acceptances == ()


def test_an_acceptance_needs_a_reason_and_is_reported_when_it_matches_nothing(saved, cli):
    assert "say why" in cli("show", saved, "--accept", "drift").err
    assert (
        "The acceptance of drift matches no finding" in cli("show", saved, "--accept", "drift=seasonal").out
    )


def test_show_takes_its_gate_from_the_settings_file(saved, cli, tmp_path):
    assert cli("show", saved).code == 1
    (tmp_path / "heldout.toml").write_text('target = "y"\n[accept]\ntarget-leak = "both are known"')
    assert cli("show", saved).code == 0
    assert cli("show", saved, "--require", "contradicts-expectation").code == 1


def test_a_threshold_moves_a_rule():
    assert status(audit(BIASED, prediction="p"), "biased-errors") == "warn"
    found = finding(audit(BIASED, prediction="p", threshold={"biased_errors": 0.9}), "biased-errors")
    assert (found.status, found.threshold) == ("note", 0.9)


@pytest.mark.parametrize(
    ("limit", "passed"),
    [
        ({"rmse": 2}, True),
        ({"rmse": 1.5}, False),
        ({"r2": 0.5}, True),
        ({"r2": 0.95}, False),
        ({"cost": 100}, False),
        ({"net_cost": 120}, True),
        ({"rmse where side": 2}, False),
        (["rmse where side = 'south'=1.2"], True),
        ({"rmse where side = 'east'": 9}, False),
        ({"msle": 9}, False),
    ],
)
def test_limits(limit, passed):
    report = audit(BIASED, prediction="p", limit=limit, cost="actual - predicted", volume=100)
    assert (report.passed, status(report, "over-limit")) == (passed, "pass" if passed else "fail")


def test_check_raises_a_readable_assertion(saved):
    with pytest.raises(AssertionError, match=r"Do not rely on this score.*\n- target-leak \(fail\)"):
        heldout.load(saved).check()
    assert heldout.load(saved).check(fail_on="never") is None


def test_junit_fails_where_the_gate_does(saved, cli):
    cli("show", saved, "--junit", "results.xml")
    suite = ElementTree.parse("results.xml").find("testsuite")
    assert [case.get("name") for case in suite if case.find("failure") is not None] == ["target-leak"]
    assert (suite.get("failures"), suite.get("tests")) == ("1", str(len(heldout.load(saved).findings) + 1))
