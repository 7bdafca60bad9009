"""Monitoring's page."""

import math
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from heldout.monitoring import blocks, phrases
from heldout.monitoring.record import MonitorRecord
from heldout.render import charts
from heldout.render.blocks import Bullets, Heading, paragraphs, unchecked
from heldout.render.charts import BLUE, GREY, INK, ORANGE
from heldout.render.error_charts import name_axis
from heldout.render.page import Chart, Page, Part, Section, gallery, next_steps, rules_section, told
from heldout.render.signoff import method_section
from heldout.schema import words
from heldout.schema.base import Estimate

_MOVES_DRAWN, _MOVES_LISTED = 8, 20


def monitor_page(record: MonitorRecord) -> Page:
    method = method_section(record, "monitor", {"Model": record.model})
    new: list[Part] = [Heading("In the new rows"), Bullets(record.new.notes)] if record.new.notes else []
    holds = [*gallery(_period_chart(record)), blocks.metric_grid(record), *blocks.part_grids(record)]
    moves = [*gallery(_effect_chart(record)), *blocks.move_grids(record, _MOVES_LISTED)]
    return Page(
        status=record.verdict,
        summary=record.summary,
        title=record.settings.title,
        subject=blocks.subject(record),
        sentences=[blocks.caveat(record)],
        scale=blocks.scale(record),
        cost=phrases.cost_sentence(record, record.outlook),
        steps=next_steps(record),
        sections=[
            Section("What was found?", [*told(record), *unchecked(record)]),
            Section("Does the score still hold?", [*holds, *paragraphs(blocks.check_sentence(record))]),
            Section(
                "What changed?",
                moves or paragraphs(f"No {'other ' * bool(record.changes)}input has clearly moved."),
            ),
            rules_section(record),
            replace(method, parts=[*method.parts, *new]),
        ],
    )


def _period_chart(record: MonitorRecord) -> Chart | None:
    periods, reference = record.outlook_by_period, record.estimate.reference
    found = [None if each.withheld else each.estimates.get(record.settings.metric) for each in periods]
    known = [(each, estimate) for each, estimate in zip(periods, found, strict=True) if estimate]
    if not known or reference is None:
        return None

    def draw(axes: Axes) -> None:
        value, low, high = (
            [getattr(each, end) if each else math.nan for each in found] for end in ("value", "low", "high")
        )
        axes.vlines(range(len(found)), low, high, color=BLUE, alpha=0.35, linewidth=5)
        axes.plot(value, "o--", color=BLUE, fillstyle="none", label="estimated")
        axes.axhline(reference, color=GREY, label="reference")
        if any(each.labelled for each in periods):
            measured = [each.labelled.measured.value if each.labelled else math.nan for each in periods]
            axes.plot(measured, "s", color=INK, markersize=4, label="measured")
        named = sorted({len(periods) // 8, len(periods) // 2, len(periods) * 7 // 8})
        axes.set_xticks(named, [charts.label(periods[at].label.partition(" to ")[0], 10) for at in named])
        axes.set(xlabel=charts.label(record.settings.time or ""), xlim=(-0.5, len(periods) - 0.5))
        name_axis(axes.yaxis, record, record.metric)
        charts.legend(axes)

    worst, estimate = max(known, key=lambda pair: pair[0].rise or 0)
    title = f"The estimate is worst {phrases.where(record, worst)}: about {record.score(estimate.value)}"
    title += f" (withheld in {words.count(len(periods) - len(known), 'period')})" * (
        len(known) < len(periods)
    )
    return Chart(
        "estimate-over-time",
        title,
        f"The estimated {record.metric_name} by period, as in the table.",
        draw,
        2.9,
    )


def _effect_chart(record: MonitorRecord) -> Chart | None:
    moves = [move for move in record.moves if move.is_clear and move.effect is not None][:_MOVES_DRAWN]
    if not moves:
        return None

    def draw(axes: Axes) -> None:
        effects = [Estimate(value=move.effect or 0) for move in moves]
        charts.bars(
            axes, [move.column for move in moves], effects, [ORANGE if e.value > 0 else BLUE for e in effects]
        )
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_xlim(min(-0.02, axes.get_xlim()[0]), max(0.1, axes.get_xlim()[1]))
        axes.set_xlabel("estimated change in the error")

    first = moves[0]
    title = (
        f"The move in {first.column} {phrases.effect(first)}"
        if abs(first.effect or 0) >= 0.02
        else "No move raises the error by much"
    )
    return Chart(
        "effects-of-moves",
        title,
        "The effect of each move, as in the table.",
        draw,
        charts.bars_height(len(moves)),
    )
