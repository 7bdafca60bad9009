"""The table of slices, for every output form."""

from collections.abc import Sequence

from heldout.render.blocks import Grid
from heldout.render.phrases import cost_amount
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate
from heldout.schema.slices import Slice


def slice_grid(m: Measurements, slices: Sequence[Slice]) -> Grid:
    def figure(value: float | None) -> str:
        return "" if value is None else words.number(value)

    def scores(found: Estimate | None) -> tuple[str, str]:
        return (m.metric.shown(found.value), m.metric.span(found)) if found else ("", "")

    priced = m.cost is not None
    rows = [
        [
            piece.label,
            f"{piece.rows:,}",
            *scores(piece.estimate(m.settings.metric)),
            figure(piece.bias),
            "" if piece.error_share is None else words.percent(piece.error_share),
            *(["" if piece.cost_part is None else cost_amount(m, piece.cost_part)] if priced else []),
        ]
        for piece in slices
    ]
    cost = ["Part of the cost"] * priced
    share = "Of all error" if m.settings.metric == "rmse" else "Of squared error"
    return Grid(["Slice", "Rows", m.metric_label, "Interval", "Bias", share, *cost], rows)
