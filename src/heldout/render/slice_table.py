"""The table of slices, for every output form."""

from collections.abc import Callable, Sequence

from heldout.render.blocks import Grid
from heldout.render.phrases import cost_amount
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate
from heldout.schema.slices import Slice

Column = tuple[str, Callable[[Slice], str]]


def slice_grid(m: Measurements, slices: Sequence[Slice]) -> Grid:
    def score(shown: Callable[[Estimate], str]) -> Callable[[Slice], str]:
        return lambda piece: shown(found) if (found := piece.estimate(m.settings.metric)) else ""

    columns: list[Column] = [
        ("Slice", lambda piece: piece.label),
        ("Rows", lambda piece: f"{piece.rows:,}"),
        (m.metric_label, score(lambda found: m.metric.shown(found.value))),
        # With four rates and a cost, a terminal has no room for it.
        *([] if m.positive is not None and m.cost else [("Interval", score(m.metric.span))]),
        *(_rates(m) if m.classes else _errors(m)),
    ]
    if m.cost is not None:
        columns.append(
            ("Part of the cost", lambda s: "" if s.cost_part is None else cost_amount(m, s.cost_part))
        )
    return Grid([title for title, _ in columns], [[cell(piece) for _, cell in columns] for piece in slices])


def _errors(m: Measurements) -> list[Column]:
    share = "Of all error" if m.settings.metric == "rmse" else "Of squared error"
    return [
        ("Bias", lambda piece: "" if piece.bias is None else words.number(piece.bias)),
        (share, lambda piece: _percent(piece.error_share)),
    ]


def _rates(m: Measurements) -> list[Column]:
    titles = {"wrong": "Wrong"}
    if m.positive is not None:
        titles |= {"positive": "Positive", "missed": "Missed", "false_alarms": "False alarms"}

    def rate(field: str) -> Callable[[Slice], str]:
        return lambda piece: _percent(getattr(piece.rates, field) if piece.rates else None)

    return [(title, rate(field)) for field, title in titles.items()]


def _percent(share: float | None) -> str:
    return "" if share is None else words.percent(share)
