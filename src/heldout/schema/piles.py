"""Values that many rows share, and that may be no measurements: placeholders and caps."""

from typing import Literal

from heldout.schema.base import Record


class Spike(Record):
    """One value that many rows share, far from all the others."""

    column: str
    value: float | None  # None, like `low` and `high`, for a key column when the data is private
    rows: int
    share: float
    distance: float  # from the nearest other value, in spans of the middle 98% of the others
    low: float | None  # the others' 1st percentile
    high: float | None  # and their 99th
    looks_like_code: bool  # all nines, or negative where nothing else is


class Cap(Record):
    """A pile of rows at the target's largest or smallest value."""

    side: Literal["top", "bottom"]
    value: float
    rows: int
    share: float
    natural: bool  # zero, one unit of a count, or the end of a usual scale: rows pile up there by themselves
