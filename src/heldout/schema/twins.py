"""Rows that are the same thing."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.data import ExampleRow

# How the twins were found: from the user's settings, a column that identifies a thing, or whole rows.
# Rows of one category are no twins, but the error on new categories is measured in the same way.
TwinSource = Literal["declared", "key", "copies", "near", "category", "none"]

MANY_COPIES = 1 / 3  # of the test rows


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
    part: str | None = None  # of the column, as `close` takes it, if only that identifies the thing
    is_named: bool = True  # false if the columns only measure the thing, or a part of one names it
    one_row: int = 0  # how many rows are the same row, if most of the table's are
    pairs: tuple[TwinPair, ...] = ()  # closest first
    sample_rows: int | None = None  # the test rows that were searched, where others' counts are of all rows
