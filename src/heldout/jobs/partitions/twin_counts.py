"""Twins across partitions. Only hashes travel, with counts of their rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from heldout.jobs.partitions.likeness import Likeness
from heldout.measure.whole import TwinCounts
from heldout.split.folds import Fold
from heldout.tables.table import Table

# Two hashes make 128 bits, so that even ten billion keys do not collide.
_KEY = ("first", "second")
_SCHEMA = {"first": pl.UInt64, "second": pl.UInt64, "rows": pl.Int64, "train": pl.Int64, "test": pl.Int64}


def key_buckets(table: Table, fold: Fold, likeness: Likeness, buckets: int) -> list[pl.DataFrame]:
    """Each key's rows on each side. A key goes to the same bucket from every partition."""
    sides = {side: np.bincount(rows, minlength=len(table)) for side, rows in fold._asdict().items()}
    hashes = {name: likeness.hashes(table, seed) for seed, name in enumerate(_KEY)}
    counts = (
        pl.DataFrame({**hashes, "rows": np.ones(len(table), np.int64), **sides})
        .drop_nulls()
        .group_by(_KEY)
        .sum()
    )
    parts = counts.with_columns(bucket=pl.col("first") % buckets).partition_by(
        "bucket", as_dict=True, include_key=False
    )
    return [parts.get((bucket,), pl.DataFrame(schema=_SCHEMA)) for bucket in range(buckets)]


def count_twins(parts: Sequence[pl.DataFrame]) -> TwinCounts:
    """Of one bucket, given its part of every partition."""
    things = pl.concat(parts).group_by(_KEY).sum()
    shared = things.filter(pl.col("train") > 0, pl.col("test") > 0)
    sizes = things["rows"].to_numpy()
    return TwinCounts(
        len(shared),
        int(shared["test"].sum()),
        int((sizes > 1).sum()),
        int((sizes - 1).sum()),
        int(sizes.max(initial=1)),
    )


def merge_twins(counts: Sequence[TwinCounts]) -> TwinCounts:
    *added, largest = zip(*counts, strict=True)
    return TwinCounts._make([*map(sum, added), max(largest)])
