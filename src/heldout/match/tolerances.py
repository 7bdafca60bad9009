"""How far apart two values may be and still count as one: the values of `close`."""

import math
import re
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats
from heldout.match.parts import Part
from heldout.schema.exceptions import HeldoutError
from heldout.tables.lengths import length_of_time
from heldout.tables.table import Table

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?"
# In floating point 1.1 - 1.0 exceeds 0.1. This much slack lets a difference at the tolerance count.
_ROUNDING = 4 * float(np.finfo(float).eps)


@dataclass(frozen=True)
class Absolute:
    amount: float

    def reach(self, values: Floats) -> Floats:
        """For each value, the highest one that it matches."""
        return values + self.amount + _ROUNDING * (np.abs(values) + self.amount)

    def steps(self, values: Floats) -> Floats:
        """The values on a scale where those that match are less than 1 apart."""
        return values / (1.001 * self.amount + 4 * _ROUNDING * float(np.abs(values).max()))


@dataclass(frozen=True)
class Relative:
    """A share of the larger magnitude. It is below 1, so signs must agree and zero matches only zero."""

    share: float

    def reach(self, values: Floats) -> Floats:
        kept = 1 - self.share - _ROUNDING
        return np.where(values > 0, values / kept, values * kept)

    def steps(self, values: Floats) -> Floats:
        width = -1.001 * math.log1p(-self.share) + 1e-12
        return np.log(np.where(values == 0, 1, np.abs(values))) / width


@dataclass(frozen=True)
class Similarity:
    percent: float


def tolerance(table: Table, column: str, text: str) -> Absolute | Relative | Similarity | Part:
    kind = table.types[column]
    if part := Part.parse(text):
        return part
    if kind == "time":
        return Absolute(length_of_time(table, column, text, "close").most_days)
    parts = re.fullmatch(rf"({_NUMBER})\s*(%?)", text.strip().lower())
    size, is_percent = (float(parts[1]), bool(parts[2])) if parts else (math.nan, False)
    if kind != "number":
        if is_percent and 0 < size <= 100:
            return Similarity(size)
        raise HeldoutError(
            f"`close` for '{column}', which holds text, must be a similarity above 0% and up to 100%, "
            f"such as 90%, or a part of an id, such as parts[:-1], not '{text}'. For an exact match, use `same`."
        )
    if parts and not is_percent:
        return Absolute(size)
    if size < 100:
        return Relative(size / 100)
    raise HeldoutError(
        f"`close` for '{column}' must be a difference of 0 or more, such as 0.5, "
        f"or a share below 100%, such as 2%, not '{text}'."
    )
