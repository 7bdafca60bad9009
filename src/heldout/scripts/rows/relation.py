"""What two snapshots have in common, seen from the nearest table that both came from."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.scripts.rows.agreement import agreement
from heldout.scripts.rows.clues import by_index, by_order
from heldout.scripts.rows.family import Edge, through
from heldout.scripts.rows.matching import match
from heldout.scripts.rows.overlap import Overlap, is_beyond_chance
from heldout.scripts.rows.table import Part, Table

_DISTINCT = 0.9  # the share of different rows, from which values alone tell rows apart


class Side(NamedTuple):
    inputs: Part
    target: Part | None
    ancestry: list[Edge]

    @property
    def is_read(self) -> bool:
        return self.ancestry[-1].node.role == "read"

    def top(self) -> Table:
        """The first table that it is known to come from, with a target if there is one for those rows."""
        node = self.ancestry[-1].node
        keeps_order = all(edge.keeps_order for edge in self.ancestry[1:])
        return node.with_target(self.target if self.target and keeps_order else node.target)


class Relation(NamedTuple):
    """For each tested row."""

    shared: Bools
    copies: Bools
    positions: Ints


def relate(seen: Side, tested: Side) -> Relation:
    none = np.zeros(tested.inputs.rows, dtype=bool)
    unrelated = Relation(none, none, np.full(len(none), -1))
    if not seen.inputs.rows or not tested.inputs.rows:
        return unrelated
    first, second = _bridged(seen, tested)
    depths = {edge.node: depth for depth, edge in enumerate(second)}
    at = next((at for at, edge in enumerate(first) if edge.node in depths), None)
    if at is None:
        return unrelated
    to = depths[first[at].node]
    seen_link, tested_link = through(first[: at + 1]), through(second[: to + 1])
    near = Overlap.of(seen_link, tested_link)
    if near.is_doubtful and tested.inputs.is_among(seen.inputs):
        near = replace(near, is_doubtful=len(np.unique(seen.inputs.digest)) < _DISTINCT * seen.inputs.rows)
    if near.is_split_after_copying:
        shared, copies = none, near.copies(was_copied_before=False)
    else:
        shared, copies = near.shared(), none
    positions = np.where(shared | copies, near.link.positions(), -1)
    if first[at + 1 :] and (above := through(first[at + 1 :])).has_copies:
        far = Overlap.of(seen_link.then(above), tested_link.then(above))
        copies = copies | (far.copies(was_copied_before=True) & ~shared)
        positions = np.where(copies & (positions < 0), far.link.positions(), positions)

    # A merge or a melt makes several rows of one, and a simulation may draw two targets for one matrix.
    is_repeated = seen_link.has_copies or tested_link.has_copies or copies.any()
    is_simulated = seen.inputs is tested.inputs and not seen.is_read
    is_alike = at > 0 and to > 0 and seen.inputs.width == tested.inputs.width
    if (is_repeated or is_simulated) and _differ(tested.target, seen.target, positions):
        return unrelated
    if is_repeated and is_alike and _differ(tested.inputs, seen.inputs, positions):
        return unrelated
    return Relation(shared, copies, positions)


def _differ(ours: Part | None, theirs: Part | None, positions: Ints) -> bool:
    if not ours or not theirs:
        return False
    agreed = agreement(Table(ours), Table(theirs), positions, enough=3)
    return 3 * agreed.strays > len(agreed.followers)


def _bridged(one: Side, other: Side) -> tuple[list[Edge], list[Edge]]:
    """With no table that both came from, one hangs from the other, if more rows are equal than by chance."""
    if one.ancestry[-1].node is other.ancestry[-1].node or (one.is_read and other.is_read):
        return one.ancestry, other.ancestry
    theirs, ours = one.top(), other.top()
    if theirs.rows < ours.rows:
        return _bridged(other, one)[::-1]
    found = (
        ours.width
        and theirs.width
        and (by_order(ours, theirs) or by_index(ours, theirs) or match(ours, theirs))
    )
    if found and not found.link.is_doubtful and (found.link.is_pinned or is_beyond_chance(found.link)):
        return one.ancestry, [*other.ancestry, Edge(one.ancestry[-1].node, found.link)]
    return one.ancestry, other.ancestry
