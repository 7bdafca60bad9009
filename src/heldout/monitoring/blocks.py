"""The short form of monitoring, for the terminal and Markdown."""

from collections.abc import Sequence

from heldout.monitoring import phrases
from heldout.monitoring.record import MonitorRecord, Outlook
from heldout.render.blocks import (
    Banner,
    Block,
    Bullets,
    Findings,
    Grid,
    Mark,
    Paragraph,
    Scale,
    checks,
    paragraphs,
    section,
)
from heldout.render.first_screen import caption
from heldout.render.phrases import provenance, target_of
from heldout.schema import words

_MOVES_LISTED = 8


def monitor_blocks(record: MonitorRecord) -> list[Block]:
    return [
        Banner(record.verdict, record.summary, subject(record), record.settings.title),
        *filter(None, [scale(record)]),
        *paragraphs(caveat(record), phrases.cost_sentence(record, record.outlook)),
        Findings(record.told()),
        *section(
            "Does the score still hold?",
            [metric_grid(record), *part_grids(record), *paragraphs(check_sentence(record))],
        ),
        *section("What changed?", move_grids(record, _MOVES_LISTED)),
        *checks(record),
        *section("How it was done", [Bullets(notes)] if (notes := all_notes(record)) else []),
    ]


def subject(record: MonitorRecord) -> list[str]:
    labelled = f"{record.new.labelled:,} with a label" if record.new.labelled else "none with a label"
    rows = f"{words.count(record.new.rows, 'new row')}, {labelled}, against a reference of {record.split.test_rows:,}"
    return [f"{target_of(record)} · {record.model.name}", rows]


def caveat(record: MonitorRecord) -> str:
    return (
        f"An estimate is no measurement. It takes {record.target} to follow from the inputs as it did in the "
        "reference, and a change in that cannot be seen without labels."
    )


def all_notes(record: MonitorRecord) -> list[str]:
    return [*provenance(record), *(f"In the new rows: {note}" for note in record.new.notes)]


def scale(record: MonitorRecord) -> Scale | None:
    found, labelled = record.estimate, record.outlook and record.outlook.labelled
    if found.reference is None:
        return None
    marks = [Mark("reference", found.reference, record.score(found.reference), "Measured on the reference")]
    if found.value is not None:
        marks.append(
            Mark("estimated", found.value, f"about {record.score(found.value)}", "Estimated for the new rows")
        )
    if labelled:
        value = labelled.measured.value
        marks.append(
            Mark("measured", value, record.score(value), f"Measured on {labelled.rows:,} labelled new rows")
        )
    return (
        Scale(caption(record.metric_label, record.metric.higher_is_better), marks) if len(marks) > 1 else None
    )


def metric_grid(record: MonitorRecord) -> Grid:
    estimates = record.outlook.estimates if record.outlook and not record.outlook.withheld else {}
    rows = [
        [
            score.label,
            score.shown(score.value),
            *(
                (score.shown(estimates[name].value), score.span(estimates[name]))
                if name in estimates
                else ("none", "")
            ),
        ]
        for name, score in record.metrics.items()
        if score.value is not None and name != "max_error"
    ]
    columns = 4 if estimates else 2
    return Grid(
        ["", "Reference, measured", "New rows, estimated", "95% interval"][:columns],
        [row[:columns] for row in rows],
    )


def part_grids(record: MonitorRecord) -> list[Block]:
    tables = {record.settings.time or "": record.outlook_by_period, "Slice": record.outlook_by_slice}
    return [_part_grid(record, title, parts) for title, parts in tables.items() if parts]


def _part_grid(record: MonitorRecord, title: str, parts: Sequence[Outlook]) -> Grid:
    metric, has_labels = record.metric, any(part.labelled for part in parts)
    rows = []
    for part in parts:
        found = None if part.withheld else part.estimates.get(record.settings.metric)
        measured = (
            f"{metric.shown(part.labelled.measured.value)} on {part.labelled.rows:,}" if part.labelled else ""
        )
        figures = [metric.shown(found.value), metric.span(found)] if found else ["withheld", ""]
        rows.append([part.label, f"{part.rows:,}", *figures, *[measured] * has_labels])
    return Grid(
        [title, "Rows", f"{metric.label}, estimated", "95% interval", *["Measured"] * has_labels], rows
    )


def check_sentence(record: MonitorRecord) -> str | None:
    if (found := record.estimator_check) is None or record.estimate.withheld:
        return None
    return (
        f"Tried on {found.parts} parts of the reference, each unlike the rest in one column, the estimate was "
        f"typically within {words.percent(found.typical_miss)} of the measured error."
    )


def move_grids(record: MonitorRecord, most: int) -> list[Block]:
    moves = [move for move in record.moves if move.is_clear]
    rows = [[move.column, words.percent(move.size), phrases.effect(move)] for move in moves[:most]]
    rest = [Paragraph(f"{words.count(len(moves) - most, 'more column')} in the JSON.")] * (len(moves) > most)
    return (
        [Grid(["Column", "Size of the move", "Estimated effect"], rows, ends_in_text=True), *rest]
        if rows
        else []
    )
