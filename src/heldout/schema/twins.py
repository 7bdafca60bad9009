"""Rows that are the same thing."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.data import ExampleRow

# How the twins were found: from the user's settings, a column that identifies a thing, or whole rows.
TwinSource = Literal["declared", "key", "copies", "near", "none"]


class TwinPair(Record):
    train: ExampleRow
    test: ExampleRow
    differing: tuple[str, ...]
    group_rows: int


class Twins(Record):
    source: TwinSource
    columns: tuple[str, ...] = ()
    shared_groups: int = 0  # groups with rows on both sides of the split
    test_rows: int = 0  # test rows that have a twin in training
    groups: int = 0  # groups of two rows or more, in the whole table
    repeated_rows: int = 0  # their rows, but for the first of each
    largest_group: int = 1
    constant: tuple[str, ...] = ()  # columns that stay the same within a discovered thing
    pairs: tuple[TwinPair, ...] = ()  # closest first
    sample_rows: int | None = None  # the test rows that were searched, where others' counts are of all rows
