"""Things in a table that are not what they seem: ids, rare levels, placeholders and caps."""

from typing import Literal

from heldout.schema.base import Record

ENOUGH_ROWS = 5  # test rows, to say anything about a level


class IdColumn(Record):
    column: str
    kind: Literal["counter", "identifier"]


class ThinSlice(Record):
    """The levels of one column, or the combinations of two, that have few rows."""

    columns: tuple[str, ...]
    levels: int  # that occur in the test rows
    thin_levels: int  # of those, with too few test rows to judge
    unseen_levels: int  # of those, with no training row
    unseen_rows: int
    unseen_share: float  # of the test rows
    expected_share: float  # what a random split would leave unseen
    example: tuple[str, ...] = ()  # a value for each column; empty when the data is private
    example_rows: int  # the example's test rows


class Spike(Record):
    """One value that many rows share, far from all the others."""

    column: str
    value: float
    rows: int
    share: float
    distance: float  # from the nearest other value, in spans of the middle 98% of the others
    low: float  # the others' 1st percentile
    high: float  # and their 99th
    looks_like_code: bool  # all nines, or negative where nothing else is


class Cap(Record):
    """A pile of rows at the target's largest or smallest value."""

    side: Literal["top", "bottom"]
    value: float
    rows: int
    share: float
    natural: bool  # zero, or one unit of a count, where amounts and counts pile up by themselves
