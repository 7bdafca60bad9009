"""One of the four questions as a section of a page: its answer, and each finding beside its evidence."""

from collections.abc import Sequence
from typing import NamedTuple

from heldout.render.blocks import Grid, unchecked
from heldout.render.page import Chart, Gallery, Part, Section, Told, folded, in_told_order
from heldout.schema import words
from heldout.schema.findings import QUESTIONS, SEVERITY, Finding, Judgement, Question

# How each question's answer opens: after a fail, after a warn, and with no alarm.
_OPENINGS: dict[Question, tuple[str, str, str]] = {
    "honest": ("No", "Not quite", "It seems so"),
    "good": ("No", "Not as good as it could be", "It seems so"),
    "wrong": ("It has a grave weakness", "It has a weakness", "Nowhere that stands out"),
    "learned": ("No", "There is reason to doubt it", "It seems so"),
}


class Exhibit(NamedTuple):
    """It stands by the first finding of these rules that is told, or else after all findings."""

    part: Part | Chart
    rules: Sequence[str] = ()


def exhibits(rules: Sequence[str], *parts: Part | Chart | None) -> list[Exhibit]:
    return [Exhibit(part, rules) for part in parts if part]


def charted(*charts: Chart | None) -> list[Exhibit]:
    return [Exhibit(chart, chart.rules) for chart in charts if chart]


def question_section(
    record: Judgement, question: Question, evidence: Sequence[Exhibit], *, fold_as: str | None = None
) -> Section:
    """With `fold_as`, all but the alarms is folded away under that title."""
    findings = sorted(
        (f for f in record.findings if f.question == question), key=lambda f: -SEVERITY[f.status]
    )
    shown, parts, left = _in_order(record, findings), list[Part](), list(evidence)
    notes: list[Part] = []
    for finding in shown:
        own = [each for each in left if finding.rule in each.rules]
        left = [each for each in left if finding.rule not in each.rules]
        (notes if fold_as and not (finding.is_alarm or finding.broken) else parts).append(
            Told(finding, _laid_out(own))
        )
    parts += folded(fold_as, [*notes, *_laid_out(left)]) if fold_as else _laid_out(left)
    parts += unchecked(record) if question == "honest" else []
    return Section(QUESTIONS[question], parts, *_answer(question, findings))


def _in_order(record: Judgement, findings: Sequence[Finding]) -> list[Finding]:
    told = in_told_order(record)
    return [f for f in dict.fromkeys([*told, *findings]) if f in findings and (f.is_shown or f.broken)]


def _answer(question: Question, findings: Sequence[Finding]) -> tuple[str, str]:
    ran, alarms = [f for f in findings if f.status != "skipped"], [f for f in findings if f.is_alarm]
    if alarms:
        status, gists = str(alarms[0].status), [f.gist for f in alarms if f.gist]
        opening = _OPENINGS[question][
            status == "warn" and not any(f.rule == "inflated-score" for f in alarms)
        ]
        return status, f"{opening}: {', and '.join(gists[:2])}." if gists else f"{opening}."
    if not ran:
        return "skipped", f"Cannot tell. {findings[0].summary if findings else ''}"
    skipped = f" {len(findings) - len(ran)} could not run." * (len(ran) < len(findings))
    return "pass", f"{_OPENINGS[question][2]}: no alarm from {words.count(len(ran), 'check')}.{skipped}"


def _laid_out(evidence: Sequence[Exhibit]) -> list[Part]:
    """Charts and small tables that follow one another share a gallery."""
    parts: list[Part] = []
    for part, _ in evidence:
        if isinstance(part, Chart) or (isinstance(part, Grid) and part.is_small):
            last = parts.pop() if parts and isinstance(parts[-1], Gallery) else None
            parts.append(Gallery([*(last.items if isinstance(last, Gallery) else ()), part]))
        else:
            parts.append(part)
    return parts
