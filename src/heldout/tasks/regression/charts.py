"""Charts of the errors of a regression."""

from matplotlib.axes import Axes

from heldout.render import charts
from heldout.render.charts import BLUE, GREY, INK, ORANGE
from heldout.render.page import Chart
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.errors import Distribution


def histograms(m: Measurements) -> list[Chart]:
    errors, unit = m.errors, m.settings.unit
    if errors is None:
        return []
    side, share = (
        ("low", errors.under_share)
        if errors.under_share >= errors.over_share
        else ("high", errors.over_share)
    )
    found = [
        _histogram(
            "absolute-errors",
            f"Half of the misses are within {m.amount(errors.absolute.median)}",
            errors.absolute,
            charts.axis_name("size of the miss", unit),
        ),
        _histogram(
            "signed-errors",
            f"{words.percent(share)} of predictions are too {side}",
            errors.signed,
            charts.axis_name("too high ← error → too low", unit),
        ),
    ]
    if relative := errors.relative:
        title = f"Misses run from {relative.min:+,.0%} to {relative.max:+,.0%} of the actual value"
        found.append(_histogram("relative-errors", title, relative, "too high ← % of actual → too low", 100))
    return found


def _histogram(name: str, title: str, spread: Distribution, axis: str, factor: float = 1) -> Chart:
    edges = [factor * edge for edge in spread.edges]

    def draw(axes: Axes) -> None:
        for colour, is_negative in ((ORANGE, True), (BLUE, False)):
            counts = [
                count * ((edge < 0) == is_negative) for count, edge in zip(spread.counts, edges, strict=False)
            ]
            axes.stairs(counts, edges, fill=True, color=colour)
        if edges[0] < 0 < edges[-1]:
            axes.axvline(0, color=INK, linewidth=0.8)
        axes.set(xlabel=axis, ylabel="test rows")

    if beyond := spread.below + spread.above:
        title += f" ({words.count(beyond, 'far row')} not drawn)"
    rules = ["biased-errors"] * (name == "signed-errors")
    low, middle, high = (words.number(factor * value) for value in (spread.min, spread.median, spread.max))
    return Chart(
        name, title, f"A histogram from {low} to {high}, with a median of {middle}.", draw, 2.3, rules
    )


def cloud_chart(m: Measurements) -> Chart | None:
    calibration = m.calibration
    if calibration is None:
        return None
    cloud, bands = calibration.cloud, calibration.bands
    step = (cloud.high - cloud.low) / cloud.side

    def draw(axes: Axes) -> None:
        axes.axline((cloud.low, cloud.low), slope=1, color=GREY, linewidth=1, label="perfect")
        most = max(rows for *_, rows in cloud.cells)
        # A few shades, each one line of markers, weigh far less than a marker with a shade of its own.
        for shade in range(1, 5):
            cells = [cell for cell in cloud.cells if shade - 1 < 4 * (cell[2] / most) ** 0.5 <= shade]
            x, y = ([cloud.low + (cell[axis] + 0.5) * step for cell in cells] for axis in (0, 1))
            axes.plot(x, y, "o", color=BLUE, alpha=shade / 4.5, markersize=3.6, markeredgewidth=0)
        means = [band.actual.value for band in bands]
        axes.plot([band.predicted for band in bands], means, ".-", color=ORANGE, label="average actual")
        axes.set(
            xlabel=charts.axis_name("predicted", m.settings.unit),
            ylabel=charts.axis_name("actual", m.settings.unit),
        )
        charts.legend(axes)

    first, last = bands[0], bands[-1]
    title = f"Where it predicts {m.amount(last.predicted)}, the actual value averages {m.amount(last.actual.value)}"
    alt = f"Where it predicts {m.amount(first.predicted)}, the average is {m.amount(first.actual.value)}."
    return Chart("predicted-against-actual", title, alt, draw, 2.9, ["capped-target", "biased-errors"])
