"""What the input columns are like, whatever the model."""

from typing import Literal

from heldout.schema.base import Record


class CollinearGroup(Record):
    columns: tuple[str, ...]  # the most redundant first
    vif: float | None  # of the first; None where the others give it exactly
    identities: tuple[str, ...] = ()


class CodeColumn(Record):
    """A number column whose values may be labels."""

    column: str
    levels: int
    continuity: float  # 1 if each step up changes the other columns as the last did; 0 or less for labels


class IdColumn(Record):
    column: str
    kind: Literal["counter", "identifier"]
    follows: str | None = None  # a time column, if this one is just that time in other units
