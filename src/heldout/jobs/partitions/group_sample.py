"""Samples of whole groups, one for each key, drawn in one pass.

Every row gets the chance of its key's hash, and the rows with the lowest chances are kept. So a sample has a fixed
size, and is the same however the rows are partitioned and in whatever order the parts are merged.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout.jobs.partitions.likeness import Likeness
from heldout.jobs.partitions.passes import Passes, Piece, Rows, rows_of, sides_of
from heldout.jobs.partitions.plan import Plan
from heldout.jobs.partitions.split_rule import chances
from heldout.jobs.workers import Workers
from heldout.measure.honest import refit_pairs
from heldout.measure.study import Study

_ROWS = refit_pairs.MOST_ROWS  # as many as a refit takes in memory: on fewer, a model recalls more
_GROUP_ROWS = 80  # the most of one group, so that a sample has many groups
_FEWEST_KEYS, _MOST_KEYS, _MOST_CELLS = 2, 12, 20_000_000
_SMALL_TEST, _FAIR_TEST = 0.05, 0.2  # of the rows
_TO_SPARE = 3


class Budget(NamedTuple):
    keys: int
    rows: int  # of one key's sample
    group: int  # of one group in it. If the random sample has as many of a group, that was not parted


def budget_for(columns: int) -> Budget:
    keys = int(np.clip(_MOST_CELLS // (_ROWS * columns), _FEWEST_KEYS, _MOST_KEYS))
    return Budget(keys, _ROWS, _GROUP_ROWS)


class _Draw(NamedTuple):
    key: Likeness
    large: pl.Series  # hashes, whose rows are drawn one by one at the same rate
    tested: pl.Series  # hashes of a small test side, whose groups would else be missed
    favour: float  # the factor on their chances
    highest: float  # no higher chance can be among the lowest, so such rows need not be sorted


def draw_groups(
    plan: Plan, workers: Workers, study: Study, train_rows: int, keys: Sequence[Likeness], budget: Budget
) -> list[Rows]:
    """`study` is that of the random sample."""
    is_small_test = plan.rows - train_rows < _SMALL_TEST * plan.rows
    favour = len(study.split.test) / (_FAIR_TEST * plan.rows) if is_small_test else 1.0
    draws = []
    for key in keys:
        hashes = key.hashes(study.table, study.settings.seed).alias("hash")
        counts = hashes.value_counts()
        large = counts.filter(pl.col("count") >= budget.group)["hash"]
        tested = hashes.gather(study.split.test).unique() if is_small_test else hashes.clear()
        highest = _TO_SPARE * budget.rows / min(plan.rows, budget.group * len(counts))
        draws.append(_Draw(key, large, tested, favour, highest))
    work = partial(_draw, plan.passes, draws, budget)
    return [_whole(rows, budget) for rows in workers.fold(work, plan.pieces, partial(_merge, budget))]


def _draw(passes: Passes, draws: Sequence[_Draw], budget: Budget, piece: Piece) -> list[Rows]:
    frame, table, _ = passes.load(piece, whole=True)
    assert table is not None
    side, seed = sides_of(passes.fold(table, piece), len(table)), passes.settings.seed
    own, samples = chances(table, (), seed + 3, piece.start), []
    for draw in draws:
        hashes = draw.key.hashes(table, seed)
        is_large = hashes.is_in(draw.large.implode()).to_numpy()
        chance = np.where(is_large, own, hashes.to_numpy() / 2.0**64)
        if len(draw.tested):
            chance[np.where(is_large, side == 1, hashes.is_in(draw.tested.implode()))] *= draw.favour
        kept = np.flatnonzero((chance < draw.highest) & (side >= 0))
        rows = rows_of(frame, table, piece, kept, side[kept])
        marks = rows.marks.with_columns(chance=chance[kept], own=own[kept])
        samples.append(_lowest(budget, Rows(rows.frame, marks)))
    return samples


def _merge(budget: Budget, ours: list[Rows], theirs: list[Rows]) -> list[Rows]:
    return [_lowest(budget, *parts) for parts in zip(ours, theirs, strict=True)]


def _lowest(budget: Budget, *parts: Rows) -> Rows:
    """With a row to spare, which tells whether the last group is whole."""
    marks = pl.concat([part.marks for part in parts]).with_row_index().sort("chance", "own")
    place = pl.int_range(pl.len())
    first = pl.when(pl.col("chance").is_first_distinct()).then(place).forward_fill()
    # Groups that were all cut to one size would look like a planned design.
    most = budget.group - (pl.col("chance").hash(0) % (budget.group // 3)).cast(pl.Int64)
    marks = marks.filter(place - first < most).head(budget.rows + 1)
    frame = pl.concat([part.frame for part in parts], how="diagonal_relaxed")
    return Rows(frame[marks["index"]], marks.drop("index"))


def _whole(rows: Rows, budget: Budget) -> Rows:
    if len(rows.marks) <= budget.rows:
        return rows
    kept = rows.marks["chance"] < rows.marks["chance"][-1]
    return Rows(rows.frame.filter(kept), rows.marks.filter(kept))
