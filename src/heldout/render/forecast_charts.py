"""A forecast over time, and by how far ahead it looks."""

import math

from matplotlib.axes import Axes

from heldout.render import charts
from heldout.render.charts import BLUE, INK, ORANGE
from heldout.render.error_charts import name_axis
from heldout.render.page import Chart
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.forecast import Course, PartScore


def forecast_charts(m: Measurements, ours: str, rival: str) -> list[Chart]:
    """`ours` and `rival` are what the legend calls them."""
    if (found := m.backtest) is None:
        return []
    drawn = []
    if found.total:
        whose = f"The total of {found.series:,} series" if found.series > 1 else words.opening(m.target)
        drawn.append(_course(m, "forecast-total", whose, found.total, ours, rival))
    if found.worst:
        whose = f"The worst series for its scale, {found.worst.label}"
        drawn.append(_course(m, "forecast-worst-series", whose, found.worst, ours, rival))
    return [*filter(None, drawn), *filter(None, [_by_step(m, found.by_step, ours, rival)])]


def _course(m: Measurements, name: str, whose: str, course: Course, ours: str, rival: str) -> Chart | None:
    if (steps := len(course.times)) < 2:
        return None

    def draw(axes: Axes) -> None:
        axes.plot(course.actual, color=INK, linewidth=1.8, label="actual")
        axes.plot(course.predicted, color=BLUE, linewidth=1.2, label=ours)
        theirs = [math.nan if value is None else value for value in course.rival]
        axes.plot(theirs, color=ORANGE, linewidth=0.9, linestyle="--", label=rival, zorder=1)
        named = sorted(
            {steps // 8, steps // 2, steps * 7 // 8}
            if len(course.times[0]) <= 10
            else {steps // 4, steps * 3 // 4}
        )
        axes.set_xticks(named, [charts.label(course.times[at], 16) for at in named])
        axes.set(
            xlabel=charts.label(m.settings.time or ""), ylabel=charts.axis_name(m.target, m.settings.unit)
        )
        charts.legend(axes)

    miss = sum(abs(a - p) for a, p in zip(course.actual, course.predicted, strict=True)) / steps
    title = f"{whose}: the average miss is {m.amount(miss)} over the last {steps} steps"
    alt = f"The actual values, the {ours} and the {rival}, from {course.times[0]} to {course.times[-1]}."
    return Chart(name, title, alt, draw, 2.9, ["no-better-than-baseline"])


def _by_step(m: Measurements, parts: tuple[PartScore, ...], ours: str, rival: str) -> Chart | None:
    scored = [(int(part.label), part.score, part.rival) for part in parts if part.score is not None]
    if len(scored) < 2:
        return None
    steps, scores, theirs = zip(*scored, strict=True)

    def draw(axes: Axes) -> None:
        axes.plot(steps, scores, ".-", color=BLUE, label=ours)
        axes.plot(
            steps, [math.nan if each is None else each for each in theirs], ".--", color=ORANGE, label=rival
        )
        axes.axhline(0, color=charts.GREY, linewidth=0.8)
        axes.set_xticks(steps[:: 1 + len(steps) // 8])
        axes.set_xlabel("steps ahead")
        name_axis(axes.yaxis, m, m.metric)
        charts.legend(axes)

    ends = [f"{m.score(scores[at])} at {words.count(steps[at], 'step')} ahead" for at in (0, -1)]
    title = f"{m.metric_label} is {ends[0]}, and {ends[1]}"
    return Chart("error-by-step", title, f"{m.metric_label} by step ahead, as in the table.", draw, 2.6)
