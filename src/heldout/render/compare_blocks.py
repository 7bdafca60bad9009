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
from heldout.render.forecasts import backtest_grids
from heldout.render.slice_table import slice_grid
from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.schema.compare import AnswersGiven, CompareRecord
from heldout.schema.findings import QUESTIONS
from heldout.schema.score import MetricScore
from heldout.schema.trust import Trust


def compare_blocks(record: CompareRecord) -> list[Block]:
    notes = list(dict.fromkeys([*phrases.provenance(record), *record.champion.notes]))
    return [
        Banner(record.decision, record.summary, subject(record), record.settings.title),
        *answer(record),
        *paragraphs(difference_sentence(record), answers_sentence(record), wins_sentence(record)),
        Findings(record.told()),
        *section(QUESTIONS["honest"], unchecked(record)),
        *section(metrics_title(record), [metric_grid(record), *backtest_grids(record, "Champion", 5)]),
        *section("In slices", slice_grids(record)),
        *checks(record),
        *section("How it was done", [Bullets(notes)] if notes else []),
    ]


def subject(record: CompareRecord) -> list[str]:
    sides = f"champion: {record.champion.name} · challenger: {record.model.name}"
    return [
        f"{phrases.target_of(record)} · {sides}",
        phrases.split_sentence(record),
        *phrases.forecast_line(record),
        *phrases.task_hint(record),
    ]


def answer(record: CompareRecord) -> list[Answer]:
    if (trust := record.trust) is None:
        return []
    said = f"{trust.sentence} Go by the honest ones." if trust.is_void and trust.honest else trust.sentence
    return [Answer("Can I trust the reported scores?", trust.answer, said, _advice(record, trust))]


def _advice(record: CompareRecord, trust: Trust) -> str:
    honest, is_promoted = trust.honest, record.decision == "promote"
    if not is_promoted:
        return "Keep the champion" + (
            ", and compare them again on an honest test." if trust.is_flattered else "."
        )
    if honest and honest.beats_baseline is False:
        return "The challenger is the better of the two, but for that use, ship neither."
    opening = "Replace" if trust.answer == "yes" or honest else "As scored: replace"
    return f"{opening} the champion with the challenger."


def whose_difference(record: CompareRecord) -> tuple[Estimate, str | None]:
    """The difference to tell and, unless it is simply that of the test, which one it is."""
    honest = record.trust and record.trust.honest
    if honest and honest.difference:
        return honest.difference, honest.test
    return record.difference, "on the test that is in doubt" if phrases.is_flattered(record) else None


def difference_sentence(record: CompareRecord) -> str:
    difference, which = whose_difference(record)
    span, margin = record.span(difference), record.standing.margin
    test = f", {which}" if which else ""
    sentence = f"Challenger minus champion in {record.quantity_name}{test}: {record.gap(difference.value)}"
    sentence += f" (95% interval {span})." if span else "."
    return sentence + (f" The margin is {record.gap(margin)}." if margin else "")


def answers_sentence(record: CompareRecord) -> str | None:
    """Only where two classifiers answer differently."""
    theirs, ours = record.champion_answers, record.challenger_answers
    if theirs is None or ours is None or theirs == ours:
        return None

    def told(given: AnswersGiven) -> str:
        return given.form + (
            "" if given.cutoff is None else f" with a cutoff of {words.number(given.cutoff)}"
        )

    how = (
        "Each is scored at its own cutoff"
        if theirs.form == ours.form
        else "They are compared in what both allow"
    )
    return f"The champion gives {told(theirs)}, and the challenger {told(ours)}. {how}."


def wins_sentence(record: CompareRecord) -> str | None:
    if len(record.by_period) < 2:
        return None
    opening = "As reported, the" if phrases.is_flattered(record) else "The"
    return f"{opening} challenger wins {record.wins} of {len(record.by_period)} periods of {record.split.ordered_by}."


def metric_grid(record: CompareRecord) -> Grid:
    def shown(score: MetricScore) -> str:
        return "undefined" if score.value is None else score.shown(score.value)

    def is_worth_a_row(*scores: MetricScore) -> bool:
        """A classifier's form may rule out a metric."""
        has_value = all if record.champion_answers and record.champion_answers.form != record.form else any
        return not record.classes or has_value(score.value is not None for score in scores)

    rows = [
        [score.label, shown(record.champion_metrics[name]), shown(score)]
        for name, score in record.metrics.items()
        if is_worth_a_row(record.champion_metrics[name], score)
    ]
    return Grid(["Metric", "Champion", "Challenger"], rows)


def metrics_title(record: CompareRecord) -> str:
    is_paired = record.paired_rows in (None, record.split.planned_rows)
    title = "Both models on the same rows" if is_paired else "Each model on the rows that it predicts"
    return title + ", as reported and not to be relied on" * phrases.is_flattered(record)


def slice_grids(record: CompareRecord) -> list[Block]:
    """Both models where the challenger is worse and in the user's slices, and then the challenger alone in those."""
    found = (*(piece.scores for piece in record.worse_slices), *record.slice_scores)
    what = "Part of the cost" if record.settings.decide_by == "cost" else record.quantity
    rows = [
        [
            each.label,
            f"{each.rows:,}",
            *map(record.figure, (each.champion, each.challenger)),
            record.gap(each.difference.value),
            record.span(each.difference),
        ]
        for each in map(record.in_total, filter(None, found))
    ]
    header = [f"{what} where", "Rows", "Champion", "Challenger", "Difference", "95% interval"]
    grids: list[Block] = [Grid(header, rows)] if rows else []
    if record.named_slices:
        grids += [Paragraph("The challenger alone:"), slice_grid(record, record.named_slices)]
    return grids
