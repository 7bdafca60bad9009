"""Phrases that monitoring's rules and pages share. Each says whether a figure is measured or estimated."""

import re

from heldout.monitoring.record import Monitored, Move, Outlook
from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.schema.gate import COSTS

_AN_EFFECT = 0.02


def figure(m: Monitored, quantity: str, value: float) -> str:
    if quantity in COSTS:
        return words.amount(value, m.settings.cost_unit)
    return m.metrics[quantity].shown(value, m.settings.unit)


def with_span(m: Monitored, quantity: str, found: Estimate) -> str:
    span = words.span(found) if quantity in COSTS else m.metrics[quantity].span(found)
    return figure(m, quantity, found.value) + f" ({span})" * bool(span)


def where(m: Monitored, outlook: Outlook) -> str:
    if outlook.named:
        return f"where {outlook.label}"
    return during(m, outlook.label) if outlook.periods else "on the new rows"


def during(m: Monitored, period: str) -> str:
    name = "" if re.match(r"\d{4}-", period) else f"{m.settings.time} "
    word = "from" if " to " in period else "on" if re.match(r"\d{4}-\d\d-\d\d", period) else "in"
    return f"{word} {name}{period}"


def estimated(m: Monitored, outlook: Outlook) -> str:
    """A clause that starts with the metric's label."""
    found = with_span(m, m.settings.metric, outlook.estimates[m.settings.metric])
    return f"{m.metric_label} is estimated at {found} {where(m, outlook)}, against {measured_before(m)}"


def measured_before(m: Monitored) -> str:
    return f"{m.score(m.estimate.reference or 0)} measured on the reference"


def cost_sentence(m: Monitored, outlook: Outlook | None) -> str | None:
    if outlook and outlook.unpriced:
        return f"The cost cannot be estimated. {outlook.unpriced}"
    if not (m.cost and outlook and "cost" in outlook.estimates):
        return None
    per = "per case" if m.settings.volume == 1 else f"per {m.settings.volume:,.10g} cases"
    return (
        f"The errors are estimated to cost {with_span(m, 'cost', outlook.estimates['cost'])} {per}, "
        f"against {figure(m, 'cost', m.cost.gross)} on the reference."
    )


def moved(move: Move) -> str:
    """A clause that starts with the column or with "the"."""
    before, after = move.reference_mean, move.new_mean
    spread, new_spread = move.reference_sd or 0, move.new_sd or 0
    if before is not None and after is not None and abs(after - before) < abs(new_spread - spread) / 2:
        way = "grew" if new_spread > spread else "shrank"
        figures = f"from {words.number(spread)} to {words.number(new_spread)}"
        return f"the standard deviation of {move.column} {way} {figures}"
    if (
        before is None
        or after is None
        or abs(after - before) < spread / 20
        or words.number(before) == words.number(after)
    ):
        return f"the mix of {move.column} changed"
    way = "rose" if after > before else "fell"
    return f"the average {move.column} {way} from {words.number(before)} to {words.number(after)}"


def effect(move: Move) -> str:
    if move.effect is None:
        return "unknown"
    if abs(move.effect) < _AN_EFFECT:
        return "none that matters" if move.matters else "none: it does not matter"
    return f"{'raises' if move.effect > 0 else 'lowers'} the error by about {words.percent(abs(move.effect))}"
