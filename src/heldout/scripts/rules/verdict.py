"""From a script's findings, and those of its audit, to a verdict."""

from collections.abc import Iterator, Sequence
from typing import Any

from heldout.rules.gate import conclude, shut_by
from heldout.schema import words
from heldout.schema.audit import AuditRecord
from heldout.schema.findings import SEVERITY, Finding, Stop
from heldout.scripts.record import Traced
from heldout.scripts.score import ScriptScore

# What the audit sees in the rows, of each fault in the code.
_SYMPTOMS = {
    "trained-on-test": {
        "trained-on-test",
        "twins-across-split",
        "future-in-train",
        "neighbours-across-split",
    },
    "resampled-before-split": {"trained-on-test", "twins-across-split", "neighbours-across-split"},
    "answer-in-inputs": {"target-leak"},
}


def judge_script(m: Traced, findings: Sequence[Finding]) -> dict[str, Any]:
    judged = conclude([*findings, *(m.audit.findings if m.audit else ())], m.settings)
    if m.score is None:
        summary = f"Nothing was checked. {m.skipped.get('score', '')}".strip()
        stops = [Stop(why=summary, is_told=True)] * (m.settings.fail_on != "never")
        return judged | {"verdict": "warn", "summary": summary, **shut_by(*stops, *judged["stops"])}
    leaks = _leaks_among(findings)
    score, audit = _with_honest(m, m.score, leaks, findings), m.audit and _under(leaks, m.audit)
    stops = [*_told_once(judged["stops"], findings, audit)]
    if m.settings.fail_on != "never":
        stops += _unmet(m, leaks)
    summary = _summary(m, score, leaks, findings)
    for undone in _undone(m):
        summary += f" {undone}"
        stops += [Stop(why=undone, is_told=True)] * (m.settings.fail_on in {"warn", "note"})
        judged["verdict"] = max(judged["verdict"], "warn", key=SEVERITY.__getitem__)
    fields = {"score": score, "audit": audit, "summary": summary, "not_checked": _unchecked(m)}
    return judged | fields | shut_by(*stops)


def _undone(m: Traced) -> Iterator[str]:
    """What was asked for and could not be done accuses the script of nothing, but is no pass."""
    if m.settings.replay and m.replay is None:
        yield f"The replay could not be done. {m.skipped.get('replay', '')}".strip()
    if m.settings.audit and m.audit is None:
        yield "The model could not be audited."


def _leaks_among(findings: Sequence[Finding]) -> list[Finding]:
    """Causes come first, and then the gravest."""
    leaks = [f for f in findings if f.is_alarm]
    return sorted(leaks, key=lambda f: (f.cause is not None, -SEVERITY[f.status]))


def _told_once(
    stops: Sequence[Stop], findings: Sequence[Finding], audit: AuditRecord | None
) -> Iterator[Stop]:
    """One of the audit's belongs to the gate as a whole, unless the leak behind it shuts the gate already."""
    own = [stop for stop in stops if any(f.rule == stop.rule and f.summary in stop.why for f in findings)]
    causes = {f.rule: f.cause for f in audit.findings if f.is_shown} if audit else {}
    yield from own
    for stop in stops:
        if stop not in own and causes.get(stop.rule or "") not in {each.rule for each in own}:
            yield stop.model_copy(update={"rule": None})


def _unmet(m: Traced, leaks: Sequence[Finding]) -> Iterator[Stop]:
    if failure := m.broken.get("audit"):
        yield Stop(why=f"The audit broke, so this is no pass: {failure}")
    elif m.settings.limit and m.audit is None:
        yield Stop(why=f"A `limit` takes the audit, which did not run. {m.skipped.get('audit', '')}".strip())
    elif m.settings.limit and leaks:
        yield Stop(why=f"A flattered score cannot meet a `limit`. Mend or accept {leaks[0].rule} first.")


def _under(leaks: Sequence[Finding], audit: AuditRecord) -> AuditRecord:
    """The audit as part of a trace: the symptoms of a leak have it as their cause, and are not told again."""
    causes = {
        symptom.rule: leak.cause or leak.rule
        for leak in reversed(leaks)
        for symptom in audit.findings
        if symptom.is_shown and _explains(leak, symptom)
    }
    findings = tuple(
        f.model_copy(update={"cause": causes.get(f.rule) or causes.get(f.cause or "", f.cause)})
        for f in audit.findings
    )
    return audit.model_copy(update={"findings": findings, "not_checked": ()})  # The trace has its own list.


