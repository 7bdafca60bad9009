"""Charts as matplotlib figures and as inline SVG, and the marks that several of them share."""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from heldout.render.page import Chart
from heldout.render.phrases import printable
from heldout.schema.base import Estimate

# Okabe and Ito's colours, which stay apart for the colour-blind. The page swaps each for a CSS variable.
BLUE, ORANGE, GREY, INK, FAINT = "#0072b2", "#d55e00", "#9aa3ad", "#1c2430", "#e3e6ea"
_VARIABLES = {BLUE: "blue", ORANGE: "orange", GREY: "grey", INK: "ink", FAINT: "line"}

_WIDTH = 4.2  # inches; at this width the text has 11 pixels on the narrowest phone
_CHARACTER = 0.092  # inches
_LABEL_LENGTH = 19
_STYLE: dict[Any, Any] = {
    "font.size": 11,
    "font.family": "sans-serif",
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], GREY),
}


@contextmanager
def _style(salt: str) -> Iterator[None]:
    with mpl.rc_context({**_STYLE, "svg.hashsalt": salt}), warnings.catch_warnings():
        # The browser draws the text in its own fonts; ours only measure it.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def figure(chart: Chart, *, titled: bool = False) -> Figure:
    with _style(chart.name):
        title = textwrap.wrap(printable(chart.title), 42) if titled else []
        height = chart.height + 0.2 * len(title)
        drawn = Figure((_WIDTH, height))
        axes = drawn.add_subplot()
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(partial(_tick, axis)))
        chart.draw(axes)
        # Margins by rule of thumb: a layout engine would triple the time to draw.
        labels = axes.yaxis.get_major_formatter().format_ticks(list(axes.yaxis.get_majorticklocs()))
        longest = max((_width(line) for label in labels for line in label.splitlines()), default=0)
        left = 0.2 + _CHARACTER * longest + 0.27 * bool(axes.get_ylabel())
        top = 0.1 + 0.2 * len(title) + 0.28 * bool(axes.get_legend())
        drawn.subplots_adjust(min(left / _WIDTH, 0.6), 0.55 / height, 0.95, 1 - top / height)
        if title:
            drawn.text(0.02, 1 - 0.05 / height, "\n".join(title), va="top", weight="bold")
    return drawn


def svg(chart: Chart) -> str:
    text = io.StringIO()
    with _style(chart.name):
        figure(chart).savefig(text, format="svg", transparent=True, metadata={"Date": None})
    markup = text.getvalue()
    markup = re.sub(
        r"<metadata>.*?</metadata>|<style.*?</style>", "", markup[markup.index("<svg") :], flags=re.S
    )
    return re.sub(r"<[^>]+>\s*(?=<)|<[^>]+>", lambda tag: _for_page(tag[0]), markup)


def _for_page(tag: str) -> str:
    """A tag with the page's colours and font, and without what would repeat from chart to chart."""
    tag = re.sub(r' id="[\w.]+_\d+"| xmlns(:\w+)?="[^"]*"|font-family: [^;"]*;? ?', "", " ".join(tag.split()))
    tag = re.sub(r"(\.\d\d)\d+", r"\1", tag)
    return re.sub(
        r"#[0-9a-f]{6}\b", lambda c: f"var(--{_VARIABLES[c[0]]})" if c[0] in _VARIABLES else c[0], tag
    )


def _tick(axis: Axis, value: float, _: object) -> str:
    reach = max(map(abs, axis.get_view_interval()))
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if value and 10 * size <= reach < 1e13:
            return f"{value / size:.8g}{suffix}"
    return f"{value + 0.0:.8g}"


def _width(text: str) -> int:
    return sum(2 if ord(character) > 0x2E80 else 1 for character in text)


def label(text: str, length: int = _LABEL_LENGTH, lines: int = 1) -> str:
    """Users' text, made to fit. It stands whole in the chart's title or the table beside it."""
    text = printable(text)
    wrapped = textwrap.wrap(text, max(4, length * len(text) // max(_width(text), 1))) or [""]
    return "\n".join(wrapped[:lines]) + "…" * (len(wrapped) > lines)


def axis_name(name: str, unit: str | None) -> str:
    return label(f"{name} ({unit})" if unit and unit != name else name, 40)


def legend(axes: Axes) -> None:
    axes.legend(
        loc="lower right",
        bbox_to_anchor=(1.03, 0.97),
        ncols=3,
        handlelength=1.1,
        columnspacing=1,
        handletextpad=0.4,
    )


def bars_height(count: int) -> float:
    return 0.8 + 0.38 * count


def bars(
    axes: Axes, names: Sequence[str], estimates: Sequence[Estimate], colours: Sequence[str] | str = BLUE
) -> None:
    """One bar for each estimate, from the top down, with its interval as a whisker."""
    rows = range(len(names))
    axes.barh(rows, [estimate.value for estimate in estimates], 0.62, color=colours)
    spans = [
        (row, e.low, e.high) for row, e in enumerate(estimates) if e.low is not None and e.high is not None
    ]
    if spans:
        axes.hlines(*zip(*spans, strict=True), color=INK, linewidth=1.2)
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(rows, [label(name, lines=2) for name in names])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.set_ylim(len(names) - 0.4, -0.6)


def some_ticks(axes: Axes, names: Sequence[str]) -> None:
    """Name as many of the positions 0, 1, 2, … as fit."""
    shown = [label(name, 12) for name in names]
    step = 1 + len(shown) * (max(map(_width, shown)) + 2) // 40
    axes.set_xticks(range(0, len(shown), step), shown[::step])
