"""Guesses at which rows are which, from their order or their index. The values must bear them out."""

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.rows.agreement import ENOUGH, EQUAL, agreement
from heldout.scripts.rows.column import rounded
from heldout.scripts.rows.link import Link
from heldout.scripts.rows.matching import Match
from heldout.scripts.rows.table import Table

_CHECKED_IN_FULL = 3  # columns


def confirmed(ours: Table, theirs: Table, positions: Ints, enough: int = ENOUGH) -> Match | None:
    agreed = agreement(ours, theirs, positions, enough=enough)
    if not agreed.convinces:
        return None
    # A sample may miss a few rows that are out of step. One column may also have had a few cells mended.
    equal = sorted((f for f in agreed.followers if f.how == EQUAL), key=lambda f: -f.evidence)[
        :_CHECKED_IN_FULL
    ]
    differ = 0
    for follower in equal:
        own = rounded(ours.column(follower.ours).cells)
        known = rounded(theirs.column(follower.theirs).cells[positions])
        differ += bool(((own < known) | (own > known)).any())
    return None if 2 * differ > len(equal) else Match.of(Link.pinned(positions, theirs.rows), agreed)


def by_order(ours: Table, theirs: Table) -> Match | None:
    if ours.rows != theirs.rows:
        return None
    if ours.main is theirs.main:
        return Match(Link.same(ours.rows), 1, 1)
    return confirmed(ours, theirs, np.arange(ours.rows))


def by_index(ours: Table, theirs: Table) -> Match | None:
    """An index that merely counts from 0 says nothing. Rows with no index were numbered when pandas got them."""
    own = next((part.index for part in ours.parts if part.index is not None), None)
    if own is None or np.array_equal(own, np.arange(ours.rows)):
        return None
    known = theirs.main.index
    if known is None:
        positions = np.asarray(own) if own.dtype.kind == "i" else None
    else:
        is_usable = known.is_unique and known.nlevels == own.nlevels
        positions = known.get_indexer(own) if is_usable else None
    if positions is None or positions.min() < 0 or positions.max() >= theirs.rows:
        return None
    return confirmed(ours, theirs, positions)


def by_end(ours: Table, theirs: Table) -> Match | None:
    """Their first rows or their last, but not if both fit."""
    if ours.rows >= theirs.rows:
        return None
    head, tail = (
        confirmed(ours, theirs, start + np.arange(ours.rows)) for start in (0, theirs.rows - ours.rows)
    )
    if head and tail:
        return None if head.merit == tail.merit else max(head, tail, key=lambda found: found.merit)
    return head or tail
