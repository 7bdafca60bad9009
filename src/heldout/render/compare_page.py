"""A comparison's page."""

from matplotlib.axes import Axes

from heldout.render import charts, phrases
from heldout.render.audit_page import honesty_parts, method_section, question_section
from heldout.render.blocks import Heading, Mark, Scale, paragraphs
from heldout.render.charts import BLUE, GREY
from heldout.render.compare_blocks import (
    difference_sentence,
    metric_grid,
    metrics_title,
    slice_grids,
    subject,
    wins_sentence,
)
from heldout.render.page import Chart, Page, Section, gallery, next_steps, rules_section
from heldout.schema import words
from heldout.schema.compare import CompareRecord


def compare_page(record: CompareRecord) -> Page:
    advice = (
        "Replace the champion with the challenger." if record.decision == "promote" else "Keep the champion."
    )
    shared = (
        f"Both were scored on the same {words.count(record.paired_rows or record.split.test_rows, 'row')}."
    )
    figures = gallery(_standing_chart(record), _period_chart(record))
    return Page(
        status=record.decision,
        summary=record.summary,
        subject=subject(record),
        sentences=[advice, shared, *filter(None, [wins_sentence(record)])],
        scale=_scale(record),
        steps=next_steps(record),
        sections=[
            question_section(record, "honest", honesty_parts(record)),
            Section(
                "Is the challenger better?",
                [
                    *paragraphs(difference_sentence(record)),
                    *figures,
                    Heading(metrics_title(record)),
                    metric_grid(record),
                ],
            ),
            question_section(record, "wrong", slice_grids(record)),
            rules_section(record),
            method_section(record, "compare"),
        ],
    )


def _scale(record: CompareRecord) -> Scale | None:
    metric = record.settings.metric
    scores = (each[metric].value if each else None for each in (record.champion_metrics, record.metrics))
    marks = [
        Mark(name, value, record.score(value), label)
        for name, label, value in zip(("baseline", "model"), ("Champion", "Challenger"), scores, strict=True)
        if value is not None
    ]
    return Scale(phrases.scale_caption(record), sorted(marks, key=lambda mark: mark.value))


def _standing_chart(record: CompareRecord) -> Chart:
    standing = record.standing

    def draw(axes: Axes) -> None:
        charts.bars(axes, ["champion", "challenger"], [standing.champion, standing.challenger], [GREY, BLUE])
        axes.set_xlabel(record.quantity)

    champion, challenger = record.figure(standing.champion.value), record.figure(standing.challenger.value)
    title = f"The challenger takes the {record.quantity} from {champion} to {challenger}"
    return Chart("standing", title, difference_sentence(record), draw, charts.bars_height(2))


def _period_chart(record: CompareRecord) -> Chart | None:
    title, periods = wins_sentence(record), record.by_period
    if title is None:
        return None

    def draw(axes: Axes) -> None:
        axes.plot([part.champion for part in periods], "s--", color=GREY, label="champion")
        axes.plot([part.challenger for part in periods], "o-", color=BLUE, label="challenger")
        charts.some_ticks(axes, [part.first for part in periods])
        axes.set(xlabel=charts.label(record.split.ordered_by or ""), ylabel=record.quantity)
        charts.legend(axes)

    alt = "; ".join(
        f"{phrases.period(part)}: {words.number(part.challenger)} against {words.number(part.champion)}"
        for part in periods
    )
    return Chart("wins-by-period", title.rstrip("."), alt, draw)
