"""The short form of a comparison, for the terminal and Markdown."""

from heldout.render import phrases
from heldout.render.blocks import (
    Answer,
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
from heldout.schema.compare import CompareRecord
from heldout.schema.findings import QUESTIONS
from heldout.schema.score import MetricScore


def compare_blocks(record: CompareRecord) -> list[Block]:
    notes = list(dict.fromkeys([*phrases.provenance(record), *record.champion.notes]))
    return [
        Banner(record.decision, record.summary, subject(record), record.settings.title),
        *answer(record),
        *paragraphs(difference_sentence(record), wins_sentence(record)),
        Findings(record.told()),
        *section(QUESTIONS["honest"], unchecked(record)),
        *section(metrics_title(record), [metric_grid(record)]),
        *section("In slices", slice_grids(record)),
        *checks(record),
        *section("How it was done", [Bullets(notes)] if notes else []),
    ]


def subject(record: CompareRecord) -> tuple[str, str]:
    sides = f"champion: {record.champion.name} · challenger: {record.model.name}"
    return f"{record.target} · {sides}", phrases.split_sentence(record)


def answer(record: CompareRecord) -> list[Answer]:
    if (trust := record.trust) is None:
        return []
    advice = (
        "Replace the champion with the challenger." if record.decision == "promote" else "Keep the champion."
    )
    advice = (
        f"As scored: {advice.lower()}"
        if trust.answer == "unknown" and record.decision == "promote"
        else advice
    )
    said = f"{trust.sentence} Go by the honest ones." if trust.is_void and trust.honest else trust.sentence
    return [Answer("Can I trust the reported scores?", trust.answer, said, advice)]


def difference_sentence(record: CompareRecord) -> str:
    """The honest one, where a leak sways the scores."""
    honest = record.trust and record.trust.honest
    difference = (honest and honest.difference) or record.difference
    span, margin = record.span(difference), record.standing.margin
    test = f", {honest.test}" if honest else ""
    sentence = f"Challenger minus champion in {record.quantity}{test}: {record.figure(difference.value)}"
    sentence += f" (95% interval {span})." if span else "."
    return sentence + (f" The margin is {record.figure(margin)}." if margin else "")


def wins_sentence(record: CompareRecord) -> str | None:
    if len(record.by_period) < 2:
        return None
    opening = "As reported, the" if phrases.is_flattered(record) else "The"
    return f"{opening} challenger wins {record.wins} of {len(record.by_period)} periods of {record.split.ordered_by}."


def metric_grid(record: CompareRecord) -> Grid:
    def shown(score: MetricScore) -> str:
        return "undefined" if score.value is None else score.shown(score.value)

    rows = [
        [score.label, shown(record.champion_metrics[name]), shown(score)]
        for name, score in record.metrics.items()
    ]
    return Grid(["Metric", "Champion", "Challenger"], rows)


def metrics_title(record: CompareRecord) -> str:
    is_paired = record.paired_rows in (None, record.split.planned_rows)
    title = "Both models on the same rows" if is_paired else "Each model on the rows that it predicts"
    return title + ", as reported and not to be relied on" * phrases.is_flattered(record)


def slice_grids(record: CompareRecord) -> list[Block]:
    """Both models where the challenger is worse and in the user's slices, and then the challenger alone in those."""
    rows = [
        [
            each.label,
            f"{each.rows:,}",
            *map(record.figure, (each.champion, each.challenger, each.difference.value)),
            record.span(each.difference),
        ]
        for each in (*(piece.scores for piece in record.worse_slices), *record.slice_scores)
        if each
    ]
    header = [f"{record.quantity} where", "Rows", "Champion", "Challenger", "Difference", "95% interval"]
    grids: list[Block] = [Grid(header, rows)] if rows else []
    if record.named_slices:
        grids += [Paragraph("The challenger alone:"), phrases.slice_grid(record, record.named_slices)]
    return grids
