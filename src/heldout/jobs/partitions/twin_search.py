"""Search every partition's training rows for twins of a sample's test rows. One twin of each comes back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.jobs.partitions.passes import Passes, Piece, Rows, rows_of
from heldout.match.copies import row_hashes
from heldout.match.keys import key_hashes
from heldout.tables.table import Table


class Likeness(NamedTuple):
    columns: tuple[str, ...]
    is_key: bool  # they match as `same` does; otherwise exactly, and missing matches missing

    def hashes(self, table: Table) -> pl.Series:
        """For each row, a hash that is the same in any partition."""
        if self.is_key:
            return key_hashes(table, self.columns, 0)
        # Whole numbers, midnights and empty columns are typed differently from partition to partition.
        columns = [
            table.frame[name]
            if table.types[name] in {"category", "text"}
            else pl.Series(table.numbers(name), nan_to_null=True)
            for name in self.columns
        ]
        return pl.Series(row_hashes([column.hash(0) * column.is_not_null() for column in columns]))


class Wanted(NamedTuple):
    likeness: Likeness
    hashes: pl.Series


def find_twins(passes: Passes, wanted: Sequence[Wanted], piece: Piece) -> Rows:
    frame, table, _ = passes.load(piece, whole=True)
    assert table is not None
    train = passes.fold(table, piece).train
    rows, found = [train[:0]], [pl.Series(dtype=pl.UInt64)]
    for likeness, hashes in wanted if len(train) else ():
        own = likeness.hashes(table).gather(train)
        at = own.is_in(hashes.implode()).arg_true()
        rows.append(train[at.to_numpy()])
        found.append(own.gather(at))
    kept = np.concatenate(rows)
    twins = rows_of(frame, table, piece, kept, np.zeros_like(kept))
    return first_of_each(Rows(twins.frame, twins.marks.with_columns(hash=pl.concat(found))))


def first_of_each(*parts: Rows) -> Rows:
    """One row for each hash, so that there are never more than were asked for."""
    marks = pl.concat([part.marks for part in parts])
    frame = pl.concat([part.frame for part in parts], how="diagonal_relaxed")
    first = marks["hash"].arg_unique()
    return Rows(frame[first], marks[first])
