"""Inputs that come close to giving the target away."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.gate import Gate

# How the columns and the target are related.
Relation = Literal["formula", "monotone", "curve", "lookup", "derived", "bands", "missing"]

# The most that a leak leaves unexplained: about what noise of 6% of the target's spread would.
UNEXPLAINED = 0.004
# A sound model of two or three inputs is often very good, so together they must be this many times closer.
_STRICTER_TOGETHER = 25
# Bands that tell less of the target's order than this only mark a special case, such as a day of closure.
_BANDS_UNEXPLAINED = 0.8


class Leak(Record):
    columns: tuple[str, ...]
    kind: Relation
    unexplained: float  # like 1 − R², but out of sample and without the worst twentieth of rows
    coverage: float = 1  # the share of rows in which the columns have values
    typical_miss: float | None = None  # the median, in the target's unit
    formula: str | None = None  # the right-hand side
    exact_share: float | None = (
        None  # of the covered rows, those that follow the formula or lie in their band
    )
    bands: int | None = None
    missing_side: Literal["low", "high"] | None = None  # the targets at which the column is missing
    innocent: Literal["persistence", "special case"] | None = None  # a harmless reason for so close a fit

    def gives_answer(self, threshold: float) -> bool:
        if self.innocent:
            return False
        if self.kind in {"bands", "missing"}:
            return self.unexplained <= _BANDS_UNEXPLAINED
        return self.unexplained <= threshold / (1 if len(self.columns) == 1 else _STRICTER_TOGETHER)


def leak_threshold(gate: Gate) -> float:
    return gate.threshold_of("target-leak", UNEXPLAINED)
