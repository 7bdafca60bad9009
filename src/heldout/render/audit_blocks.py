"""The short form of an audit, for the terminal and Markdown."""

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
from heldout.schema import words
from heldout.schema.audit import AuditRecord
from heldout.schema.findings import QUESTIONS

_ROWS = 8


def audit_blocks(record: AuditRecord) -> list[Block]:
    notes = phrases.provenance(record)
    return [
        Banner(record.verdict, record.summary, phrases.subject(record), record.settings.title),
        *first_screen.answer(record),
        *filter(None, [first_screen.scale(record)]),
        *paragraphs(*first_screen.plain_sentences(record)[: bool(record.errors)]),
        Findings(record.told()),
        *paragraphs(phrases.cost_sentence(record)),
        *section(QUESTIONS["honest"], [*_honesty(record), *unchecked(record)]),
        *section(QUESTIONS["good"], _score(record)),
        *section(QUESTIONS["wrong"], _mistakes(record)),
        *section(QUESTIONS["learned"], _learning(record)),
        *checks(record),
        *section("How it was done", [Bullets(notes)] if notes else []),
    ]


def _honesty(record: AuditRecord) -> list[Block]:
    twins = record.twins
    return [phrases.twin_grid(twins.pairs[0])] if twins and twins.pairs and not record.is_forecast else []


def _score(record: AuditRecord) -> list[Block]:
    if "model" in record.broken or not record.metrics:
        return []
    remarks = paragraphs(
        phrases.folds_sentence(record),
        record.r2_explanation,
        phrases.floor_sentence(record),
        *phrases.metric_caveats(record),
    )
    return [*paragraphs(phrases.flattered_sentence(record)), _metric_grid(record), *remarks]


def _metric_grid(record: AuditRecord) -> Grid:
    header, rows = ["", "Model", "95% interval"], phrases.metric_rows(record)
    if column := record.settings.baseline:
        return Grid([*header, f"Baseline ({column})"], rows)
    constants = [phrases.constant_name(score) for score in record.metrics.values()]
    if not any(constants):
        return Grid(header, [row[:-1] for row in rows])
    named = [[*row, constant] for row, constant in zip(rows, constants, strict=True)]
    return Grid([*header, "Baseline", "is the training"], named, ends_in_text=True)


def _mistakes(record: AuditRecord) -> list[Block]:
    errors = record.errors
    if errors is None or record.is_exact:
        return []
    spread = (
        f"Errors (actual minus predicted) run from {record.amount(errors.signed.min)} to "
        f"{record.amount(errors.signed.max)}"
    )
    if errors.relative:
        spread += f", or {errors.relative.min:+,.1%} to {errors.relative.max:+,.1%} of the actual value"
    blocks: list[Block] = paragraphs(f"{spread}. {phrases.error_parts_sentence(record) or ''}".strip())
    if slices := [*record.slices_to_tell[:_ROWS], *record.named_slices]:
        blocks.append(phrases.slice_grid(record, slices))
    if errors.worst:
        worst = [
            [row.place, *map(words.number, (row.actual, row.predicted, row.actual - row.predicted))]
            for row in errors.worst[:3]
        ]
        blocks.append(Grid(["Worst rows", "Actual", "Predicted", "Error"], worst))
    return blocks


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
    return [Grid(["", "R² lost if shuffled", "Effect of one std. dev."], rows), *rest]