def _explains(leak: Finding, symptom: Finding) -> bool:
    """Never if it is the milder of the two, or names other columns."""
    return (
        symptom.rule in _SYMPTOMS.get(leak.rule, ())
        and SEVERITY[leak.status] >= SEVERITY[symptom.status]
        and (not leak.columns or set(symptom.columns) <= set(leak.columns))
    )


def _with_honest(
    m: Traced, score: ScriptScore, leaks: Sequence[Finding], findings: Sequence[Finding]
) -> ScriptScore:
    """The worst figure of the leaks that stand. Only a replay that finds none vouches for the reported one."""
    damages = [damage for finding in leaks if (damage := m.damage_by(finding.rule))]
    if not damages:
        is_doubted = m.audit and m.audit.trust and m.audit.trust.is_flattered
        is_cleared = not is_doubted and all(finding.status in {"pass", "note"} for finding in findings)
        return score.model_copy(update={"honest": score.reported if is_cleared else None, "is_bound": False})
    worst = (min if score.higher_is_better else max)(damages, key=lambda damage: damage.honest)
    is_partial = any(finding.cause is None and not m.damage_by(finding.rule) for finding in leaks)
    return score.model_copy(update={"honest": worst.honest, "is_bound": worst.is_bound or is_partial})


def _summary(m: Traced, score: ScriptScore, leaks: Sequence[Finding], findings: Sequence[Finding]) -> str:
    if leaks:
        return _of_leak(score, leaks) + _graver(leaks, m.audit)
    if broken := sum(finding.broken for finding in findings):
        found = f"but {words.count(broken, 'check')} broke"
    elif any(finding.status == "accepted" for finding in findings):
        found = "with a leak that was accepted"
    else:
        found = f"and no leak was found in {'its code' if m.replay else 'the calls that were traced'}"
        if skipped := sum(f.status == "skipped" and f.rule != "answer-in-inputs" for f in findings):
            found += f", though {words.count(skipped, 'check')} could not run"
    subject = "The script reports" if score.is_own_metric else "The script's predictions have"
    reported = f"{subject} {score.metric} {words.number(score.reported)}"
    said = f"{reported}, {found}."
    if m.audit is None:
        return said
    if m.audit.verdict == "pass":
        return f"{said} The audit of its model: {m.audit.summary}"
    if m.audit.trust and m.audit.trust.is_void:  # "No leak was found" would gainsay it.
        return f"{m.audit.summary} {reported}."
    return f"{m.audit.summary} {said}"  # What is wrong comes first.


def _of_leak(score: ScriptScore, leaks: Sequence[Finding]) -> str:
    reported = words.number(score.reported)
    why = ", and ".join([f.gist or f.rule for f in leaks if f.cause is None][:2])
    if score.honest is None:
        return f"Do not rely on the reported {score.metric} {reported}: {why}."
    honest = words.number(score.honest) + " at best" * score.is_bound
    fault = "flattered" if (score.reported > score.honest) == score.higher_is_better else "wrong"
    return f"The honest {score.metric} is {honest}. The reported {reported} is {fault}: {why}."


def _graver(leaks: Sequence[Finding], audit: AuditRecord | None) -> str:
    """If it is the audit that fails the script, the summary must say why."""
    if audit is None or any(leak.status == "fail" for leak in leaks):
        return ""
    failed = [f.gist or f.rule for f in audit.findings if f.status == "fail" and f.cause is None]
    return f" The audit also fails its model: {', and '.join(failed[:2])}." if failed else ""


def _unchecked(m: Traced) -> tuple[str, ...]:
    sentences = []
    if m.replay is None:
        sentences.append(
            "Whether the test rows' answers reach the model through plain pandas, Polars or NumPy: a group's mean, "
            "a choice of columns, gaps filled by class, a rolling window."
            + " To find those, add --replay."
            * (not m.settings.replay)
        )
    sentences += [
        "What was done to the data before the script read it, and choices made by hand in earlier runs.",
        "Whether every input is known at the time of prediction.",
    ]
    if m.audit is None:
        sentences.append(
            f"All that the audit checks. {m.skipped.get('audit') or m.broken.get('audit', '')}".strip()
        )
    return tuple(sentences)
