"""A comparison's page."""

from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from heldout.render import charts, first_screen, phrases
from heldout.render.blocks import Heading, Mark, Scale, paragraphs
from heldout.render.charts import BLUE, GREY, INK, ORANGE
from heldout.render.compare_blocks import (
    answer,
    answers_sentence,
    difference_sentence,
    metric_grid,
    metrics_title,
    slice_grids,
    subject,
    whose_difference,
    wins_sentence,
)
from heldout.render.forecast_charts import forecast_charts
from heldout.render.forecasts import backtest_grids
from heldout.render.honesty_charts import honesty_charts, honesty_exhibits
from heldout.render.page import Chart, Page, Part, Section, folded, gallery, next_steps, rules_section
from heldout.render.questions import charted, exhibits, question_section
from heldout.render.signoff import method_section
from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.schema.compare import CompareRecord

_WHOSE = "Where a finding gives the score of one model, it is the challenger's."


def compare_page(record: CompareRecord) -> Page:
    standing, honest = _standing_chart(record), record.trust and record.trust.honest
    is_unproven = any(f.rule == "unproven-gain" and f.is_shown for f in record.findings)
    better: list[Part] = [
        *paragraphs(difference_sentence(record), answers_sentence(record)),
        *gallery(None if is_unproven else standing, _period_chart(record)),
        *gallery(*forecast_charts(record, "challenger", "champion")),
        *backtest_grids(record, "Champion", 12),
    ]
    title, table = metrics_title(record), metric_grid(record)
    better += folded(title, [table]) if phrases.is_flattered(record) else [Heading(title), table]
    honesty = question_section(
        record, "honest", honesty_exhibits(record) + charted(standing if is_unproven else None)
    )
    is_told = any(f.question == "honest" and f.is_shown for f in record.findings)
    return Page(
        status=record.decision,
        is_grave=bool(honest and honest.beats_baseline is False),
        summary=record.summary,
        title=record.settings.title,
        subject=subject(record),
        answers=answer(record),
        sentences=_sentences(record),
        scale=_scale(record),
        steps=next_steps(record),
        sections=[
            replace(honesty, parts=[*paragraphs(_WHOSE if is_told else None), *honesty.parts]),
            Section("Is the challenger better?", better),
            _slices_section(record),
            rules_section(record),
            method_section(record, "compare", {"Champion": record.champion, "Challenger": record.model}),
        ],
        spare_charts=honesty_charts(record),
    )


def _slices_section(record: CompareRecord) -> Section:
    section = question_section(record, "wrong", exhibits(["worse-slice"], *slice_grids(record)))
    if section.status == "pass" and record.trust and record.trust.is_void:
        return replace(section, status="skipped", answer="Cannot tell until the test is honest.")
    return section


def _sentences(record: CompareRecord) -> list[str]:
    honest = record.trust and record.trust.honest
    said = ["The champion is the model in use, and the challenger the one that might replace it."]
    if record.settings.decide_by == "metric" and record.settings.metric == record.terms.yardstick:
        said.append(first_screen.meaning(record, record.standing.challenger.value))
    gap = f"{_by_how_much(record)}."
    return [" ".join(said), " ".join(filter(None, [gap, None if honest else wins_sentence(record)]))]


def _by_how_much(record: CompareRecord) -> str:
    difference, which = whose_difference(record)
    rows = words.count(record.paired_rows or record.split.test_rows, "row")
    opening = f"{words.opening(which or f'on the same {rows}')}, the challenger's {record.quantity_name}"
    if not difference.value:
        return f"{opening} is the champion's"
    sign = 1 if difference.value > 0 else -1
    ends = sorted(sign * end for end in (difference.low, difference.high) if end is not None)
    span = (
        f" (it could be {record.span(Estimate(value=0, low=ends[0], high=ends[1]))})"
        if len(ends) == 2
        else ""
    )
    how = "better" if sign == record.direction else "worse"
    return f"{opening} is {how} by {record.gap(abs(difference.value))}{span}"


def _scale(record: CompareRecord) -> Scale:
    def mark(name: str, value: float, label: str) -> Mark:
        return Mark(name, value, record.figure(value), label)

    trust, standing = record.trust, record.standing
    sides = {"Champion": standing.champion.value, "Challenger": standing.challenger.value}
    if trust and trust.is_flattered:
        marks = [
            mark("flattered", value, f"{side}, as reported: {first_screen.flaw(trust)}")
            for side, value in sides.items()
        ]
    else:
        marks = [
            mark(name, value, side)
            for name, (side, value) in zip(("baseline", "model"), sides.items(), strict=True)
        ]
    if trust and (honest := trust.honest) and honest.champion:
        marks[:0] = [
            mark("honest", honest.champion.value, f"Champion, honest: {honest.test}"),
            mark("honest", honest.score.value, f"Challenger, honest: {honest.test}"),
            *(
                []
                if honest.baseline is None
                else [
                    mark(
                        "baseline",
                        honest.baseline,
                        honest.practice or honest.naive or "Guessing, with no model",
                    )
                ]
            ),
        ]
    return Scale(first_screen.caption(record.quantity, record.direction > 0), marks)


def _standing_chart(record: CompareRecord) -> Chart:
    """The difference is paired, and so far surer than the two scores' own intervals would suggest."""
    honest = record.trust and record.trust.honest
    bars: list[tuple[str, Estimate, str]] = [
        ("as reported", record.difference, ORANGE)
        if phrases.is_flattered(record)
        else ("all test rows", record.difference, BLUE)
    ]
    if honest and honest.difference:
        bars = [("honest", honest.difference, BLUE), *bars]
    margin = record.direction * record.standing.margin

    def draw(axes: Axes) -> None:
        charts.bars(axes, *zip(*bars, strict=True))
        if margin:
            axes.axvline(margin, color=INK, linestyle="--", linewidth=1, label="margin")
            charts.legend(axes)
        if record.differs_in_points:
            axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=None))
        axes.set_xlabel("← worse · better →" if record.direction > 0 else "← better · worse →")

    title = _by_how_much(record)
    return Chart(
        "standing",
        title,
        difference_sentence(record),
        draw,
        charts.bars_height(len(bars)) + 0.3,
        ["unproven-gain"],
    )


def _period_chart(record: CompareRecord) -> Chart | None:
    title, periods = wins_sentence(record), record.by_period
    if title is None:
        return None

    def draw(axes: Axes) -> None:
        axes.plot([part.champion for part in periods], "s--", color=GREY, label="champion")
        axes.plot([part.challenger for part in periods], "o-", color=BLUE, label="challenger")
        charts.some_ticks(axes, [part.first for part in periods])
        axes.set(xlabel=charts.label(record.split.ordered_by or ""), ylabel=record.quantity)
        if record.differs_in_points:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        charts.legend(axes)

    alt = "; ".join(
        f"{phrases.period(part)}: {words.number(part.challenger)} against {words.number(part.champion)}"
        for part in periods
    )
    return Chart("wins-by-period", title.rstrip("."), alt, draw)
