"""A trace's page: what the script did wrong, and then the audit of its model."""

from dataclasses import replace

from heldout.render.blocks import Bullets, Heading, Paragraph
from heldout.render.page import (
    Page,
    Part,
    Section,
    Step,
    Told,
    folded,
    next_steps,
    rules_section,
    told,
    versions_sentence,
)
from heldout.render.repeat import command
from heldout.reports import audit
from heldout.schema.findings import SEVERITY
from heldout.scripts import blocks
from heldout.scripts.record import TraceRecord


def trace_page(record: TraceRecord) -> Page:
    gate = {name: getattr(record, name) for name in ("verdict", "passed", "reasons")}  # There is only one.
    audited = audit.KIND.page(record.audit.model_copy(update=gate)) if record.audit else None
    own = Page(
        status=record.verdict,
        is_grave=blocks.has_leak(record),
        summary=record.summary,
        title=record.settings.title,
        subject=blocks.subject(record),
        answers=blocks.answer(record),
        sentences=(),
        scale=blocks.scale(record, as_bars=True),
        steps=[*_script_steps(record), *(audited.steps if audited else ())],
        sections=[_script_section(record), *_audit_sections(record, audited), _method_section(record)],
    )
    if audited is None or blocks.has_leak(record):
        return own
    return replace(own, is_grave=audited.is_grave, sentences=audited.sentences, scale=audited.scale)


def _script_steps(record: TraceRecord) -> list[Step]:
    """Each opens with the line to mend."""
    places = {f.rule: f"{f.place}: {f.gist}." for f in record.findings if f.place and f.gist}
    return [replace(step, problem=places.get(step.rule, step.problem)) for step in next_steps(record)]


def _script_section(record: TraceRecord) -> Section:
    parts: list[Part] = [*told(record), *rules_section(record).parts]
    parts += [Heading("Not checked"), Bullets(record.not_checked)] if record.not_checked else []
    status = max((finding.status for finding in record.findings), key=SEVERITY.__getitem__)
    if blocks.has_leak(record):
        answer = "No."
    elif record.score is None or any(finding.broken or finding.is_alarm for finding in record.findings):
        status, answer = "skipped", "Cannot tell."
    else:
        status, answer = (
            "pass",
            "It seems so." if record.replay else "It seems so, as far as one run can show.",
        )
    return Section("Does the script keep the test apart?", parts, status, answer)


def _audit_sections(record: TraceRecord, audited: Page | None) -> list[Section]:
    if audited is None:
        return []
    if not blocks.has_leak(record):
        return list(audited.sections)
    parts: list[Part] = [Paragraph(blocks.FLATTERED)]
    own = {step.rule for step in audited.steps}  # Its alarms that the leak does not explain stay in the open.
    for each in audited.sections:
        parts += [part for part in each.parts if isinstance(part, Told) and part.finding.rule in own]
    for each in audited.sections:
        parts += folded(each.title, [part for part in each.parts if all(part is not p for p in parts)])
    return [Section("The audit of its model", parts)]


def _method_section(record: TraceRecord) -> Section:
    notes = blocks.method_notes(record)
    parts: list[Part] = [Bullets(notes)] if notes else []
    parts += [
        command("trace", [record.script], record.settings, record.arguments),
        versions_sentence(record.versions),
    ]
    return Section("How the script was traced", parts)
