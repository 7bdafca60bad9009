"""Splits that each partition can apply to its own rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from heldout._arrays import Ints
from heldout.match.keys import key_hashes
from heldout.schema.data import SplitKind
from heldout.schema.splitting import Splitting
from heldout.split.folds import Fold, random_fold
from heldout.split.plan import sides_by_column
from heldout.tables.table import Table

Bits = NDArray[np.uint8]


@dataclass(frozen=True)
class SplitRule:
    kind: SplitKind
    settings: Splitting
    share: float = 0  # of the groups, in a group split
    start: float = 0  # the test side's first time
    gap: float = 0

    def fold(
        self, table: Table, start: int, *, is_test: bool, drawn: Bits | None, strata: Ints | None
    ) -> Fold:
        """`is_test` is the whole partition's side when that is given, and `drawn` its rows of a random test.

        With `strata`, those go stratum by stratum.
        """
        settings, rows = self.settings, np.arange(len(table))
        if self.kind == "time" and settings.time:
            times = table.numbers(settings.time)
            return Fold(rows[times < self.start - self.gap], rows[times >= self.start])
        if self.kind == "column" and settings.split_column:
            return sides_by_column(table, settings.split_column)
        if self.kind == "group":
            test = chances(table, settings.same, settings.seed, start) < self.share
        elif self.kind == "random":
            test = (
                chances(table, (), settings.seed, start) < self.share
                if drawn is None
                else np.unpackbits(drawn, count=len(rows)) > 0
            )
            if strata is not None:
                test[np.argsort(strata, kind="stable")] = test.copy()
        else:
            test = np.full(len(rows), is_test or self.kind == "none")
        return Fold(rows[~test], rows[test])


def chances(table: Table, keys: Sequence[str], seed: int, start: int) -> NDArray[np.float64]:
    """A number from 0 to 1 for each row, the same for all the rows of one thing in every partition.

    `start` rows come before the table. A row's number goes by its place among all, however they are partitioned.
    """
    own = np.random.Generator(np.random.PCG64(seed).advance(start)).random(len(table))
    if not keys:
        return own
    shared: pl.Series = key_hashes(table, keys, seed).cast(pl.Float64) / 2.0**64
    return np.where(shared.is_null().to_numpy(), own, shared.to_numpy())


def drawn_rows(sizes: Sequence[int], test_rows: int, seed: int) -> list[Bits]:
    """The test rows of scikit-learn's train_test_split, as one bit for each row of each partition."""
    order = np.arange(sum(sizes), dtype=np.int32)
    np.random.RandomState(seed).shuffle(order)
    is_test = np.zeros(len(order), dtype=np.bool_)
    is_test[order[:test_rows]] = True
    return [np.packbits(part) for part in np.split(is_test, np.cumsum(sizes)[:-1])]


def drawn_by_stratum(counts: Ints, test_rows: int, seed: int) -> list[Bits]:
    """The same with `stratify`, given each partition's count of each stratum. Only a row's place in its own matters."""
    totals = counts.sum(axis=0)
    is_test = np.zeros(totals.sum(), dtype=np.bool_)
    is_test[random_fold(len(is_test), test_rows, seed, np.repeat(np.arange(len(totals)), totals)).test] = True
    runs = np.split(is_test, np.cumsum(counts.T)[:-1])
    return [np.packbits(np.concatenate(runs[at :: len(counts)])) for at in range(len(counts))]
