"""The evidence on whether the test is honest: the split, the twins, and what each leak is worth."""

from matplotlib.axes import Axes

from heldout.render import charts, phrases
from heldout.render.charts import BLUE, GREY, ORANGE
from heldout.render.error_charts import name_axis
from heldout.render.page import Chart, folded, gallery
from heldout.render.questions import Exhibit, charted, exhibits
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.base import Estimate
from heldout.schema.compare import CompareRecord
from heldout.schema.honesty import Inflation
from heldout.schema.splitting import ROW_ORDER
from heldout.schema.trust import HonestScore

_TWINS_SHOWN = 2
_REFITS_SHOWN = 3
_VISIBLE = 0.05  # of the honest error; bars that differ by less look alike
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


def honesty_exhibits(m: AuditRecord | CompareRecord) -> list[Exhibit]:
    """One chart tells of all the leaks that flatter the score. Any other has its own, if that shows a gap."""
    honest, status = m.trust.honest if m.trust else None, {f.rule: f.status for f in m.findings}
    refits = [
        _inflation_chart(m, found, at)
        for at, found in enumerate(m.inflation[:_REFITS_SHOWN])
        if found.hidden.value >= _VISIBLE and not found.is_alternative and not honest
    ]
    has_time = m.split.ordered_by or status.get("future-in-train") in {"warn", "note"}
    figures = charted(
        _split_chart(m) if has_time else None, _honest_chart(m, honest) if honest else None, *refits
    )
    pairs = [phrases.twin_grid(pair) for pair in m.twins.pairs[:_TWINS_SHOWN]] if m.twins else []
    in_view = int(status.get("twins-across-split") in {"warn", "fail"})
    examples = [
        *pairs[:in_view],
        *folded("More twins" if in_view else "Examples of twins", gallery(*pairs[in_view:])),
    ]
    return figures + exhibits(["twins-across-split"], *examples)


def honesty_charts(m: Measurements) -> list[Chart]:
    """Whether or not they show anything."""
    refits = (_inflation_chart(m, found, at) for at, found in enumerate(m.inflation[:_REFITS_SHOWN]))
    return [*filter(None, [_split_chart(m)]), *refits]


def _honest_chart(m: Measurements, honest: HonestScore) -> Chart | None:
    reported = m.metric.estimate
    if reported is None or honest.champion:
        return None
    between = [m.inflation[at] for at in reversed(honest.leaks[1:])]
    bars = [
        ("as reported", Estimate(value=reported.value), ORANGE),
        *((_WITHOUT.get(leak.kind, "twins kept apart"), leak.honest_estimate, ORANGE) for leak in between),
        ("honest", honest.score, BLUE),
        *([] if honest.baseline is None else [("baseline", Estimate(value=honest.baseline), GREY)]),
    ]
    title = (
        f"{m.metric_label} goes from {m.score(reported.value)} to {m.score(honest.score.value)} {honest.test}"
    )
    return _score_bars(m, "honest-score", title, bars, "inflated-score" if honest.leaks else honest.cause)


def _inflation_chart(m: Measurements, inflation: Inflation, position: int) -> Chart:
    before = inflation.reported_estimate if inflation.overall is None else Estimate(value=inflation.overall)
    bars = [
        (_WITH.get(inflation.kind, "twins in training"), before, ORANGE),
        (_WITHOUT.get(inflation.kind, "twins kept apart"), inflation.honest_estimate, BLUE),
    ]
    columns = words.listing(inflation.columns)
    change = {
        "columns": f"Leaving out {columns}",
        "time": f"Training only on earlier {'rows' if columns == ROW_ORDER else columns}",
        "space": "Testing on unseen areas",
        "copies": "Removing copies",
        "near": "Removing near-copies",
    }.get(inflation.kind, f"Testing on new values of {columns}")
    title = f"{change} takes the refitted score from {m.score(before.value)} to {m.score(inflation.honest)}"
    return _score_bars(m, f"inflation-{position + 1}", title, bars, inflation.cause)


def _score_bars(
    m: Measurements, name: str, title: str, bars: list[tuple[str, Estimate, str]], rule: str
) -> Chart:
    def draw(axes: Axes) -> None:
        charts.bars(axes, *zip(*bars, strict=True))
        name_axis(axes.xaxis, m, m.metric)

    alt = "; ".join(f"{label}: {m.score_range(score)}" for label, score, _ in bars)
    return Chart(name, title, alt, draw, charts.bars_height(len(bars)), [rule])


def _split_chart(m: Measurements) -> Chart | None:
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
    return Chart(
        "split", title + ", in the last fold" * (split.folds > 1), alt, draw, 1.6, ["future-in-train"]
    )
