"""The short form of a comparison, for the terminal and Markdown."""

from heldout.render import phrases
from heldout.render.blocks import Banner, Block, Bullets, Findings, Grid, checks, paragraphs, section
from heldout.schema.compare import CompareRecord
from heldout.schema.score import MetricScore


def compare_blocks(record: CompareRecord) -> list[Block]:
    notes = list(dict.fromkeys([*phrases.provenance(record), *record.champion.notes]))
    slices = [phrases.slice_grid(record, record.named_slices)] if record.named_slices else []
    return [
        Banner(record.decision, record.summary, subject(record)),
        *paragraphs(difference_sentence(record), wins_sentence(record)),
        Findings(record.told()),
        *section("Both models on the same rows", [metric_grid(record)]),
        *section("The challenger in your slices", slices),
        *checks(record),
        *section("How it was done", [Bullets(notes)] if notes else []),
    ]


def subject(record: CompareRecord) -> tuple[str, str]:
    sides = f"champion: {record.champion.name} · challenger: {record.model.name}"
    return f"{record.target} · {sides}", phrases.split_sentence(record)


def difference_sentence(record: CompareRecord) -> str:
    span, margin = record.span(record.difference), record.standing.margin
    sentence = f"Challenger minus champion in {record.quantity}: {record.figure(record.difference.value)}"
    sentence += f" (95% interval {span})." if span else "."
    return sentence + (f" The margin is {record.figure(margin)}." if margin else "")


def wins_sentence(record: CompareRecord) -> str | None:
    if len(record.by_period) < 2:
        return None
    return (
        f"The challenger wins {record.wins} of {len(record.by_period)} periods of {record.split.ordered_by}."
    )


def metric_grid(record: CompareRecord) -> Grid:
    def shown(score: MetricScore) -> str:
        return "undefined" if score.value is None else score.shown(score.value)

    rows = [
        [score.label, shown(record.champion_metrics[name]), shown(score)]
        for name, score in record.metrics.items()
    ]
    return Grid(["Metric", "Champion", "Challenger"], rows)
