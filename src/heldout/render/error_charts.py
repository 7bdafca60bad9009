"""Charts of the split, the score and the errors."""

from matplotlib.axes import Axes

from heldout.render import charts
from heldout.render.charts import BLUE, GREY, ORANGE
from heldout.render.page import Chart
from heldout.render.phrases import period
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate
from heldout.schema.honesty import Inflation

_WITHOUT = {
    "columns": "without the columns",
    "time": "trained on the past",
    "space": "unseen areas",
    "copies": "copies removed",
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
    names = ["as split", _WITHOUT.get(inflation.kind, "twins kept apart"), "baseline"]
    scores = [inflation.reported_estimate, inflation.honest_estimate, Estimate(value=inflation.baseline)]
    columns = words.listing(inflation.columns)
    change = {
        "columns": f"Leaving out {columns}",
        "time": f"Training only on earlier {columns}",
        "space": "Testing on unseen areas",
        "copies": "Removing copies",
        "near": "Removing near-copies",
    }.get(inflation.kind, f"Testing on a new {columns}")

    def draw(axes: Axes) -> None:
        charts.bars(axes, names, scores, [ORANGE, BLUE, GREY])
        unit = m.settings.unit if m.metric.scale == "target" else None
        axes.set_xlabel(charts.axis_name(m.metric_label, unit))

    title = f"{change} takes the score from {m.score(inflation.reported)} to {m.score(inflation.honest)}"
    alt = "; ".join(f"{name}: {m.score_range(score)}" for name, score in zip(names, scores, strict=True))
    return Chart(f"inflation-{position + 1}", title, alt, draw, charts.bars_height(3))


def period_chart(m: Measurements) -> Chart | None:
    periods = m.periods
    if len(periods) < 2:
        return None

    def draw(axes: Axes) -> None:
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot([part.rmse for part in periods], "o-", color=BLUE, label="RMSE")
        axes.plot([part.bias for part in periods], "s--", color=ORANGE, label="mean error")
        charts.some_ticks(axes, [part.first for part in periods])
        axes.set(
            xlabel=charts.label(m.split.ordered_by or ""), ylabel=charts.axis_name("error", m.settings.unit)
        )
        charts.legend(axes)

    worst = max(periods, key=lambda part: part.rmse)
    title = f"The error is largest in {m.split.ordered_by} {period(worst)}: RMSE {m.amount(worst.rmse)}"
    alt = "RMSE by period. " + "; ".join(f"{period(part)}: {words.number(part.rmse)}" for part in periods)
    return Chart("error-over-time", title, alt, draw, 2.9)


def slice_chart(m: Measurements) -> Chart | None:
    overall = m.metrics["rmse"].estimate if m.metrics else None
    slices = [(piece.label, piece.rmse_estimate) for piece in m.slices[:6] if piece.rmse_estimate]
    if not slices or overall is None:
        return None
    names, scores = zip(*slices, ("all test rows", overall), strict=True)

    def draw(axes: Axes) -> None:
        charts.bars(axes, names, scores, [ORANGE] * len(slices) + [GREY])
        axes.set_xlabel(charts.axis_name("RMSE", m.settings.unit))

    title = f"Where {names[0]}, the RMSE is {m.amount(scores[0].value)}, against {m.amount(overall.value)} overall"
    return Chart(
        "slices",
        title,
        "The RMSE of each slice, as in the table below.",
        draw,
        charts.bars_height(len(names)),
    )
