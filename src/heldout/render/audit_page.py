"""An audit's page: the first screen, the four questions, and how it was done."""

from collections.abc import Sequence

from heldout.render import error_charts, learning_charts, phrases
from heldout.render.blocks import Bullets, Findings, Grid, Heading, Paragraph, paragraphs, unchecked
from heldout.render.first_screen import plain_scale, plain_sentences
from heldout.render.page import (
    Chart,
    Page,
    Part,
    Section,
    command,
    gallery,
    next_steps,
    rules_section,
    versions_sentence,
)
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.data import ExampleRow
from heldout.schema.findings import QUESTIONS, SEVERITY, Judgement, Question

_TWINS_SHOWN = 2
_EXAMPLE_COLUMNS = 5
_IMPORTANCES_LISTED = 15
# How each question's answer opens: after a fail, after a warn, and with no alarm.
_OPENINGS: dict[Question, tuple[str, str, str]] = {
    "honest": ("No", "Not quite", "It seems so"),
    "good": ("No", "Not as good as it could be", "It seems so"),
    "wrong": ("It has a grave weakness", "It has a weakness", "Nowhere that stands out"),
    "learned": ("No", "There is reason to doubt it", "It seems so"),
}


def audit_page(record: AuditRecord, task_charts: Sequence[Chart | None]) -> Page:
    evidence: dict[Question, list[Part]] = {
        "honest": honesty_parts(record),
        "good": _score(record),
        "wrong": _mistakes(record, task_charts),
        "learned": _learning(record),
    }
    return Page(
        status=record.verdict,
        summary=record.summary,
        subject=phrases.subject(record),
        sentences=plain_sentences(record),
        scale=plain_scale(record),
        cost=phrases.cost_sentence(record, brief=True),
        steps=next_steps(record),
        sections=[
            *(
                _qualified(record, question_section(record, question, parts), question)
                for question, parts in evidence.items()
            ),
            rules_section(record),
            method_section(record, "audit"),
        ],
    )


def question_section(record: Judgement, question: Question, evidence: Sequence[Part]) -> Section:
    findings = sorted(
        (f for f in record.findings if f.question == question), key=lambda f: -SEVERITY[f.status]
    )
    ran, alarms = [f for f in findings if f.status != "skipped"], [f for f in findings if f.is_alarm]
    skipped = len(findings) - len(ran)
    if alarms:
        status, gists = str(alarms[0].status), [f.gist for f in alarms if f.gist]
        opening = _OPENINGS[question][status == "warn"]
        answer = f"{opening}: {', and '.join(gists[:2])}." if gists else f"{opening}."
    elif ran:
        status = "pass"
        answer = f"{_OPENINGS[question][2]}: no alarm from {words.count(len(ran), 'check')}."
        answer += f" {skipped} could not run." if skipped else ""
    else:
        status, answer = "skipped", f"Cannot tell. {findings[0].summary if findings else ''}"
    shown = [(f, ()) for f in findings if f.is_shown or f.broken]
    blind_spots = unchecked(record) if question == "honest" else []
    return Section(
        QUESTIONS[question], [*([Findings(shown)] if shown else []), *blind_spots, *evidence], status, answer
    )


def _qualified(record: AuditRecord, section: Section, question: Question) -> Section:
    """A quiet section is no reassurance when what it rests on is absent or untrustworthy."""
    if section.status != "pass":
        return section
    doubt = None
    if question == "honest" and not record.split.train_rows:
        doubt = "Cannot tell without the training rows. The test rows alone raise no alarm."
    elif question != "honest" and any(
        f.question == "honest" and (f.status == "fail" or (f.is_alarm and f.rule == "inflated-score"))
        for f in record.findings
    ):
        doubt = "Cannot tell until the test is honest."
    elif question == "good" and record.baseline is None:
        doubt = "Cannot tell without a baseline: give the training rows, or a column of today's practice."
    elif question == "learned" and not record.importance:
        doubt = f"Cannot tell. {record.skipped.get('importance', '')}"
    return Section(section.title, section.parts, "skipped", doubt) if doubt else section


def honesty_parts(m: Measurements) -> list[Part]:
    refits = (error_charts.inflation_chart(m, found, at) for at, found in enumerate(m.inflation[:3]))
    pairs = m.twins.pairs[:_TWINS_SHOWN] if m.twins else ()
    return [*gallery(error_charts.split_chart(m), *refits), *gallery(*map(phrases.twin_grid, pairs))]


