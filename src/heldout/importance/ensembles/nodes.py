"""One layout for the trees of every library."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Floats

Array = NDArray[Any]


class UnsupportedError(Exception):
    """The model, or the data, has something that these arrays cannot express."""


class Trees(NamedTuple):
    """Splits and leaves. A root or child of 0 or more is a split, and a negative one is leaf `~child`.

    A number goes left if it is at most the threshold. A category goes left if it is in the set that starts at
    `bitsets[threshold]`: a count of 32-bit words, then those words.
    """

    roots: Array
    left: Array
    right: Array
    column: Array
    threshold: Floats
    missing_left: Array
    categorical: Array
    leaves: Floats
    bitsets: Array


def from_nodes(
    is_leaf: Array,
    left: Array,
    right: Array,
    column: Array,
    threshold: Array,
    missing_left: Array,
    value: Array,
    categorical: Array | None = None,
    members: Sequence[Array] = (),
) -> Trees:
    """A tree whose splits and leaves are numbered together. `members` has each categorical split's words."""
    splits, leaves = np.flatnonzero(~is_leaf), np.flatnonzero(is_leaf)
    number = np.empty(len(is_leaf), np.int32)
    number[splits], number[leaves] = np.arange(len(splits)), ~np.arange(len(leaves))
    tree = Trees(
        number[:1].copy(),
        number[left[splits]],
        number[right[splits]],
        column[splits].astype(np.int32),
        threshold[splits].astype(np.float64, copy=False),
        missing_left[splits].astype(bool),
        np.zeros(len(splits), bool) if categorical is None else categorical[splits].astype(bool),
        value[leaves].astype(np.float64, copy=False),
        np.empty(0, np.uint32),
    )
    return with_members(tree, members)


def with_members(tree: Trees, members: Sequence[Array]) -> Trees:
    if not len(members):
        return tree
    sizes = np.array([len(words) for words in members])
    starts = np.cumsum(sizes) - sizes
    threshold = tree.threshold.copy()
    threshold[tree.categorical] = starts + np.arange(len(members))
    bitsets = np.insert(np.concatenate(members).astype(np.uint32), starts, sizes)
    return tree._replace(threshold=threshold, bitsets=bitsets)


def join(trees: Sequence[Trees]) -> Trees:
    if not trees:
        raise UnsupportedError
    moved = []
    splits = leaves = words = 0
    for tree in trees:
        roots, left, right = (
            nodes + (splits - (nodes < 0) * np.int32(splits + leaves)) for nodes in tree[:3]
        )
        threshold = tree.threshold + words * tree.categorical if len(tree.bitsets) else tree.threshold
        moved.append(tree._replace(roots=roots, left=left, right=right, threshold=threshold))
        splits, leaves, words = splits + len(left), leaves + len(tree.leaves), words + len(tree.bitsets)
    return Trees(*map(np.concatenate, zip(*moved, strict=True)))
