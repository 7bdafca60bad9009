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


@pytest.mark.parametrize(("stores", "said"), [(40, "where store is s39"), (210, "cannot be checked")])
def test_a_limit_on_a_column_covers_its_rare_levels(stores, said):
    table = linear_table(3000).with_columns(store=pl.format("s{}", pl.int_range(pl.len()) % stores))
    table = table.with_columns(p=3 * pl.col("a") - 2 * pl.col("b") + 9 * (pl.col("store") == "s39"))
    found = finding(audit(table, prediction="p", limit={"mae where store": 8}), "over-limit")
    assert found.status == "fail"
    assert said in found.summary


def test_a_limit_on_mape_is_never_a_hundred_times_too_loose(tmp_path):
    table = TABLE.with_columns(y=pl.col("y") + 100, p=pl.col("y") + 95)
    assert not audit(table, prediction="p", limit="mape=3%").passed
    audit(table, prediction="p", limit="mape=150%").save(tmp_path / "report.json")
    assert heldout.load(tmp_path / "report.json", fail_on="never").settings.limit == {"mape": 1.5}
    with pytest.raises(heldout.HeldoutError, match="as in 3%"):
        audit(table, prediction="p", limit="mape=3")


def test_a_limit_that_a_saved_report_cannot_check_says_why(saved):
    with pytest.raises(heldout.HeldoutError, match="needs a `cost` formula"):
        heldout.load(saved, limit="cost=10")
    assert "made without" in finding(heldout.load(saved, limit="mae where side=9"), "over-limit").summary


def test_accepting_a_leak_accepts_its_damage_and_gives_the_reason_once(saved):
    assert status(heldout.load(saved), "inflated-score") == "warn"
    report = heldout.load(saved, accept="target-leak=known")
    assert status(report, "inflated-score") == "accepted"
    assert finding(report, "target-leak").summary.count("Accepted: known") == 1


def test_a_pass_says_when_the_gate_is_shut():
    report = audit(TABLE, require="future-in-train")
    assert (report.verdict, report.passed) == ("pass", False)
    assert "gate is shut: future-in-train is required" in report.summary
