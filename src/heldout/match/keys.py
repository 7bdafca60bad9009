"""Exact matching: rows whose key columns agree."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from heldout._arrays import Ints
from heldout.tables.table import Table, numbered


def folded(name: str) -> pl.Expr:
    """Text without its case, spacing and punctuation. The end of a number stays marked: 1.5 is not 15."""
    lowered = pl.col(name).str.normalize("NFKC").str.to_lowercase()
    marked = lowered.str.replace_all(r"(\d)[\s\p{P}]+", "${1}\x00")
    return marked.str.replace_all(r"[\s\p{P}]+", "").str.strip_chars_end("\x00")


def key_groups(table: Table, columns: Sequence[str]) -> Ints:
    """For each row, the first row with the same keys. A missing key matches nothing."""
    frame = _keys(table, columns)
    row = pl.int_range(pl.len())
    first = pl.col("row").min().over(frame.columns)
    complete = pl.all_horizontal(pl.col(frame.columns).is_not_null())
    groups = frame.with_columns(row=row).select(pl.when(complete).then(first).otherwise("row"))
    return groups.to_series().to_numpy().astype(np.int64)


def key_hashes(table: Table, columns: Sequence[str], seed: int) -> pl.Series:
    """A hash of each row's keys that is the same in any table, or null where a key is missing."""
    frame = _keys(table, columns).with_columns(pl.selectors.integer().cast(pl.Int128))
    complete = pl.all_horizontal(pl.all().is_not_null())
    return frame.select(pl.when(complete).then(pl.struct(pl.all()).hash(seed))).to_series()


def _keys(table: Table, columns: Sequence[str]) -> pl.DataFrame:
    words = [str(at) for at, name in enumerate(columns) if table.types[name] in {"category", "text"}]
    return numbered(table.frame, columns).with_columns(map(folded, words))
