"""Charts of a classifier's ranking, probabilities and costs."""

import re
from collections.abc import Callable, Sequence
from os.path import commonprefix

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from heldout.render import charts
from heldout.render.charts import BLUE, GREY, INK, ORANGE
from heldout.render.page import Chart
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.curves import Curve, CurvePoint
from heldout.tasks.classification.wording import band_clause, money, on_folds, per_volume, sentence

_HEIGHT = 2.9
_NAME_LENGTH = 9  # three must fit in a legend


def roc_chart(m: Measurements) -> Chart | None:
    if not m.curves:
        return None
    worst, best = m.curves[0], m.curves[-1]

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], ":", color=GREY, label="guessing" if m.positive else None)
        _draw_curves(axes, m.curves, lambda point: (point.false_alarm_rate, point.recall), start=[(0, 0)])
        _in_percent(axes, "other rows wrongly flagged", "found")

    title = f"It ranks a row where {m.target} is {worst.name} above another in {words.percent(worst.auc)} of pairs"
    if m.positive is None:
        low, high = words.number(worst.auc), words.number(best.auc)
        title = f"By class, AUC runs from {low} ({worst.name}) to {high} ({best.name})"
    point = worst.finding_most
    alt = (
        f"A ROC curve. To find {words.percent(point.recall)} of {worst.name}, it flags "
        f"{words.percent(point.false_alarm_rate)} of the other rows."
    )
    return Chart("roc", title, alt, draw, _HEIGHT)


def precision_chart(m: Measurements) -> Chart | None:
    if not m.curves:
        return None
    curve = min(m.curves, key=lambda each: each.finding_most.precision)

    def draw(axes: Axes) -> None:
        if m.positive:
            axes.plot([0, 1], [curve.share] * 2, ":", color=GREY, label="guessing")
        _draw_curves(axes, m.curves, lambda point: (point.recall, point.precision))
        _in_percent(axes, "found (recall)", "flags that are right")

    title = (
        f"When it finds {words.percent(curve.finding_most.recall)} of the rows where {m.target} is {curve.name}, "
        f"{words.percent(curve.finding_most.precision)} of its flags are right"
    )
    alt = (
        f"A precision-recall curve. The average precision is {words.number(curve.average_precision)}, where "
        f"guessing gives {words.number(curve.share)}."
    )
    return Chart("precision-recall", title, alt, draw, _HEIGHT)


def _draw_curves(
    axes: Axes,
    curves: Sequence[Curve],
    place: Callable[[CurvePoint], tuple[float, float]],
    start: Sequence[tuple[float, float]] = (),
) -> None:
    styles = [(BLUE, "-")] if len(curves) == 1 else [(ORANGE, "-"), (INK, "--"), (BLUE, "-.")]
    names = ["model"] if len(curves) == 1 else _short_names([curve.name for curve in curves])
    for curve, name, (colour, dashes) in zip(curves, names, styles, strict=False):
        axes.plot(*zip(*start, *map(place, curve.points), strict=True), dashes, color=colour, label=name)
        if curve.in_use:
            axes.plot(*place(curve.in_use), "o", color=ORANGE, label="in use")


def _short_names(names: Sequence[str]) -> list[str]:
    """Long names lose the words that they all open with, so that what is left tells them apart."""
    if max(map(len, names)) > _NAME_LENGTH:
        shared = re.sub(r"[^\W_]*$", "", commonprefix(names))  # noqa: RUF071 - These are no paths.
        names = [name.removeprefix(shared) or name for name in names]
    # The space keeps a name that opens with an underscore in the legend.
    return [f" {charts.label(name, _NAME_LENGTH)}" for name in names]


def _in_percent(axes: Axes, across: str, up: str, top: float = 1) -> None:
    axes.set(xlabel=across, ylabel=up, xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.03 * top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0 if top > 0.05 else None))
    charts.legend(axes)


def reliability_chart(m: AuditRecord) -> Chart | None:
    found = m.reliability
    if found is None:
        return None
    said, seen = [band.predicted for band in found.bands], [band.actual for band in found.bands]
    highs = [each.high or each.value for each in seen]

    def draw(axes: Axes) -> None:
        top = 1 if (reach := max(*said, *highs)) > 0.4 else 1.15 * reach
        axes.plot([0, top], [0, top], ":", color=GREY, label="perfect")
        axes.vlines(said, [each.low or 0 for each in seen], highs, color=BLUE, linewidth=1)
        axes.plot(said, [each.value for each in seen], "o-", color=BLUE, markersize=4, label="model")
        names = (
            ("probability given", "how often it is so")
            if m.positive
            else ("how sure it is", "how often right")
        )
        _in_percent(axes, *names, top)

    # The widest gap of a sound model is chance, and no finding.
    is_off = any(f.rule == "miscalibrated" and f.is_shown for f in m.findings)
    where = f"{on_folds(found.rows)}, " * found.is_from_folds
    title = sentence(where + band_clause(m, found.worst_band if is_off else found.bands[-1]))
    alt = f"A reliability chart. {sentence(band_clause(m, found.bands[0]))}."
    return Chart("reliability", title, alt, draw, _HEIGHT, ["miscalibrated"])


def cost_chart(m: Measurements) -> Chart | None:
    found, volume = m.cutoff, m.settings.volume
    if found is None or found.used is None or found.best is None or found.steadiest.at_best is None:
        return None
    prices, costs = found.steadiest, {cutoff: volume * cost for cutoff, cost in found.curve}
    used, best = found.used, found.best

    def draw(axes: Axes) -> None:
        axes.plot(list(costs), list(costs.values()), color=BLUE)
        axes.plot(used, costs[used], "o", color=ORANGE, label="in use")
        axes.plot(best, costs[best], "D", color=INK, markersize=5, label="best")
        axes.axhline(volume * prices.blanket.value, linestyle=":", color=GREY, label="no model")
        # The dear end of the curve would flatten the part that matters.
        top = min(max(costs.values()), 2 * max(costs[used], volume * prices.blanket.value))
        axes.set(xlabel="cutoff", ylabel=charts.axis_name("cost", m.settings.cost_unit))
        axes.set_ylim(0, 1.08 * max(top, volume * prices.blanket.value) or 1)
        charts.legend(axes)

    title = f"A cutoff of {words.exact(used)} costs {money(m, prices.at_used.value)} {per_volume(m)}"
    if best != used:
        title += f", and one of {words.exact(best)} costs {money(m, found.steadiest.at_best.value)}"
    alt = f"The cost at each cutoff. With no model it is {money(m, prices.blanket.value)}."
    return Chart("cost-by-cutoff", title, alt, draw, _HEIGHT, ["costly-cutoff"])
