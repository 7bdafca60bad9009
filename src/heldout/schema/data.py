"""What was read, and how it was split."""

from typing import Literal

from pydantic import Field

from heldout.schema.base import ColumnType, Record

Role = Literal[
    "target", "input", "prediction", "baseline", "weight", "split", "time", "series", "dropped", "unused"
]
SplitKind = Literal[
    "random", "time", "group", "space", "column", "given", "none", "folds", "splitter", "origins"
]


class Column(Record):
    type: ColumnType
    role: Role


class Data(Record):
    source: str
    rows: int
    columns: dict[str, Column]
    notes: tuple[str, ...] = ()
    hash: str | None = None  # SHA-256 of the columns' names, and of the values in the rows that were used


class ModelInfo(Record):
    name: str
    notes: tuple[str, ...] = ()
    is_column: bool = False  # of predictions, where heldout ran no model
    was_fitted: bool = False  # it came fitted
    was_refitted: bool = False  # it came fitted, and a clone took its place
    class_name: str | None = None  # with its module; None for a column or a built-in model
    parameters: dict[str, str] = Field(default_factory=dict)  # as Python writes them, those of its parts too


class Period(Record):
    first: str
    last: str


class SplitInfo(Record):
    kind: SplitKind
    train_rows: int
    test_rows: int
    folds: int = 1
    train_period: Period | None = None
    test_period: Period | None = None
    # The share of training rows and of test rows in equal runs of rows, in the order of `ordered_by` or of the file.
    layout: tuple[tuple[float, float], ...] = ()
    ordered_by: str | None = None
    lost_rows: int = 0  # test rows with no prediction, which are not among `test_rows`

    @property
    def planned_rows(self) -> int:
        return self.test_rows + self.lost_rows

    @property
    def is_drawn_at_random(self) -> bool:
        return self.kind in {"random", "group", "space"}


class ExampleRow(Record):
    place: str
    values: dict[str, str]


class Sample(Record):
    """A measurement that used some of the rows, drawn at random."""

    purpose: str
    rows: int
    of: int


class Sampled(Record):
    """The rows of partitioned data that were held in memory. Every field but the `exact` ones is from them."""

    rows: int
    split: SplitInfo
    exact: tuple[str, ...]
