"""Rows that a script made from the same original row, as exact copies or with a little noise."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from heldout._arrays import Bools, Floats, Ints
from heldout.scripts.case import Case
from heldout.scripts.leaks.columns import cells, is_sparse, row_prints, rows_at
from heldout.scripts.leaks.pool import Pool
from heldout.tracing.log import Read

_NEAR = 0.3  # of the usual distance between neighbouring originals
_FEWEST = 5  # made-up test rows
_MOST_COPIES = 10  # of each row, where no original is left to tell them by
_MOST_ROWS = 20_000  # among which neighbours are sought


class Families(NamedTuple):
    """For each of a pool's rows."""

    of: Ints  # a number that the rows of a family share, in the order of the originals
    is_made_up: Bools

    @property
    def heads(self) -> Ints:
        """One row of each family, which is the original if that is there."""
        order = np.argsort(self.is_made_up, kind="stable")
        return order[np.unique(self.of[order], return_index=True)[1]]


def copied_rows(case: Case) -> int:
    """The test rows with a copy among the training rows, which the script made before it split them."""
    trials = case.evaluation.trials
    return sum(int(case.lineage.copies(t.train, t.test, t.train_target, t.actual).sum()) for t in trials)


def copies(pool: Pool) -> Families:
    of = _origins(pool)
    if (of < 0).any():
        _, first, kind = np.unique(row_prints(pool.inputs), return_index=True, return_inverse=True)
        of = np.where(of < 0, of.max() + 1 + first[kind], of)
    return Families(of, np.zeros(pool.rows, bool))


def unread_copies(pool: Pool) -> Families | None:
    """With no table that was read to set them against, equal rows are copies only if they look it.

    That is if they are equal in a fine measurement, and either all rows are repeated or one class's are not.
    """
    trial = pool.case.evaluation.trials[0]
    if pool.case.log.of(Read) or is_sparse(trial.test.data):
        return None
    families = copies(pool)
    is_repeated = np.bincount(families.of)[families.of] > 1
    if is_repeated[pool.test].sum() < max(_FEWEST, len(pool.test) / 10):
        return None
    values = cells(rows_at(pool.inputs, families.heads))
    if not any((column % 1).any() and len(np.unique(column)) > 0.99 * len(column) for column in values.T):
        return None
    target = pool.target
    spares_class = pool.case.evaluation.is_classification and set(target.flat) > set(target[is_repeated].flat)
    return families if spares_class or is_repeated.all() else None


def near_copies(pool: Pool) -> Families | None:
    """If test rows are in no file, and either there are more rows than were read or they hug the real ones."""
    reads = pool.case.log.of(Read)
    if not reads or pool.rows > _MOST_ROWS or is_sparse(pool.case.evaluation.trials[0].test.data):
        return None
    of = _origins(pool)
    is_made_up = of < 0
    if is_made_up[pool.test].sum() < _FEWEST:
        return None
    is_certain = pool.split is not None and _has_grown(pool)
    read_rows = max(read.table.rows for read in reads)
    if (~is_made_up).sum() < read_rows / 2:
        return _clusters(_points(pool), read_rows) if is_certain else None
    points = _points(pool)
    originals = NearestNeighbors(n_neighbors=1).fit(points[~is_made_up])
    distances, nearest = originals.kneighbors(points[is_made_up])
    is_tested = np.isin(np.flatnonzero(is_made_up), pool.test)
    is_near = np.median(distances[is_tested]) < _NEAR * np.median(originals.kneighbors()[0])
    if not (is_certain or (is_near and len(reads) == 1)):
        return None
    of[is_made_up] = of[~is_made_up][nearest[:, 0]]
    return Families(of, is_made_up)


def _origins(pool: Pool) -> Ints:
    """Each row's position in the table that was read, or -1."""
    lineage, trial = pool.case.lineage, pool.case.evaluation.trials[0]
    train, test = lineage.origins(trial.train, trial.train_target), lineage.origins(trial.test, trial.actual)
    if train is None or test is None or train.read is not test.read:
        return np.full(pool.rows, -1)
    return pool.ordered(train.rows, test.rows)


def _has_grown(pool: Pool) -> bool:
    tables = {read.table for read in pool.case.log.of(Read)}
    return pool.rows > sum(table.rows for table in tables)


def _points(pool: Pool) -> Floats:
    """Standardised, with the target, so that rows of different classes are far apart."""
    target = pool.target
    is_classification = pool.case.evaluation.is_classification
    if is_classification:
        target = np.unique(target.astype(str), return_inverse=True)[1]
    points = np.column_stack([cells(pool.inputs), cells(target)]).astype(float)
    points[~np.isfinite(points)] = np.nan
    points = np.nan_to_num((points - np.nanmean(points, axis=0)) / np.nanstd(points, axis=0))
    if is_classification:
        points[:, -1] *= 1000
    return np.asarray(points)


def _clusters(points: Floats, most: int) -> Families | None:
    """If the rows fall into tight clumps, of which there are no more than `most`."""
    if len(points) < max(1.5 * most, 2 * _MOST_COPIES):
        return None
    graph = kneighbors_graph(points, _MOST_COPIES + 1, mode="distance")
    graph.data += 1e-12  # A graph has no edges of no length.
    tree = csgraph.minimum_spanning_tree(graph)
    lengths, first = np.sort(tree.data), len(points) - most
    if len(lengths) <= first:
        return None
    # The script may have dropped some rows first, so the widest gap decides how many clumps there are.
    inner = first + int(np.argmax((lengths[first:] / lengths[first - 1 : -1])[: most // 2 + 1]))
    if np.median(lengths[:inner]) >= _NEAR * np.median(lengths[inner:]):
        return None
    tree.data[tree.data > lengths[inner - 1]] = 0
    tree.eliminate_zeros()
    return Families(
        csgraph.connected_components(tree, directed=False)[1].astype(np.int64), np.ones(len(points), bool)
    )
