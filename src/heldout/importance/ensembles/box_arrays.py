"""The search of `box_kernel` in plain NumPy, for jobs that would be over before Numba had loaded."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.importance.ensembles.boxes import Boxes
from heldout.importance.ensembles.nodes import Array
from heldout.models.batches import slices

_CELLS_IN_CACHE = 1 << 17


def locate(values: Floats, tops: Floats, edges: Array, slots: Array) -> None:
    for at, column in enumerate(values.T):  # a missing value sorts after every top, so into the last slot
        slots[:, at] = edges[at] + np.searchsorted(tops[edges[at] : edges[at + 1] - 1], column)


def search(
    boxes: Boxes,
    offset: float,
    scale: float,
    slots: Array,
    has_missing: bool,
    start: int,
    donors: Ints,
    targets: Array,
    out: Floats,
) -> None:
    width = boxes.edges[-1] + 1
    is_shuffled = donors.shape[1] > 1 or (donors[:, 0] != start + np.arange(len(donors))).any()
    for part in slices(len(donors), _CELLS_IN_CACHE // width):
        own = slots[start:][part]
        outside = boxes.outside[own[:, :-1].T]  # columns by rows by words
        once, twice = np.zeros((2, *outside.shape[1:]), np.uint64)
        for column in outside:
            twice |= once & column
            once |= column
        row, leaf = np.divmod(_set_bits(~once), len(boxes.leaves))
        leaves = np.zeros((len(own), boxes.trees + 1))
        leaves[row, boxes.ranges["tree"][leaf]] = boxes.leaves[leaf]
        sums = leaves.sum(axis=1)[:, None, None]
        if is_shuffled:
            changes = _changes(boxes, outside & ~twice, leaves, has_missing)
            first = width * np.arange(len(own))[:, None, None]
            after, before = (
                changes.take(first + at[..., targets]) for at in (slots[donors[part]], own[:, None])
            )
            sums = sums + (after - before)
        out[part] = offset + scale * sums


def _changes(boxes: Boxes, missed: Array, own_leaves: Floats, has_missing: bool) -> Floats:
    """Rows by slots, up to a constant for each column. `missed` has the boxes that only one column keeps a row from."""
    rows, width, leaves = len(own_leaves), boxes.edges[-1] + 1, len(boxes.leaves)
    changes = np.zeros(rows * width)
    bits = _set_bits(missed)
    pair = bits // leaves
    leaf, column = bits - pair * leaves, pair // rows
    row = pair - column * rows
    box = boxes.ranges.take(column * leaves + leaf)
    change = boxes.leaves.take(leaf) - own_leaves.take(row * own_leaves.shape[1] + box["tree"])
    first = row * width
    np.add.at(changes, first + box["start"], change)
    np.subtract.at(changes, first + box["stop"], change)
    if has_missing:
        np.add.at(changes, first + box["missing"], change)
    return changes.reshape(rows, width).cumsum(axis=1)


def _set_bits(words: Array) -> Ints:
    """Their positions in all the words, taken as one row. Most bytes have none."""
    octets = words.astype("<u8", copy=False).ravel().view(np.uint8)
    filled = np.flatnonzero(octets != 0)
    bits = np.flatnonzero(np.unpackbits(octets.take(filled), bitorder="little").view(bool))
    return filled.take(bits >> 3) << 3 | bits & 7
