"""The compiled walk. Importing this module imports Numba.

A row goes down each tree once. Each of its cells has 32 lanes: a replacement value for each repeat, and last
its own. At a split on the row's path, the repeats whose value goes the other way leave together, as a bit
mask. Those detours divide again only at splits on the same set of columns, and each leaf that they reach adds
its difference from the row's own leaf to their repeats.

Which way a row goes is unpredictable, so the loops avoid branching on it. A block of rows moves one level at a
time through queues, where every entry is written and the count moves on only if it was wanted.
"""

# ruff: noqa: C901
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators, disable-error-code="assignment"

from typing import Any

import numpy as np
from numba import njit, uint64

from heldout._compiled import cached
from heldout.importance.ensembles.lanes import LANES, add_where, at_most

REPEATS = LANES - 1
_OWN = 1 << REPEATS
_LOW = (1 << 32) - 1
# A detour is at a node, for a set of columns; it belongs to a row (by its first cell), for a mask of repeats.
_DETOUR = np.dtype([("node_set", "i8"), ("cell_mask", "i8")], align=True)


def is_compiled(function: Any) -> bool:
    # Numba has no public way to ask. Its index is empty if it was written for another source or version.
    saved = getattr(function._cache, "_cache_file", None)
    return bool(function.signatures or (saved and saved._load_index()))


_helper = njit(
    error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
)


@_helper
def _going_left(split, cell, wanted, lanes, missing, bitsets):
    """The mask of a cell's lanes that go left. Only the `wanted` ones are sure to be right."""
    if split.test & 2:
        start = np.float32(split.threshold).view(np.int32)
        mask = 0
        for lane in range(0 if wanted & (_OWN - 1) else REPEATS, LANES):
            value = lanes[uint64(cell * LANES + lane)]
            if -1 < value < 32 * bitsets[start]:
                code = np.int64(value)
                mask |= (np.int64(bitsets[uint64(start + 1 + (code >> 5))]) >> (code & 31) & 1) << lane
    else:
        mask = at_most(lanes, cell * LANES, split.threshold)
    return mask | (np.int64(missing[uint64(cell)]) & -np.int64(split.test & 1))


@_helper
def _put(queue, at, node, which, cell_mask):
    entry = queue[uint64(at)]
    entry.node_set, entry.cell_mask = np.int64(node) << 32 | which, cell_mask


@_helper
def _get(queue, at):
    entry = queue[uint64(at)]
    return entry.node_set >> 32, entry.node_set & _LOW, entry.cell_mask


@_helper
def _own_paths(root, rows, width, splits, set_of, lanes, missing, bitsets, staying, active, nodes, queue):
    """Leave each row's leaf in `nodes`, and the detours from its path in `queue`. Returns their number."""
    for row in range(rows):
        active[row], nodes[row] = row, root
    count, left_over = 0, rows if root >= 0 else 0
    while left_over:
        walking, left_over = left_over, 0
        for at in range(walking):
            row = np.int64(active[uint64(at)])
            split = splits[uint64(nodes[uint64(row)])]
            column, cell = np.int64(split.test >> 2), row * width
            which = np.int64(set_of[uint64(column)])
            mask = _going_left(split, cell + column, -1, lanes, missing, bitsets)
            own = -(mask >> REPEATS)
            leaving = staying[uint64(cell + which)] & (mask ^ own)
            staying[uint64(cell + which)] ^= leaving
            swap = (split.left ^ split.right) & own
            node = split.right ^ swap
            _put(queue, count, split.left ^ swap, which, cell << 32 | leaving)
            count += leaving != 0
            nodes[uint64(row)], active[uint64(left_over)] = node, row
            left_over += node >= 0
    return count


