"""An audit's page: the first screen, the four questions, and how it was done."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from heldout.render import error_charts, first_screen, learning_charts, phrases
from heldout.render.blocks import Grid, Heading, Paragraph, paragraphs
from heldout.render.forecast_charts import forecast_charts
from heldout.render.forecasts import backtest_grids
from heldout.render.honesty_charts import honesty_charts, honesty_exhibits
from heldout.render.page import Page, Section, folded, gallery, next_steps, rules_section
from heldout.render.questions import Exhibit, charted, exhibits, question_section
from heldout.render.signoff import method_section
from heldout.render.slice_table import slice_grid
from heldout.schema import words
from heldout.schema.audit import AuditRecord
from heldout.schema.data import ExampleRow
from heldout.schema.findings import Question

_IMPORTANCES_LISTED = 15
_PARTS_LISTED = 12


def audit_page(record: AuditRecord, own: Mapping[Question, Sequence[Exhibit]], singly: str | None) -> Page:
    """`own` holds the task's part of each section, and `singly` its sentence on single predictions."""
    evidence: dict[Question, list[Exhibit]] = {
        "honest": [*honesty_exhibits(record), *own.get("honest", ())],
        "good": [*_score(record), *own.get("good", ())],
        "wrong": _mistakes(record, own.get("wrong", ())),
        "learned": [*_learning(record), *own.get("learned", ())],
    }
    spare = [
        *honesty_charts(record),
        *learning_charts.effect_charts(record),
        *learning_charts.shift_charts(record),
    ]
    return Page(
        status=record.verdict,
        is_grave=bool(record.trust and record.trust.is_void),
        summary=record.summary,
        title=record.settings.title,
        subject=phrases.subject(record),
        answers=first_screen.answer(record),
        sentences=first_screen.plain_sentences(record, singly),
        scale=first_screen.scale(record, with_unit=True),
        cost=None if phrases.is_flattered(record) else phrases.cost_sentence(record, brief=True),
        steps=next_steps(record),
        sections=[
            *(_section(record, question, parts) for question, parts in evidence.items()),
            rules_section(record),
            method_section(record, "audit", {"Model": record.model}),
        ],
        spare_charts=spare,
    )


def _section(record: AuditRecord, question: Question, evidence: Sequence[Exhibit]) -> Section:
    """A quiet section is no reassurance when what it rests on is absent or untrustworthy."""
    is_void = question != "honest" and record.trust is not None and record.trust.is_void
    if is_void:  # Not even a finding's own evidence is drawn in the open.
        evidence = [Exhibit(each.part) for each in evidence]
    fold_as = "The figures of the test as it was given, which are not to be relied on" if is_void else None
    section = question_section(record, question, evidence, fold_as=fold_as)
    if section.status != "pass":
        return section
    if (
        question == "good"
        and is_void
        and record.trust
        and (honest := record.trust.honest)
        and honest.standing
    ):
        opening = "Only the honest score counts" if honest.beats_baseline else "No"
        status = "skipped" if honest.beats_baseline else "warn"
        return replace(section, status=status, answer=f"{opening}: {honest.test}, it {honest.standing}.")
    doubt = None
    if question == "honest" and not record.split.train_rows:
        doubt = "Cannot tell without the training rows. The test rows alone raise no alarm."
    elif is_void:
        doubt = "Cannot tell until the test is honest."
    elif question == "good" and record.baseline is None:
        doubt = "Cannot tell without a baseline: give the training rows, or a column of today's practice."
    elif question == "learned" and not record.importance:
        doubt = f"Cannot tell. {record.skipped.get('importance', '')}"
    elif question != "honest" and phrases.is_flattered(record):
        doubt = f"Only as far as the test is honest. {section.answer}"
    return replace(section, status="skipped", answer=doubt) if doubt else section


