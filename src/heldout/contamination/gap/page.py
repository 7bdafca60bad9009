"""A gap study's page."""

from matplotlib.axes import Axes

from heldout.contamination.gap import blocks
from heldout.contamination.gap.record import GapRecord
from heldout.render import charts
from heldout.render.blocks import Bullets, paragraphs
from heldout.render.charts import BLUE, GREY, ORANGE
from heldout.render.page import (
    Chart,
    Page,
    Part,
    Section,
    gallery,
    next_steps,
    rules_section,
    told,
    versions_sentence,
)
from heldout.render.repeat import command
from heldout.schema import words
from heldout.schema.base import Estimate

_BARS = 12
_ROWS = 500


def gap_page(record: GapRecord) -> Page:
    evidence: list[Part] = [
        *told(record),
        *paragraphs(blocks.correlation_sentence(record)),
        *gallery(_scores_chart(record), _likelihood_chart(record), _drops_chart(record)),
        *blocks.family_grid(record),
        blocks.model_grid(record, _ROWS),
    ]
    method: list[Part] = [
        Bullets(record.notes),
        command("gap", ["RESULTS"], record.settings),
        versions_sentence(record.versions),
    ]
    return Page(
        status=record.verdict,
        summary=record.summary,
        subject=blocks.subject(record),
        sentences=blocks.sentences(record),
        steps=next_steps(record),
        sections=[
            Section("Does the public score hold?", evidence),
            rules_section(record),
            Section("How it was done", method),
        ],
    )


def _scores_chart(record: GapRecord) -> Chart | None:
    scored = [
        (100 * m.public, 100 * m.fresh, m.flagged)
        for m in record.models
        if m.public is not None and m.fresh is not None
    ]
    if not scored:
        return None

    def draw(axes: Axes) -> None:
        axes.axline((scored[0][0], scored[0][0]), slope=1, color=GREY, linewidth=1, label="no drop")
        for flagged, marker, colour, name in (
            (False, "o", BLUE, "within chance"),
            (True, "v", ORANGE, "drops"),
        ):
            if points := [point[:2] for point in scored if point[2] == flagged]:
                axes.plot(*zip(*points, strict=True), marker, color=colour, markersize=5, label=name)
        axes.set(xlabel="public score (%)", ylabel="fresh score (%)")
        charts.legend(axes)

    title = f"{sum(flagged for *_, flagged in scored)} of {words.count(len(scored), 'model')} clearly below the line"
    return Chart("public-against-fresh", title, "Each model's two scores, as in the table below.", draw, 3.2)


def _drops_chart(record: GapRecord) -> Chart:
    models = record.models[:_BARS]

    def draw(axes: Axes) -> None:
        drops = [
            Estimate(value=100 * m.drop, low=m.low and 100 * m.low, high=m.high and 100 * m.high)
            for m in models
        ]
        charts.bars(axes, [m.model for m in models], drops, [ORANGE if m.flagged else BLUE for m in models])
        if record.common_drop is not None:
            axes.axvline(100 * record.common_drop, color=GREY, linestyle="--", label="typical drop")
            charts.legend(axes)
        axes.set_xlabel("drop (points)")

    title = f"{models[0].model} drops most, by {words.points(models[0].drop)}"
    return Chart(
        "drops",
        title,
        "The largest drops, as in the table below.",
        draw,
        charts.bars_height(len(models)) + 0.2,
    )


def _likelihood_chart(record: GapRecord) -> Chart | None:
    found = record.correlation
    if found is None:
        return None

    def draw(axes: Axes) -> None:
        points = [(m.loglikelihood, 100 * m.drop) for m in record.models if m.loglikelihood is not None]
        axes.plot(*zip(*points, strict=True), "o", color=BLUE, markersize=5)
        axes.set(xlabel="log-likelihood of the public set", ylabel="drop (points)")

    trend = (
        "tend to drop more"
        if found.low > 0
        else "tend to drop less"
        if found.high < 0
        else "do not clearly drop more"
    )
    title = f"Models that know the public text better {trend}"
    return Chart("likelihood-against-drop", title, blocks.correlation_sentence(record) or "", draw, 3.2)
