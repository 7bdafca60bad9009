"""The short form of a trace, for the terminal and Markdown."""

from heldout.render.blocks import (
    Answer,
    Banner,
    Block,
    Bullets,
    Findings,
    Heading,
    Mark,
    Paragraph,
    Scale,
    checks,
    paragraphs,
    section,
)
from heldout.render.first_screen import caption
from heldout.reports import audit
from heldout.schema import words
from heldout.scripts.record import TraceRecord

FLATTERED = "It judges the rows and the model as the script left them, so its figures have the leak in them."


def trace_blocks(record: TraceRecord) -> list[Block]:
    notes = method_notes(record)
    return [
        Banner(record.verdict, record.summary, subject(record), record.settings.title),
        *answer(record),
        *filter(None, [scale(record)]),
        Findings(record.told()),
        *section("Not checked", [Bullets(record.not_checked)] if record.not_checked else []),
        *checks(record),
        *section("How the script was traced", [Bullets(notes)] if notes else []),
        *_audit(record),
    ]


def subject(record: TraceRecord) -> list[str]:
    score = record.score
    if score is None:
        return [record.script]
    test = words.count(score.test_rows, "row")
    rows = f"trained on {words.count(score.train_rows, 'row')}, tested on {score.test_rows:,}"
    place = score.place
    line = f"line {place.line}" if place.cell is None else f"cell {place.cell}, line {place.line}"
    return [
        f"{record.script} · scored at {line if place.file == record.script else place}",
        rows if score.folds == 1 else f"{test} tested in {score.folds} folds",
    ]


def has_leak(record: TraceRecord) -> bool:
    return any(finding.is_alarm for finding in record.findings)


def answer(record: TraceRecord) -> list[Answer]:
    """The audit's answer stands only where the script's own checks leave it room."""
    question, audited = "Can I trust this score?", record.audit and record.audit.trust
    if has_leak(record):
        return [Answer(question, "no", "No: the script does not keep its test apart.")]
    if record.score is None or any(finding.broken for finding in record.findings):
        return [Answer(question, "unknown", "Cannot tell.")]
    if audited and audited.answer != "yes":
        return [Answer(question, audited.answer, audited.sentence)]
    if any(finding.status == "accepted" for finding in record.findings):
        return [Answer(question, "partly", "Only if the reason for accepting its leak holds.")]
    if record.replay is None:
        how = "The replay could not tell." if record.settings.replay else "To find out, add --replay."
        unseen = f"Only if no column was made from the test's answers. {how}"
        return [Answer(question, "partly", unseen)]
    if audited is None:
        return [Answer(question, "partly", "The script keeps its test apart. Its data was not audited.")]
    return [Answer(question, "yes", "Yes. Nothing in the script or the data shows help with the test.")]


def scale(record: TraceRecord, *, as_bars: bool = False) -> Scale | None:
    score = record.score
    if score is None or score.honest is None or not has_leak(record):
        return None
    honest = words.number(score.honest) + " at best" * score.is_bound
    return Scale(
        caption(score.metric, score.higher_is_better) if as_bars else score.metric,
        [
            Mark("honest", score.honest, honest, "Without the leak"),
            Mark("flattered", score.reported, words.number(score.reported), "As reported: flattered"),
        ],
    )


def method_notes(record: TraceRecord) -> list[str]:
    score, notes = record.score, list(record.notes)
    if score and not score.is_own_metric:
        notes.append(
            f"No call of a metric was seen, so heldout worked out {score.metric} from the predictions."
        )
    if record.audit and not has_leak(record):
        notes.append(
            "Where the audit names a setting, such as `same`, `time` or `cost`, put it in heldout.toml. "
            "To change the columns, the split or the model, change the script."
        )
    return notes + list(record.replay.notes if record.replay else ())


def _audit(record: TraceRecord) -> list[Block]:
    if record.audit is None:
        return []
    heading = Heading("The audit of its model")
    if has_leak(record):  # Only its alarms are told, since a flattered score must not be drawn as good.
        alarms = [(finding, children) for finding, children in record.audit.told() if finding.is_alarm]
        return [heading, *paragraphs(FLATTERED), Findings(alarms)] if alarms else []
    banner, *rest = audit.KIND.blocks(record.audit)
    assert isinstance(banner, Banner)
    return [
        heading,
        Paragraph(banner.subject[0]),
        *(part for part in rest if not isinstance(part, Answer)),
    ]
