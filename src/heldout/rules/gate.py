"""Whether a report passes."""

from collections.abc import Sequence
from typing import Any

from heldout.rules.catalog import find_rule
from heldout.rules.judge import run_rules, verdict_of
from heldout.rules.overrides import Overrides, accepted_rule
from heldout.rules.rule import M, Rule
from heldout.schema.findings import SEVERITY, Finding
from heldout.schema.gate import Gate


def check_rule_names(gate: Gate) -> None:
    """Catch a mistyped rule before the work starts."""
    for name in (*gate.require, *gate.threshold, *map(accepted_rule, gate.accept)):
        find_rule(name)


def conclude(rules: Sequence[Rule[M]], measured: M, gate: Gate) -> dict[str, Any]:
    """The fields of a judgement, but for its summary."""
    overrides = Overrides(gate)
    findings = run_rules(rules, measured, overrides)
    reasons = _reasons_to_stop(findings, gate)
    return {
        "verdict": verdict_of(findings),
        "passed": not reasons,
        "reasons": tuple(reasons),
        "findings": findings,
        "unused_acceptances": overrides.unused({rule.name for rule in rules}),
    }


def _reasons_to_stop(findings: Sequence[Finding], gate: Gate) -> list[str]:
    required = {find_rule(name).name for name in gate.require}
    reasons = [
        f"{name} is required, but is no part of this report."
        for name in sorted(required - {f.rule for f in findings})
    ]
    for finding in findings:
        if finding.status == "skipped" and finding.rule in required:
            reasons.append(f"{finding.rule} is required, but did not run: {finding.summary}")
        elif gate.fail_on == "never":
            continue
        elif finding.broken:
            reasons.append(f"{finding.rule}: {finding.summary}")
        elif SEVERITY[finding.status] >= SEVERITY[gate.fail_on]:
            reasons.append(f"{finding.rule} ({finding.status}): {finding.summary}")
    return reasons
