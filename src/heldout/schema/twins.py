"""Rows that are the same thing."""

from heldout.schema.base import Record


class Twins(Record):
    columns: tuple[str, ...]
    shared_groups: int  # groups with rows on both sides of the split
    test_rows: int  # test rows that have a twin in training
