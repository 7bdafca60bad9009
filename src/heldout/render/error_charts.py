"""Charts of the errors over time and in slices."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import PercentFormatter

from heldout.render import charts
from heldout.render.charts import BLUE, GREY, ORANGE
from heldout.render.page import Chart
from heldout.render.phrases import metric_axis, period
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.base import Estimate
from heldout.schema.score import MetricScore
from heldout.schema.slices import Claim, Slice

_SLICES = 6
_CLAIMS = 4


def period_chart(m: Measurements) -> Chart | None:
    metric, scored = m.metric, [(part, part.score) for part in m.periods if part.score is not None]
    if not scored and "rmse" in m.metrics:  # as in a report of an earlier release
        metric, scored = m.metrics["rmse"], [(part, part.rmse) for part in m.periods]
    if len(scored) < 2:
        return None
    periods, scores = zip(*scored, strict=True)

    def draw(axes: Axes) -> None:
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot(scores, "o-", color=BLUE, label=charts.label(metric.label))
        charts.some_ticks(axes, [part.first for part in periods])
        axes.set_xlabel(charts.label(m.split.ordered_by or ""))
        if metric.scale == "target":  # and so can share an axis with the mean error
            axes.plot([part.bias or 0 for part in periods], "s--", color=ORANGE, label="mean error")
            axes.set_ylabel(charts.axis_name("error", m.settings.unit))
            charts.legend(axes)
        else:
            name_axis(axes.yaxis, m, metric)

    worst, score = (min if metric.higher_is_better else max)(scored, key=lambda pair: pair[1])
    what = "The score is lowest" if metric.higher_is_better else "The error is largest"
    title = f"{what} in {m.split.ordered_by} {period(worst)}: {metric.label} {metric.shown(score, m.settings.unit)}"
    each = "; ".join(f"{period(part)}: {metric.shown(score)}" for part, score in scored)
    return Chart("error-over-time", title, f"{metric.label} by period. {each}", draw, 2.9)


def slice_charts(m: AuditRecord) -> list[Chart]:
    """One for each way of being weak, that of the worst slice first."""
    found = []
    for name, way in zip(
        ("slices", "more-slices"), dict.fromkeys(s.weak_by for s in m.slices_to_tell), strict=False
    ):
        slices = [piece for piece in m.slices_to_tell if piece.weak_by == way]
        chart = _claim_chart if slices[0].claim else _bias_chart if way == "bias" else _error_chart
        found.append(chart(m, name, slices))
    return [chart for chart in found if chart]


def _claim_chart(m: AuditRecord, name: str, slices: list[Slice]) -> Chart:
    """What happened in each slice, beside what the model claimed, or else beside the other rows."""
    names, figures, colours = [], [], []
    claims = [(piece, piece.claim) for piece in slices[:_CLAIMS] if piece.claim]
    for piece, claim in claims:
        what = "wrong" if claim.of_class is None else f"class {claim.of_class}"
        names += [f"{piece.label}: {what}", _beside(piece, claim)[0]]
        figures += [claim.found, Estimate(value=_beside(piece, claim)[1])]
        colours += [ORANGE, GREY]

    def draw(axes: Axes) -> None:
        charts.bars(axes, names, figures, colours)
        axes.set_xlabel("share of the rows")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    piece, claim = claims[0]
    found, (beside, other) = words.percent(claim.found.value), _beside(piece, claim)
    what = "called wrongly" if claim.of_class is None else f"of class {claim.of_class}"
    title = f"Where {piece.label}, {found} of the rows are {what}, against {words.percent(other)} {beside}"
    alt = "; ".join(f"{name} {words.percent(each.value)}" for name, each in zip(names, figures, strict=True))
    return Chart(name, title, alt, draw, charts.bars_height(len(names)) + 0.1 * len(names), ["weak-slice"])


def _beside(piece: Slice, claim: Claim) -> tuple[str, float]:
    if claim.claimed is not None:
        return "by its own probabilities", claim.claimed
    return "elsewhere", (piece.rates and piece.rates.other_wrong) or 0.0


def _bias_chart(m: AuditRecord, name: str, slices: list[Slice]) -> Chart | None:
    bars = [(piece.label, bias) for piece in slices if (bias := piece.bias_estimate)]
    if not bars or m.errors is None:
        return None
    label, bias = bars[0]
    title = f"Where {label}, predictions are {m.amount(abs(bias.value))} too {'low' if bias.value > 0 else 'high'}"

    def axis(axes: Axes) -> None:
        axes.set_xlabel(charts.axis_name("← too high · too low →", m.settings.unit))

    return _slice_chart(name, f"{title} on average", "average error", bars, m.errors.bias_estimate, axis)


def _error_chart(m: AuditRecord, name: str, slices: list[Slice]) -> Chart | None:
    bars = [(piece.label, found) for piece in slices if (found := piece.estimate(m.settings.metric))]
    if not bars or (overall := m.metric.estimate) is None:
        return None
    label, score = bars[0]
    title = (
        f"Where {label}, {m.metric_name} is {m.score(score.value)}, against {m.score(overall.value)} overall"
    )
    return _slice_chart(
        name, title, m.metric_label, bars, overall, lambda axes: name_axis(axes.xaxis, m, m.metric)
    )


def _slice_chart(
    name: str,
    title: str,
    what: str,
    bars: list[tuple[str, Estimate]],
    overall: Estimate,
    axis: Callable[[Axes], None],
) -> Chart:
    names, figures = zip(*bars[:_SLICES], ("all test rows", overall), strict=True)

    def draw(axes: Axes) -> None:
        charts.bars(axes, names, figures, [ORANGE] * (len(names) - 1) + [GREY])
        axis(axes)

    title += f" (the worst {_SLICES} of {len(bars)} slices)" * (len(bars) > _SLICES)
    alt = f"The {what} of each slice, as in the table below."
    return Chart(name, title, alt, draw, charts.bars_height(len(names)) + 0.1 * len(names), ["weak-slice"])


def name_axis(axis: Axis, m: Measurements, metric: MetricScore) -> None:
    axis.set_label_text(charts.axis_name(*metric_axis(m, metric)))
    if metric.scale == "share":
        axis.set_major_formatter(PercentFormatter(1))
