"""Whether a report passes."""

from collections.abc import Iterator, Sequence
from typing import Any

from heldout.rules.judge import verdict_of
from heldout.schema.findings import SEVERITY, Finding, Stop
from heldout.schema.gate import Gate, rule_name


def conclude(findings: Sequence[Finding], gate: Gate) -> dict[str, Any]:
    """The verdict and the gate's fields."""
    return {"verdict": verdict_of(findings), **shut_by(*_stops(findings, gate))}


def shut_by(*stops: Stop) -> dict[str, Any]:
    """The gate's fields. With no stop it is open."""
    return {"passed": not stops, "reasons": tuple(stop.why for stop in stops), "stops": stops}


def _stops(findings: Sequence[Finding], gate: Gate) -> Iterator[Stop]:
    required = set(map(rule_name, gate.require))
    for name in sorted(required - {finding.rule for finding in findings}):
        yield Stop(why=f"{name} is required, but is no part of this report.")
    for finding in findings:
        name, summary = finding.rule, finding.summary
        if finding.status == "skipped" and name in required:
            yield Stop(
                why=f"{name} is required, but did not run: {summary}", rule=name, is_told=finding.broken
            )
        elif gate.fail_on == "never":
            continue
        elif finding.broken:
            yield Stop(why=f"{name}: {summary}", rule=name, is_told=True)
        elif SEVERITY[finding.status] >= SEVERITY[gate.fail_on]:
            yield Stop(why=f"{name} ({finding.status}): {summary}", rule=name, is_told=True)
