"""Small trees seen as their leaves, each a box with one range in every column.

A column's thresholds cut it into slots, and one more slot stands for a missing value. The slots of all columns
are numbered together. Leaves are padded to whole 64-bit words with empty boxes of a tree that does not exist.
"""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout.importance.ensembles.nodes import Array, Trees

_MOST_WORDS = 1 << 22  # 32 MB
_MOST_RANGES = 1 << 20
# For each row and tree. Beyond these, walking down the tree is the quicker.
_MOST_LEAVES_A_TREE, _MOST_RANGES_A_TREE, _MOST_SLOTS_A_TREE = 512, 8_192, 150
_RANGE = np.dtype([("start", "u2"), ("stop", "u2"), ("missing", "u2"), ("tree", "u2")], align=True)


class Boxes(NamedTuple):
    outside: Array  # slots by words: a bit for each leaf whose range leaves out the slot
    ranges: Array  # columns by leaves, flat. `missing` is the slot for that, or a spare one if it is outside
    leaves: Floats
    edges: Array  # each column's first slot, and last the number of slots
    tops: Floats  # the highest value in each slot
    trees: int


def may_fit(trees: Trees) -> bool:
    """A first look, which spares sorting a deep forest's thresholds."""
    return not trees.categorical.any() and 0 < len(trees.left) <= _MOST_LEAVES_A_TREE * len(trees.roots)


def to_boxes(trees: Trees, cuts: dict[int, Floats]) -> Boxes | None:
    """For trees that `may_fit`, with the sorted thresholds of each column in use. None if they are too big."""
    words = len(trees.leaves) // 64 + 1
    edges = np.cumsum([0, *(len(each) + 2 for each in cuts.values())])
    shape, slots = (len(cuts), 64 * words), edges[-1]
    if (
        slots * words > _MOST_WORDS
        or max(slots + 1, len(trees.roots)) > np.iinfo(np.uint16).max
        or slots > _MOST_SLOTS_A_TREE * len(trees.roots)
        or np.prod(shape) > min(_MOST_RANGES, _MOST_RANGES_A_TREE * len(trees.roots))
    ):
        return None
    ranges = _ranges(trees, cuts, edges, shape)
    leaf = np.broadcast_to(np.arange(shape[1], dtype=np.uint64), shape)
    word, bit = leaf >> 6, 1 << (leaf & 63)
    # A leaf's bit flips where each of its ranges starts and stops.
    flips = np.zeros((slots + 2, words), np.uint64)
    for slot in (ranges["start"], ranges["stop"], ranges["missing"], ranges["missing"] + 1):
        np.bitwise_xor.at(flips.ravel(), (slot * np.uint64(words) + word).ravel(), bit.ravel())
    leaves = np.pad(trees.leaves, (0, shape[1] - len(trees.leaves)))
    tops = np.concatenate([np.append(each, [np.inf, np.inf]) for each in cuts.values()])
    return Boxes(~np.bitwise_xor.accumulate(flips), ranges.ravel(), leaves, edges, tops, len(trees.roots))


def _ranges(trees: Trees, cuts: dict[int, Floats], edges: Array, shape: tuple[int, int]) -> Array:
    """Narrow the ranges from the roots down, one level of all trees at a time."""
    column, first_right = np.searchsorted(list(cuts), trees.column), np.empty(len(trees.column), np.int64)
    for at, each in enumerate(cuts.values()):
        here = column == at
        first_right[here] = edges[at] + 1 + np.searchsorted(each, trees.threshold[here])
    spare, nodes = edges[-1], trees.roots
    ranges = np.empty((*shape, 4), np.uint16)
    ranges[:] = spare, spare, spare, len(nodes)
    level = np.empty((len(nodes), len(cuts), 4), np.uint16)
    level[..., 0], level[..., 1], level[..., 2] = edges[:-1], edges[1:] - 1, edges[1:] - 1
    level[..., 3] = np.arange(len(nodes))[:, None]
    while len(nodes):
        is_leaf = nodes < 0
        ranges[:, ~nodes[is_leaf]] = level[is_leaf].swapaxes(0, 1)
        nodes, left, right = nodes[~is_leaf], level[~is_leaf], level[~is_leaf]
        split = np.arange(len(nodes)), column[nodes]
        start, stop, missing, _ = left[split].T
        left[*split, 1] = right[*split, 0] = np.clip(first_right[nodes], start, stop)
        left[*split, 2] = np.where(trees.missing_left[nodes], missing, spare)
        right[*split, 2] = np.where(trees.missing_left[nodes], spare, missing)
        nodes, level = np.concatenate([trees.left[nodes], trees.right[nodes]]), np.concatenate([left, right])
    return ranges.view(_RANGE)[..., 0]
