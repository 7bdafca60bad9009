"""Phrases about classes that rules, text and charts share, so that they agree."""

from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.cutoff import Prices
from heldout.schema.errors import Band


def rows_of(m: Measurements, name: str, count: int) -> str:
    return f"{words.count(count, 'row')} where {m.target} is {name}"


def band_clause(m: Measurements, band: Band) -> str:
    """As in: where it says 80%, 55% are yes."""
    said, seen = words.percent(band.predicted), words.percent(band.actual.value)
    if m.positive is None:
        return f"where it is {said} sure, it is right {seen} of the time"
    return f"where it says {said}, {m.target} is {m.positive} in {seen} of rows"


def on_folds(rows: int) -> str:
    return f"on folds of all {rows:,} rows"


def money(m: Measurements, cost: float) -> str:
    """A row's cost, totalled over `volume`."""
    return words.amount(cost * m.settings.volume, m.settings.cost_unit)


def per_volume(m: Measurements) -> str:
    return "per case" if m.settings.volume == 1 else f"per {m.settings.volume:,.10g} cases"


def blanket_name(prices: Prices) -> str:
    return "acting on everyone" if prices.everyone.value <= prices.no_one.value else "acting on no one"


def sentence(clause: str) -> str:
    """For a clause that opens with one of our own words."""
    return f"{clause[0].upper()}{clause[1:]}"
