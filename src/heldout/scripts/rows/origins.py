"""Where rows stood when they were read, and which column their target was made from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.scripts.rows.agreement import agreement
from heldout.scripts.rows.data import labels_of
from heldout.scripts.rows.family import Family, Node, through
from heldout.scripts.rows.link import Link, pick
from heldout.scripts.rows.matching import by_target
from heldout.scripts.rows.table import Part, Table
from heldout.tracing.log import CrossValidation, Fit, Log, Read, Snapshot

_TARGET_ROWS = 5000  # enough to hold some of a rare class
_FEW_ROWS = 100
_TARGETS_TRIED = 3


@dataclass(frozen=True, eq=False)
class Origins:
    read: Read
    rows: Ints  # each row's position in it, or -1
    link: Link | None = field(default=None, repr=False)  # all the candidates, where rows are equal

    def apart_from(self, other: "Origins") -> Ints:
        """Among equal rows, those that the other has left over."""
        if self.link is None or other.read.table is not self.read.table:
            return self.rows
        is_taken = np.isin(np.arange(len(self.link.theirs)), other.rows)
        left = Link(self.link.ours, np.where(is_taken, -1, self.link.theirs))
        return np.where(left.found, left.positions(), self.rows)


class Sources:
    def __init__(self, log: Log, family: Family, target: str | None) -> None:
        self._log, self._family, self._target = log, family, target
        self.origins = cache(self._origins)
        if target is not None:
            _check_target(log.of(Read), target)

    def _origins(self, snapshot: Snapshot, target: Snapshot | None) -> Origins | None:
        edges = self._family.ancestry(snapshot, target)
        at = next((at for at, edge in enumerate(edges) if edge.node.role == "read"), None)
        if at is None:
            return None
        node, link = edges[at].node, through(edges[: at + 1])
        if node.event is None:
            node, link = max(self._unstacked(node, link), key=lambda each: each[1].found.sum())
        if target and target.rows == snapshot.rows:
            link = by_target(link, Table(self._family.part(target)), node.table)
        reads = [read for read in self._log.of(Read) if self._family.node(read.table) is node]
        made = edges[0].node.event
        read = [reads[0], *(read for read in reads if made is None or read.turn <= made.turn)][-1]
        # Among equal rows, those that were fitted on take the first places and others the last, so they differ.
        is_fitted_on = any(fit.inputs is snapshot for fit in self._log.of(Fit))
        return Origins(read, link.positions(from_end=not is_fitted_on), link)

    def _unstacked(self, stack: Node, link: Link) -> Iterator[tuple[Node, Link]]:
        for node in self._family.nodes:
            if node.role == "read" and node.parent and node.parent.node is stack:
                places = np.full(stack.table.rows, -1)
                places[node.parent.link.ours] = np.arange(node.table.rows)
                yield node, Link.pinned(pick(places, link.positions()), node.table.rows)

    def target_column(self, origins: Origins, values: Part) -> Any:
        theirs = self._family.node(origins.read.table).table
        labels = theirs.main.labels or range(theirs.main.width)
        for label in labels:
            if str(label) == self._target:
                return label
        number = next(self._target_columns(origins, Table(values), theirs), None)
        if number is None:
            raise CannotMeasureError(
                "The script's target is not made from any one column that it read. Name the column with --target."
            )
        part, place = theirs.slots[number]
        return labels[place] if part is theirs.main else None

    def _target_columns(self, origins: Origins, own: Table, theirs: Table) -> Iterator[int]:
        """A few rows fit many columns, or prove none. Then the targets that were learned from say which it is."""
        if own.rows > _FEW_ROWS:
            yield from _leaders(origins, own, theirs)
        learned = [each for each in self._log.events if isinstance(each, Fit | CrossValidation)]
        pairs = dict.fromkeys((each.inputs, each.target) for each in learned if each.target)
        for inputs, target in sorted(pairs, key=lambda pair: -pair[0].rows)[:_TARGETS_TRIED]:
            larger = self.origins(inputs, target)
            if larger and larger.read.table is origins.read.table:
                for number in _leaders(larger, Table(self._family.part(target)), theirs):
                    if agreement(
                        own, Table(Part(theirs.column(number).values)), origins.rows, enough=0
                    ).followers:
                        yield number
        yield from _leaders(origins, own, theirs)


def _leaders(origins: Origins, target: Table, theirs: Table) -> Iterator[int]:
    """The read column that decides the target. Equal rows may have been given each other's places."""
    refined = by_target(origins.link, target, theirs).positions() if origins.link else origins.rows
    for rows in (origins.rows, refined):
        for follower in agreement(target, theirs, rows, rows=_TARGET_ROWS, enough=5).followers:
            yield follower.theirs


def _check_target(reads: list[Read], target: str) -> None:
    """A script that read no names may have the column in a table of its own making."""
    tables = [each for read in reads for each in (read.table, read.target) if each]
    names = [str(label) for table in tables for label in labels_of(table.data) or ()]
    if names and target not in names:
        close = get_close_matches(target, names, n=1)
        hint = (
            f"Did you mean {close[0]!r}?" if close else "Give its name as it was read, or leave --target out."
        )
        raise HeldoutError(f"The script read no column named {target!r}. {hint}")
