"""Charts of the split, the score and the errors."""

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
from heldout.schema.honesty import Inflation
from heldout.schema.score import MetricScore
from heldout.schema.settings import ROW_ORDER

_WITH = {
    "columns": "with every column",
    "time": "trained on all periods",
    "space": "among neighbours",
    "category": "known categories",
}
_WITHOUT = {
    "columns": "without the columns",
    "time": "trained on the past",
    "space": "unseen areas",
    "copies": "copies removed",
    "category": "new categories",
}


def split_chart(m: Measurements) -> Chart | None:
    split = m.split
    if not split.train_rows or not split.layout:
        return None
    order = split.ordered_by or "the file"
    is_mixed = sum(bool(ours and theirs) for ours, theirs in split.layout) > 1
    # Where the sides only meet, the one run that holds the cut is not a mixture.
    layout = split.layout if is_mixed else [(round(ours), round(theirs)) for ours, theirs in split.layout]
    train, test = zip(*layout, strict=True)
    title = (
        f"Training and test rows are mixed through {order}"
        if is_mixed
        else f"Training and test rows lie apart in {order}"
    )

    def draw(axes: Axes) -> None:
        edges = [100 * index / len(train) for index in range(len(train) + 1)]
        axes.stairs(train, edges, fill=True, color=GREY, label="training")
        axes.stairs([a + b for a, b in layout], edges, baseline=train, fill=True, color=BLUE, label="test")
        axes.set(
            yticks=[], xlim=(0, 100), ylim=(0, 1), xlabel=f"% of rows, in the order of {charts.label(order)}"
        )
        axes.spines["left"].set_visible(False)
        charts.legend(axes)

    alt = f"{sum(map(bool, test))} of {len(test)} equal runs of rows hold test rows."
    return Chart("split", title + ", in the last fold" * (split.folds > 1), alt, draw, 1.6)


def inflation_chart(m: Measurements, inflation: Inflation, position: int) -> Chart:
    before = inflation.reported_estimate if inflation.overall is None else Estimate(value=inflation.overall)
    names = [
        _WITH.get(inflation.kind, "twins in training"),
        _WITHOUT.get(inflation.kind, "twins kept apart"),
        "baseline",
    ]
    scores = [before, inflation.honest_estimate, Estimate(value=inflation.baseline)]
    columns = words.listing(inflation.columns)
    change = {
        "columns": f"Leaving out {columns}",
        "time": f"Training only on earlier {'rows' if columns == ROW_ORDER else columns}",
        "space": "Testing on unseen areas",
        "copies": "Removing copies",
        "near": "Removing near-copies",
    }.get(inflation.kind, f"Testing on a new {columns}" if inflation.is_named else "Testing on new things")

    def draw(axes: Axes) -> None:
        charts.bars(axes, names, scores, [ORANGE, BLUE, GREY])
        _name_axis(axes.xaxis, m, m.metric)

    title = f"{change} takes the refitted score from {m.score(before.value)} to {m.score(inflation.honest)}"
    alt = "; ".join(f"{name}: {m.score_range(score)}" for name, score in zip(names, scores, strict=True))
    return Chart(f"inflation-{position + 1}", title, alt, draw, charts.bars_height(3))


def period_chart(m: Measurements) -> Chart | None:
    metric, scored = m.metric, [(part, part.score) for part in m.periods if part.score is not None]
    if not scored and m.metrics:  # as in a report of an earlier release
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
            axes.plot([part.bias for part in periods], "s--", color=ORANGE, label="mean error")
            axes.set_ylabel(charts.axis_name("error", m.settings.unit))
            charts.legend(axes)
        else:
            _name_axis(axes.yaxis, m, metric)

    worst, score = (min if metric.higher_is_better else max)(scored, key=lambda pair: pair[1])
    what = "The score is lowest" if metric.higher_is_better else "The error is largest"
    title = f"{what} in {m.split.ordered_by} {period(worst)}: {metric.label} {metric.shown(score, m.settings.unit)}"
    each = "; ".join(f"{period(part)}: {metric.shown(score)}" for part, score in scored)
    return Chart("error-over-time", title, f"{metric.label} by period. {each}", draw, 2.9)


def slice_chart(m: AuditRecord) -> Chart | None:
    overall, label = m.metric.estimate, m.metric_label
    slices = [(s.label, found) for s in m.slices_to_tell[:6] if (found := s.estimate(m.settings.metric))]
    if not slices or overall is None:
        return None
    names, scores = zip(*slices, ("all test rows", overall), strict=True)

    def draw(axes: Axes) -> None:
        charts.bars(axes, names, scores, [ORANGE] * len(slices) + [GREY])
        _name_axis(axes.xaxis, m, m.metric)

    title = f"Where {names[0]}, the {label} is {m.score(scores[0].value)}, against {m.score(overall.value)} overall"
    alt = f"The {label} of each slice, as in the table below."
    return Chart("slices", title, alt, draw, charts.bars_height(len(names)))


def _name_axis(axis: Axis, m: Measurements, metric: MetricScore) -> None:
    axis.set_label_text(charts.axis_name(*metric_axis(m, metric)))
    if metric.scale == "share":
        axis.set_major_formatter(PercentFormatter(1))
