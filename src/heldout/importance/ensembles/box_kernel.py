"""The compiled search of boxes. Importing this module imports Numba.

A row is inside one box of each tree. Changing one column can only take it to a box that it misses in that
column alone, and a few operations on words of bits find all of those. Each adds its difference from the row's
own leaf to a range of slots, by way of a difference array. A repeat then only looks up its slot.
"""

# ruff: noqa: C901
# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators

import numpy as np
from numba import uint64

from heldout._compiled import cached
from heldout.importance.ensembles.lanes import lowest_bit


@cached
def locate(values, tops, edges, slots):
    """Fill `slots` (rows, columns). Rows are bisected side by side, so that none waits for a branch."""
    found = np.empty(len(values), np.uint64)
    for column in range(len(edges) - 1):
        for row in range(len(values)):
            found[row] = edges[column]
        missing = uint64(edges[column + 1] - 1)
        size = missing - uint64(edges[column])
        while size > 1:
            half = size >> uint64(1)
            for row in range(len(values)):
                found[row] += half * uint64(tops[found[row] + half - uint64(1)] < values[row, column])
            size -= half
        for row in range(len(values)):
            slots[row, column] = missing if np.isnan(values[row, column]) else found[row]


@cached
def search(boxes, offset, scale, slots, has_missing, start, donors, targets, out):
    """Fill `out` (rows, repeats, sets) for the rows from `start`. `donors` is (rows, repeats).

    `targets` has each set's column of `slots`. For a set that no tree reads, it is one after the last.
    """
    outside, ranges, leaves, edges, _, trees = boxes
    columns, words, one, four = len(edges) - 1, outside.shape[1], uint64(1), uint64(4)
    once, twice = np.empty(words, np.uint64), np.empty(words, np.uint64)
    queue, places = np.empty(columns * words + 1, np.uint64), np.empty(columns * words + 1, np.uint64)
    own, changes = np.zeros(trees + 1, np.float64), np.zeros(edges[columns] + 1, np.float64)
    bases = np.empty(len(targets), np.float64)
    for row in range(len(donors)):
        me = uint64(start + row)
        for word in range(words):
            once[word] = twice[word] = 0
        for column in range(columns):
            slot = slots[me, column]
            for word in range(words):
                twice[word] |= once[word] & outside[slot, word]
                once[word] |= outside[slot, word]
        total = 0.0
        for word in range(words):
            bits = ~once[word]
            while bits:
                leaf = uint64(64 * word) + lowest_bit(bits)
                own[ranges[leaf].tree] = leaves[leaf]
                total += leaves[leaf]
                bits &= bits - one

        # Words wait in a queue and give up one bit a round, since a loop over each would be mispredicted.
        count = uint64(0)
        is_shuffled = donors.shape[1] > 1 or donors[row, 0] != start + row
        for column in range(columns if is_shuffled else 0):
            slot = slots[me, column]
            for word in range(words):
                queue[count] = bits = outside[slot, word] & ~twice[word]
                places[count] = (64 * (column * words + word)) << 32 | 64 * word
                count += uint64(bits != 0)
        for at in range(len(changes) if is_shuffled else 0):
            changes[at] = 0
        while count:
            waiting, count = count, uint64(0)
            for at in range(waiting):
                bits, place = queue[at], places[at]
                bit = lowest_bit(bits)
                box = ranges[(place >> uint64(32)) + bit]
                change = leaves[(place & uint64(0xFFFFFFFF)) + bit] - own[box.tree]
                changes[box.start] += change
                changes[box.stop] -= change
                if has_missing:
                    changes[box.missing] += change
                bits &= bits - one
                queue[count], places[count] = bits, place
                count += uint64(bits != 0)
        if is_shuffled:
            for column in range(columns):
                running, first, end = 0.0, uint64(edges[column]), uint64(edges[column + 1])
                while first + four <= end:  # in fours, so that few additions wait for the one before
                    local = 0.0
                    for step in range(4):
                        local += changes[first + uint64(step)]
                        changes[first + uint64(step)] = running + local
                    running, first = running + local, first + four
                for at in range(first, end):
                    running += changes[at]
                    changes[at] = running

        # The change at the row's own slot is rounding alone. Without it, an equal value changes nothing.
        for which in range(len(targets)):
            bases[which] = changes[slots[me, targets[which]]]
        for repeat in range(donors.shape[1]):
            donor = uint64(donors[row, repeat])
            for which in range(len(targets)):
                change = changes[slots[donor, targets[which]]] - bases[which]
                out[row, repeat, which] = offset + scale * (total + change)
