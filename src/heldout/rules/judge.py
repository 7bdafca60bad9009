"""Run rules over measurements, and reach a verdict."""

from collections.abc import Sequence

from heldout.rules.overrides import Overrides
from heldout.rules.rule import M, Outcome, Rule
from heldout.rules.withholding import withheld
from heldout.schema.exceptions import describe
from heldout.schema.findings import SEVERITY, Finding, Verdict


def run_rules(rules: Sequence[Rule[M]], measured: M, overrides: Overrides) -> tuple[Finding, ...]:
    judged = [_run(rule, measured, overrides) for rule in rules]
    alarms = {finding.rule for finding, _ in judged if finding.is_alarm}
    judged = [
        (withheld(rule, finding, told, alarms) or finding, told)
        for rule, (finding, told) in zip(rules, judged, strict=True)
    ]
    findings = {finding.rule: finding for finding, _ in judged}
    explained_by = {
        finding.rule: finding.cause or _cause(finding, told, findings) for finding, told in judged
    }
    return tuple(
        finding.model_copy(
            update={
                "cause": _root_cause(finding.rule, explained_by),
                "after": _after(finding, told, findings),
            }
        )
        for finding, told in judged
    )


def verdict_of(findings: Sequence[Finding]) -> Verdict:
    if any(finding.status == "fail" for finding in findings):
        return "fail"
    return "warn" if any(finding.status == "warn" or finding.broken for finding in findings) else "pass"


def unfounded(rule: Rule[M], measured: M) -> Finding | None:
    """The rule's finding, if the record lacks what it needs and does not say why."""
    lacking = [name for name in rule.needs if measured.lacks(name)]
    return rule.broken(f"the report lacks its measurement `{lacking[0]}`.") if lacking else None


def _run(rule: Rule[M], measured: M, overrides: Overrides) -> tuple[Finding, list[Outcome]]:
    """The rule's finding, and the outcomes that it tells of."""
    for name in rule.needs:
        if name in measured.broken:
            return rule.broken(measured.broken[name]), []
    if finding := unfounded(rule, measured):
        return finding, []
    try:
        threshold = overrides.threshold(rule.name, rule.threshold)
        outcomes = [overrides.accepted(rule.name, outcome) for outcome in rule.outcomes(measured, threshold)]
        finding = rule.finding(outcomes, threshold)
    except Exception as error:  # One rule's fault must not lose the rest of the audit.
        return rule.broken(describe(error)), []
    return finding, [outcome for outcome in outcomes if outcome.status == finding.status]


def _cause(finding: Finding, told: list[Outcome], findings: dict[str, Finding]) -> str | None:
    """A finding follows from others only if all that it tells of does."""
    causes = [
        next((n for n in outcome.because if _explains(findings.get(n), finding)), None) for outcome in told
    ]
    if not (causes and all(causes)):
        return None
    return max(filter(None, causes), key=lambda name: SEVERITY[findings[name].status])


def _after(finding: Finding, told: list[Outcome], findings: dict[str, Finding]) -> str | None:
    causes = (findings.get(name) for outcome in told for name in outcome.because)
    return next((c.rule for c in causes if c and c.status == "warn" and finding.status == "fail"), None)


def _explains(cause: Finding | None, finding: Finding) -> bool:
    """Only an alarm explains, and never one that is milder than what it would hide."""
    if cause is None or not cause.is_alarm or not finding.is_shown:
        return False
    return SEVERITY[cause.status] >= SEVERITY[finding.status]


def _root_cause(name: str, explained_by: dict[str, str | None]) -> str | None:
    chain = [name]
    while cause := explained_by[chain[-1]]:
        if cause in chain:
            return None
        chain.append(cause)
    return chain[-1] if len(chain) > 1 else None