@_helper
def _detours(count, splits, set_of, own_values, lanes, missing, bitsets, queue, forks, ended):
    """Follow the detours to their leaves, and leave them in `ended`. Returns their number."""
    done = 0
    while count:
        waiting, count, forking = count, 0, 0
        for at in range(waiting):  # most steps read only the row's own number
            node, which, cell_mask = _get(queue, at)
            split = splits[uint64(node & ~(node >> 63))]
            column = np.int64(split.test >> 2)
            value = own_values[uint64((cell_mask >> 32) + column)]
            left = np.int64(value <= split.threshold) | np.int64(value != value) & split.test
            is_split = np.int64(node >= 0)
            is_fork = is_split & (np.int64(set_of[uint64(column)] == which) | split.test >> 1)
            _put(ended, done, node, which, cell_mask)
            _put(forks, forking, node, which, cell_mask)
            _put(queue, count, split.right ^ (split.left ^ split.right) & -left, which, cell_mask)
            done, forking, count = done + 1 - is_split, forking + is_fork, count + is_split - is_fork
        for at in range(forking):
            node, which, cell_mask = _get(forks, at)
            split = splits[uint64(node)]
            column, mask = np.int64(split.test >> 2), cell_mask & _LOW
            shuffled = -np.int64(set_of[uint64(column)] == which)
            left = _going_left(split, (cell_mask >> 32) + column, shuffled, lanes, missing, bitsets)
            left = mask & (left & shuffled | -(left >> REPEATS) & ~shuffled)
            _put(queue, count, split.left, which, cell_mask ^ mask ^ left)
            count += left != 0
            _put(queue, count, split.right, which, cell_mask ^ left)
            count += left != mask
    return done


@cached
def walk(
    roots,
    splits,
    leaves,
    bitsets,
    offset,
    scale,
    values,
    start,
    donors,
    set_of,
    targets,
    block,
    out,
    first,
    shift,
):
    """Fill `out[targets, first:, shift:]` for the rows from `start`. `donors` is (rows, repeats)."""
    repeats, columns, sets = donors.shape[1], values.shape[1], len(targets)
    width = max(columns, sets + 1)
    cells = block * width
    lanes, missing = np.empty(cells * LANES, np.float32), np.empty(cells, np.uint32)
    changes, totals, own_leaves = (
        np.empty(cells * LANES, np.float64),
        np.empty(block, np.float64),
        np.empty(cells, np.float64),
    )
    staying, active, nodes = (
        np.empty(cells, np.uint32),
        np.empty(block, np.uint32),
        np.empty(block, np.uint32),
    )
    own_values = np.empty(cells, np.float32)
    room = block * sets * repeats + 2  # no two detours share a row, a set and a repeat
    queue, forks, ended = np.empty(room, _DETOUR), np.empty(room, _DETOUR), np.empty(room, _DETOUR)
    for begin in range(0, len(donors), block):
        rows = min(block, len(donors) - begin)
        for row in range(rows):
            totals[row] = 0
            for lane in range(LANES):
                donor = donors[begin + row, lane] if lane < repeats else start + begin + row
                for column in range(columns):
                    lanes[uint64((row * width + column) * LANES + lane)] = values[uint64(donor), column]
        for cell in range(rows * width):
            missing[cell] = ~at_most(lanes, cell * LANES, np.inf)
            own_values[cell] = lanes[cell * LANES + REPEATS]
        for at in range(rows * width * LANES):
            changes[at] = 0
        for root in roots:
            for cell in range(rows * width):
                staying[cell] = _OWN - 1
            for row in range(rows):
                staying[uint64(row * width + sets)] = 0
            count = _own_paths(
                root, rows, width, splits, set_of, lanes, missing, bitsets, staying, active, nodes, queue
            )
            for row in range(rows):
                own_leaves[uint64(row * width)] = leaf = leaves[uint64(~np.int32(nodes[row]))]
                totals[row] += leaf
            for at in range(
                _detours(count, splits, set_of, own_values, lanes, missing, bitsets, queue, forks, ended)
            ):
                node, which, cell_mask = _get(ended, at)
                change = leaves[uint64(~node)] - own_leaves[uint64(cell_mask >> 32)]
                add_where(changes, ((cell_mask >> 32) + which) * LANES, cell_mask, change)
        for which in range(sets):
            for lane in range(repeats):
                for row in range(rows):
                    total = totals[row] + changes[uint64((row * width + which) * LANES + lane)]
                    out[uint64(targets[which]), uint64(first + lane), uint64(shift + begin + row)] = (
                        offset + scale * total
                    )
