"""A trace's page: what the script did wrong, and then the audit of its model."""

from dataclasses import replace

from heldout.render.blocks import Bullets, Heading, Paragraph
from heldout.render.page import (
    Page,
    Part,
    Section,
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
    audited = audit.KIND.page(record.audit) if record.audit else None
    own = Page(
        status=record.verdict,
        is_grave=blocks.has_leak(record),
        summary=record.summary,
        title=record.settings.title,
        subject=blocks.subject(record),
        answers=blocks.answer(record),
        sentences=(),
        scale=blocks.scale(record, as_bars=True),
        steps=next_steps(record),
        sections=[_script_section(record), *_audit_sections(record, audited), _method_section(record)],
    )
    if audited is None or blocks.has_leak(record):
        return own
    return replace(
        own,
        is_grave=audited.is_grave,
        sentences=audited.sentences,
        scale=audited.scale,
        steps=[*own.steps, *audited.steps],
    )


def _script_section(record: TraceRecord) -> Section:
    parts: list[Part] = [*told(record), *rules_section(record).parts]
    parts += [Heading("Not checked"), Bullets(record.not_checked)] if record.not_checked else []
    status = max((finding.status for finding in record.findings), key=SEVERITY.__getitem__)
    if blocks.has_leak(record):
        answer = "No."
    elif record.score is None or any(finding.broken for finding in record.findings):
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
    for each in audited.sections:
        parts += folded(each.title, each.parts)
    return [Section("The audit of its model", parts)]


def _method_section(record: TraceRecord) -> Section:
    notes = blocks.method_notes(record)
    parts: list[Part] = [Bullets(notes)] if notes else []
    parts += [
        command("trace", [record.script], record.settings, record.arguments),
        versions_sentence(record.versions),
    ]
    return Section("How the script was traced", parts)
