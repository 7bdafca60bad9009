"""Search every partition's training rows for twins of a sample's test rows. One twin of each comes back."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.jobs.partitions.likeness import Likeness
from heldout.jobs.partitions.passes import Passes, Piece, Rows, rows_of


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
