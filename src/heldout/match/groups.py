"""Making and joining groupings."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from heldout._arrays import Ints
from heldout.tables.table import Table


def identical_groups(table: Table, columns: Sequence[str]) -> Ints:
    """For each row, the first row with equal values in `columns`. Missing equals missing."""
    if not columns:
        return np.zeros(len(table), dtype=np.int64)
    return first_equal([table.column(name) for name in columns])


def first_equal(columns: Sequence[pl.Series]) -> Ints:
    frame = pl.DataFrame({str(position): column for position, column in enumerate(columns)})
    first = frame.with_row_index("row").select(pl.col("row").min().over(frame.columns))
    return first.to_series().to_numpy().astype(np.int64)


def lowest_rows(labels: Ints) -> Ints:
    """A grouping, from labels that are each below the number of rows."""
    lowest = np.full(len(labels), len(labels))
    np.minimum.at(lowest, labels, np.arange(len(labels)))
    return lowest[labels]


def joined(groups: Ints, left: Ints, right: Ints) -> Ints:
    """The grouping after each row of `left` is linked to its row of `right`."""
    if not len(left):
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(left)), (groups[left], groups[right])), shape=(len(groups),) * 2)
    return lowest_rows(connected_components(links, directed=False)[1].astype(np.int64)[groups])
