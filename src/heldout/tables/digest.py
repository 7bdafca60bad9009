"""A hash of a table's contents, which is the same whatever file or frame they came in."""

import hashlib
import json
from collections.abc import Iterable

import numpy as np
import polars as pl

from heldout.tables.table import Table

_ROWS_AT_ONCE = 200_000


def digest(table: Table) -> str:
    """Polars' own hashes change from one of its versions to the next, so the values' bytes are hashed."""
    hasher = hashlib.sha256(json.dumps([len(table), *table.types]).encode())
    for name, kind in table.types.items():
        for start in range(0, len(table), _ROWS_AT_ONCE):
            cells = table.column(name).slice(start, _ROWS_AT_ONCE)
            hasher.update(np.packbits(cells.is_null().to_numpy()).data)
            if kind == "time":
                hasher.update(cells.drop_nulls().dt.epoch("us").to_numpy().astype("<i8").data)
            elif kind == "number":
                hasher.update(
                    cells.drop_nulls().to_numpy().astype("<f8", copy=False) + 0.0
                )  # so that -0 is 0
            else:
                hasher.update(cells.cast(pl.String).str.join("\0").item().encode())
    return hasher.hexdigest()


def joined(digests: Iterable[str]) -> str:
    """Of a table's partitions, in order."""
    return hashlib.sha256("".join(digests).encode()).hexdigest()
