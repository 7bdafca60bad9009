"""The short form of an audit, for the terminal and Markdown."""

from collections.abc import Mapping, Sequence

from heldout.render import first_screen, phrases
from heldout.render.blocks import (
    Banner,
    Block,
    Bullets,
    Findings,
    Grid,
    Paragraph,
    checks,
    paragraphs,
    section,
    unchecked,
)
from heldout.render.forecasts import backtest_grids
from heldout.render.slice_table import slice_grid
from heldout.schema import words
from heldout.schema.audit import AuditRecord
from heldout.schema.findings import QUESTIONS, Question

_ROWS = 8


def audit_blocks(record: AuditRecord, own: Mapping[Question, Sequence[Block]]) -> list[Block]:
    """`own` holds the task's part of each section."""
    notes = phrases.provenance(record)
    return [
        Banner(record.verdict, record.summary, phrases.subject(record), record.settings.title),
        *first_screen.answer(record),
        *filter(None, [first_screen.scale(record)]),
        *paragraphs(*first_screen.plain_sentences(record, None)[: record.has_score]),
        Findings(record.told()),
        *paragraphs(phrases.cost_sentence(record)),
        *section(QUESTIONS["honest"], [*_honesty(record), *own.get("honest", ()), *unchecked(record)]),
        *section(QUESTIONS["good"], [*_score(record), *own.get("good", ())]),
        *section(QUESTIONS["wrong"], [*own.get("wrong", ()), *_slices(record)]),
        *section(QUESTIONS["learned"], [*_learning(record), *own.get("learned", ())]),
        *checks(record),
        *section("How it was done", [Bullets(notes)] if notes else []),
    ]


def _honesty(record: AuditRecord) -> list[Block]:
    twins = record.twins
    return [phrases.twin_grid(twins.pairs[0])] if twins and twins.pairs and not record.is_forecast else []


def _score(record: AuditRecord) -> list[Block]:
    if not record.has_score:
        return []
    remarks = paragraphs(
        phrases.folds_sentence(record),
        record.r2_explanation,
        phrases.floor_sentence(record) if record.floor_to_tell else None,
        *phrases.metric_caveats(record),
    )
    return [
        *paragraphs(phrases.flattered_sentence(record)),
        _metric_grid(record),
        *remarks,
        *backtest_grids(record, "Baseline", 5),
    ]


def _metric_grid(record: AuditRecord) -> Grid:
    header, rows = ["", "Model", "95% interval"], phrases.metric_rows(record)
    if column := record.settings.baseline or (record.naive and "past value"):
        return Grid([*header, f"Baseline ({column})"], rows)
    constants = [phrases.constant_name(score) for score in record.metrics.values()]
    if not any(constants):
        return Grid(header, [row[:-1] for row in rows])
    if record.classes:
        constants = [first_screen.BLANKETS.get(name, name and f"the {name}") for name in constants]
    named = [[*row, constant] for row, constant in zip(rows, constants, strict=True)]
    return Grid(
        [*header, "Baseline", "is" if record.classes else "is the training"], named, ends_in_text=True
    )


def _slices(record: AuditRecord) -> list[Block]:
    slices = [*record.slices_to_tell[:_ROWS], *record.named_slices]
    return [slice_grid(record, slices)] if slices and not record.is_exact else []


def _learning(record: AuditRecord) -> list[Block]:
    ranked = sorted(record.importance.items(), key=lambda item: -item[1].mean)
    rows = [
        [
            name,
            f"{importance.mean:z.3f}",
            phrases.effect_figure(record, name),
        ]
        for name, importance in ranked[:_ROWS]
    ]
    if not rows:
        return []
    rest = (
        [Paragraph(f"{words.count(len(ranked) - _ROWS, 'more column')} in the JSON.")]
        if ranked[_ROWS:]
        else []
    )
    return [Grid(["", f"{record.terms.skill} lost if shuffled", "Effect of one std. dev."], rows), *rest]
