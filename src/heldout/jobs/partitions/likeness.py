"""What makes rows of different partitions the same thing."""

from typing import NamedTuple

import polars as pl

from heldout._arrays import Ints
from heldout.match.copies import row_hashes
from heldout.match.keys import key_hashes
from heldout.match.parts import Part
from heldout.measure.honest.keys import codes_of
from heldout.tables.table import Table


class Likeness(NamedTuple):
    columns: tuple[str, ...]
    is_key: bool  # they match as `same` does; otherwise exactly, and missing matches missing
    part: Part | None = None  # of the one column, if only that counts

    def hashes(self, table: Table, seed: int = 0) -> pl.Series:
        """For each row, a hash that is the same in any partition."""
        if self.part:
            cut = self.part.of(table.column(self.columns[0]))
            hashes = cut.hash(seed)
            return hashes.set(cut.is_null(), None) if self.is_key else hashes
        if self.is_key:
            return key_hashes(table, self.columns, seed)
        # Whole numbers, midnights and empty columns are typed differently from partition to partition.
        columns = [
            table.column(name)
            if table.types[name] in {"category", "text"}
            else pl.Series(table.numbers(name), nan_to_null=True)
            for name in self.columns
        ]
        return pl.Series(row_hashes([column.hash(seed) * column.is_not_null() for column in columns]))

    def codes(self, table: Table) -> Ints:
        """For each row, its group's number from 0, or -1 where a key is missing."""
        return codes_of(self.hashes(table))