def _score(record: AuditRecord) -> list[Part]:
    if "model" in record.broken or not record.metrics:
        return []
    rows, has_baseline = [], record.baseline is not None
    for (label, *figures), score in zip(phrases.metric_rows(record), record.metrics.values(), strict=True):
        value = "" if score.value is None else score.shown(score.value, record.settings.unit)
        meaning = " ".join(filter(None, [value and score.meaning.format(value), score.reason]))
        if not record.settings.baseline and (constant := phrases.constant_name(score)):
            figures[-1] += f" ({constant})"
        rows.append([label, *figures[: 2 + has_baseline], meaning])
    against = f"Baseline ({record.settings.baseline or 'from training'})"
    header = ["Metric", "Model", "95% interval", *[against] * has_baseline, "What it means here"]
    rivals = [
        [b.label, record.score(b.score), words.percent(b.gain.value), words.span(b.gain, share=True)]
        for b in record.baselines
    ]
    parts: list[Part] = [
        Grid(header, rows, ends_in_text=True),
        *paragraphs(phrases.folds_sentence(record), record.r2_explanation),
    ]
    if rivals:
        parts.append(
            Grid(["Instead of the model", record.metric_label, "The model removes", "95% interval"], rivals)
        )
    if floor := record.floor:
        hard = (
            f"Rows with identical inputs alone force an RMSE of {record.amount(floor.hard)} over the whole table."
            if floor.hard
            else None
        )
        parts += [Heading("The noise floor"), *paragraphs(phrases.floor_sentence(record), hard)]
        if floor.examples:
            parts += [
                Paragraph("These test rows look alike, and yet differ:"),
                *gallery(*map(_side_by_side, floor.examples[:2])),
            ]
    return parts


def _side_by_side(rows: Sequence[ExampleRow]) -> Grid:
    cells = [[name, *(row.values[name] for row in rows)] for name in list(rows[0].values)[:8]]
    return Grid(["", *(row.place for row in rows)], cells, text_columns=len(rows) + 1, marked=[0])


def _mistakes(record: AuditRecord, task_charts: Sequence[Chart | None]) -> list[Part]:
    if record.errors is None:
        return []
    if record.is_exact:
        return [Paragraph("The predictions are exact but for rounding, so there are no errors to show.")]
    parts: list[Part] = [*paragraphs(phrases.cost_sentence(record), phrases.error_parts_sentence(record))]
    parts += gallery(*task_charts, error_charts.period_chart(record), error_charts.slice_chart(record))
    for title, slices in (("Weak slices", record.slices_to_tell), ("Your slices", record.named_slices)):
        parts += [Heading(title), phrases.slice_grid(record, slices)] if slices else []
    if worst := record.errors.worst:
        columns = list(worst[0].values)[:_EXAMPLE_COLUMNS]
        rows = [
            [
                row.place,
                *(row.values[name] for name in columns),
                *map(words.number, (row.actual, row.predicted, row.actual - row.predicted)),
            ]
            for row in worst
        ]
        parts += [
            Heading("The worst rows"),
            Grid(["", *columns, "Actual", "Predicted", "Error"], rows, len(columns) + 1),
        ]
    return parts


def _learning(record: AuditRecord) -> list[Part]:
    figures = [learning_charts.importance_chart(record), *learning_charts.effect_charts(record)]
    ranked = sorted(record.importance.items(), key=lambda item: -item[1].mean)[:_IMPORTANCES_LISTED]
    ranked += [(f"{words.listing(joint.columns)}, together", joint) for joint in record.joint_importance]
    rows = [
        [
            name,
            f"{found.mean:z.3f}",
            "" if found.low is None else f"{found.low:z.3f} to {found.high:z.3f}",
            "" if found.train is None else f"{found.train:z.3f}",
            words.number(record.effects[name].per_sd) if name in record.effects else "",
        ]
        for name, found in ranked
    ]
    header = ["Column", "R² lost when shuffled", "95% interval", "In training", "Effect of one std. dev."]
    parts = [*gallery(*figures), *([Grid(header, rows)] if rows else [])]
    if shifts := gallery(*learning_charts.shift_charts(record)):
        parts += [Heading("Training rows against test rows"), *shifts]
    return parts


def method_section(m: Measurements, job: str) -> Section:
    kinds: dict[str, list[str]] = {}
    for name, column in m.data.columns.items():
        kinds.setdefault(f"{column.role}, {column.type}", []).append(name)
    notes = [
        f"{words.count(m.data.rows, 'row')} from {m.data.source}. The seed is {m.settings.seed}.",
        *phrases.provenance(m),
    ]
    if shuffling := m.shuffling:
        shuffles = words.count(shuffling.repeats, "shuffle")
        notes.append(f"Importance: {shuffles} of {shuffling.rows:,} test rows, by the {shuffling.path} path.")
    columns = Grid(
        ["Role and type", "Columns"], [[kind, words.listing(names, 60)] for kind, names in kinds.items()], 2
    )
    parts: list[Part] = [Bullets(notes), columns, Heading("To repeat it"), command(job, ["DATA"], m.settings)]
    return Section("How it was done", [*parts, versions_sentence(m.versions)])
