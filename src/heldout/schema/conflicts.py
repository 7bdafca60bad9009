"""Rows with identical inputs and different targets."""

from heldout.schema.base import Record
from heldout.schema.data import ExampleRow


class Conflicts(Record):
    columns: tuple[str, ...]  # the inputs compared: all but per-row ids and free text
    groups: int
    rows: int
    hard_floor: float  # the RMSE over all rows that no function of these columns can beat
    same_records: bool  # the rows are one record entered again, not different cases that look alike
    examples: tuple[tuple[ExampleRow, ...], ...] = ()  # the groups that disagree most
