"""How a column tells the time: all that was decided about it."""

from dataclasses import dataclass
from typing import Literal

from heldout.tables.periods import Periods
from heldout.tables.zones import Zone

Order = Literal["day", "month", "year"]  # which of them comes first


@dataclass(frozen=True)
class Clock:
    """With it, a part of the column, or a value that the user types, is read as the whole was."""

    periods: Periods | None = None
    order: Order | None = None  # of dates in text
    digits: str | None = None  # the format of dates that are numbers, or "serial"
    zone: Zone | None = None