def _score(record: AuditRecord) -> list[Exhibit]:
    if not record.has_score:
        return []
    rows, has_baseline = [], record.baseline is not None
    for (label, *figures), score in zip(phrases.metric_rows(record), record.metrics.values(), strict=True):
        value = "" if score.value is None else score.shown(score.value, record.settings.unit)
        meaning = " ".join(filter(None, [value and score.meaning.format(value), score.reason]))
        if not (record.settings.baseline or record.naive) and (constant := phrases.constant_name(score)):
            figures[-1] += f" ({first_screen.BLANKETS.get(constant, constant)})"
        rows.append([label, *figures[: 2 + has_baseline], meaning])
    against = f"Baseline ({record.settings.baseline or ('past value' if record.naive else 'from training')})"
    header = ["Metric", "Model", "95% interval", *[against] * has_baseline, "What it means here"]
    rivals = [
        [b.label, record.score(b.score), words.percent(b.gain.value), words.span(b.gain, share=True)]
        for b in record.baselines
    ]
    table = Grid(header, rows, ends_in_text=True)
    remarks = paragraphs(phrases.folds_sentence(record), record.r2_explanation)
    found = exhibits([], *paragraphs(phrases.flattered_sentence(record)), table, *remarks)
    if rivals:
        header = ["Instead of the model", record.metric_label, "The model removes", "95% interval"]
        found += exhibits(["no-better-than-baseline"], Grid(header, rivals))
    found += charted(*forecast_charts(record, "model", "baseline"))
    return found + exhibits([], *backtest_grids(record, "Baseline", _PARTS_LISTED)) + _floor(record)


def _floor(record: AuditRecord) -> list[Exhibit]:
    if (floor := record.floor_to_tell) is None:
        return []
    hard = (
        f"Rows with identical inputs alone force {record.terms.with_article} of {record.terms.error(floor.hard or 0)} "
        "over the whole table."
    )
    sentences = paragraphs(phrases.floor_sentence(record), hard if floor.hard else None)
    examples = folded(
        "Test rows that look alike, and yet differ", gallery(*map(_side_by_side, floor.examples[:2]))
    )
    return exhibits(["room-to-improve"], *sentences, *examples)


def _side_by_side(rows: Sequence[ExampleRow]) -> Grid:
    cells = [[name, *(row.values[name] for row in rows)] for name in list(rows[0].values)[:8]]
    return Grid(["", *(row.place for row in rows)], cells, len(rows) + 1, marked=[0], is_small=True)


def _mistakes(record: AuditRecord, own: Sequence[Exhibit]) -> list[Exhibit]:
    if not record.has_score:
        return []
    if record.is_exact:
        return exhibits(
            [], Paragraph("The predictions are exact but for rounding, so there are no errors to show.")
        )
    found = [*exhibits([], *paragraphs(phrases.cost_sentence(record))), *own]
    found += charted(error_charts.period_chart(record), *error_charts.slice_charts(record))
    if slices := record.slices_to_tell:
        found += exhibits(["weak-slice"], slice_grid(record, slices))
    if slices := record.named_slices:
        found += exhibits([], Heading("Your slices"), slice_grid(record, slices))
    return found


def _learning(record: AuditRecord) -> list[Exhibit]:
    effects = [c for c in learning_charts.effect_charts(record) if learning_charts.shows_something(record, c)]
    ranked = sorted(record.importance.items(), key=lambda item: -item[1].mean)[:_IMPORTANCES_LISTED]
    title = f"The figures for {'the top ' * (len(ranked) < len(record.importance))}{words.count(len(ranked), 'column')}"
    ranked += [(f"{words.listing(joint.columns)}, together", joint) for joint in record.joint_importance]
    rows = [
        [
            name,
            f"{found.mean:z.3f}",
            "" if found.low is None else f"{found.low:z.3f} to {found.high:z.3f}",
            "" if found.train is None else f"{found.train:z.3f}",
            phrases.effect_figure(record, name),
        ]
        for name, found in ranked
    ]
    header = [
        "Column",
        f"{record.terms.skill} lost when shuffled",
        "95% interval",
        "In training",
        "Effect of one std. dev.",
    ]
    shifts = [chart for chart in learning_charts.shift_charts(record) if chart.rules]
    figures = charted(learning_charts.importance_chart(record), *effects, *shifts)
    return figures + exhibits([], *folded(title, [Grid(header, rows)] if rows else []))
