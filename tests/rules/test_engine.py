import pytest

from heldout.api.kinds import every_rule
from heldout.rules.judge import run_rules, verdict_of
from heldout.rules.overrides import Overrides
from heldout.rules.rule import SECTIONS, Outcome, Rule
from heldout.schema.findings import Measured
from heldout.schema.gate import Gate

RULES = every_rule()
NO_OVERRIDES = Overrides(Gate())


def made_up(name, *outcomes, needs=()):
    return Rule(name, "good", needs, "", 0, lambda measured, threshold: outcomes)


@pytest.mark.parametrize("name", RULES)
def test_every_rule_is_documented(cli, name):
    assert tuple(RULES[name].sections) == SECTIONS
    assert RULES[name].title.endswith(".")
    assert "Remedy" in cli("rules", name).out


def test_a_missing_measurement_skips_the_rule_with_its_reason():
    rule = made_up("a", Outcome("pass", "Fine."), needs=("twins",))
    (finding,) = run_rules([rule], Measured(skipped={"twins": "No keys."}), NO_OVERRIDES)
    assert (finding.status, finding.summary) == ("skipped", "No keys.")


def test_a_broken_check_is_no_pass_and_loses_nothing_else():
    raising = Rule("a", "good", (), "", 0, lambda measured, threshold: 1 / 0)
    findings = run_rules([raising, made_up("b", Outcome("pass", "Fine."))], Measured(), NO_OVERRIDES)
    assert [(finding.status, finding.broken) for finding in findings] == [("skipped", True), ("pass", False)]
    assert verdict_of(findings) == "warn"


def test_findings_are_told_under_their_first_cause_unless_graver():
    rules = [
        made_up("cause", Outcome("warn", "Cause.")),
        made_up("effect", Outcome("warn", "Effect.", because=["cause"])),
        made_up("remote", Outcome("note", "Remote.", because=["effect"])),
        made_up("graver", Outcome("fail", "Graver.", because=["cause"])),
    ]
    assert [finding.cause for finding in run_rules(rules, Measured(), NO_OVERRIDES)] == [
        None,
        "cause",
        "cause",
        None,
    ]


def test_a_rule_sees_only_what_it_declares():
    class Two(Measured):
        first: int = 1
        second: int = 2

    def judge(measured, threshold):
        return Outcome("pass", f"{measured.first + measured.second}")

    rules = [
        Rule("a", "good", ("first",), "", 0, judge),
        Rule("b", "good", ("first",), "", 0, judge, ("second",)),
    ]
    assert [finding.broken for finding in run_rules(rules, Two(stages=["first"]), NO_OVERRIDES)] == [
        True,
        False,
    ]
