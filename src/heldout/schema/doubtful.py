"""Rows whose labels a model that never saw them is sure are wrong."""

from heldout.schema.base import Record
from heldout.schema.data import ExampleRow

SURE = 0.9  # the least probability at which a model is called sure of a class


class DoubtfulRow(ExampleRow):
    label: str
    likeliest: str
    probability: float  # of the likeliest class


class DoubtfulLabels(Record):
    is_own: bool  # the probabilities are the model's, and not those of plain models
    sure_rows: int
    misses: int  # those of them that have another label
    expected: float  # as many as the probabilities allow for
    chance: float  # of so many, if the probabilities were true
    surest_share: float | None  # of the misses beyond those expected, in the surer half of the sure rows
    worst: tuple[DoubtfulRow, ...]
