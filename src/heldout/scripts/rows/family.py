"""The tables of a log as a tree, in which each hangs from the earlier one that its rows were taken from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from typing import Literal, NamedTuple

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.rows.agreement import agreement
from heldout.scripts.rows.clues import by_end, by_index, by_order, confirmed
from heldout.scripts.rows.link import Link
from heldout.scripts.rows.matching import Match, match
from heldout.scripts.rows.overlap import is_beyond_chance
from heldout.scripts.rows.table import Part, Stack, Table, keys_of
from heldout.tracing.log import CrossValidation, Event, Fit, Log, Read, Score, Snapshot, Split, Use

Role = Literal["read", "split", "output", "sample", "other"]
_SIDES_TRIED = 20  # of one size, beyond which only unchanged rows are looked for
_SOURCES_TRIED = 8  # the latest, beside what was read


@dataclass(eq=False)
class Node:
    table: Table
    role: Role
    age: int  # only older nodes can be its parent
    event: Event | None = None  # in which it first appeared
    parent: "Edge | None" = None  # where the log itself says so
    target: Part | None = None
    folds: list[tuple[Ints, Ints]] = field(default_factory=list)

    def with_target(self, target: Part | None) -> Table:
        return Table(*self.table.parts, target) if target and target not in self.table.parts else self.table

    @cached_property
    def sides(self) -> dict[int, list[Ints]]:
        """The different sides of its folds, by their size."""
        sides: dict[int, dict[bytes, Ints]] = {}
        for side in (np.asarray(side, dtype=np.int64) for fold in self.folds for side in fold):
            sides.setdefault(len(side), {})[side.tobytes()] = side
        return {size: list(each.values()) for size, each in sides.items()}


class Edge(NamedTuple):
    node: Node
    link: Link
    keeps_order: bool = False  # so a target of the child is one of the parent too


def through(edges: Sequence[Edge]) -> Link:
    return reduce(Link.then, (edge.link for edge in edges))


class Family:
    def __init__(self, log: Log) -> None:
        self.nodes: list[Node] = []
        self._of: dict[Snapshot, Node] = {}
        self._splits: dict[tuple[Snapshot, ...], Node] = {}
        self.part = cache(self._part)
        self._parent = cache(self._find_parent)
        for event in log.events:
            self._add_event(event)
        self._stack_reads()

    def node(self, snapshot: Snapshot) -> Node:
        """A snapshot that is not in the log may come from any that is."""
        if snapshot not in self._of:
            self._of[snapshot] = Node(Table(self.part(snapshot)), "other", len(self.nodes))
        return self._of[snapshot]

    def ancestry(self, snapshot: Snapshot, target: Snapshot | None = None) -> list[Edge]:
        """The snapshot itself, and then each table that its rows came through, with the link from the one before."""
        node = self.node(snapshot)
        known = self.target(snapshot, target)
        edges = [Edge(node, Link.same(snapshot.rows))]
        while edge := node.parent or self._parent(node, known or node.target):
            edges.append(edge)
            node, known = edge.node, known if edge.keeps_order else None
        return edges

    def target(self, snapshot: Snapshot, target: Snapshot | None) -> Part | None:
        return self.part(target) if target and target.rows == snapshot.rows else None

    def named_ancestors(self, snapshot: Snapshot) -> list[Snapshot]:
        """Those whose columns have names, nearest first."""
        snapshots = {self.part(each): each for each in self._of}
        mains = [edge.node.table.main for edge in self.ancestry(snapshot)]
        return [snapshots[main] for main in mains if main in snapshots and any(Table(main).names)]

    def _part(self, snapshot: Snapshot) -> Part:
        return Part(snapshot.data)

    def _add_event(self, event: Event) -> None:
        if isinstance(event, Read):
            if event.table not in self._of:
                self._add_together("read", event, [event.table, event.target])
        elif isinstance(event, Split):
            self._add_split(event, event.given, event.folds)
        elif isinstance(event, CrossValidation):
            self._add_split(event, (event.inputs, event.target), event.folds)
            self._add_output(event, event.inputs, event.output)
        elif isinstance(event, Fit):
            self._add_fit(event)
        elif isinstance(event, Use):
            self._add(event, event.inputs)
            self._add_output(event, event.inputs, event.output)
        elif isinstance(event, Score):
            self._add(event, event.actual)
            self._add(event, event.predicted)
            self._add_answers(event)

    def _add_answers(self, score: Score) -> None:
        """What predictions are scored against is the target of the rows that they were made for."""
        edge = self._of[score.predicted].parent
        if edge and edge.node.target is None and edge.node.table.rows == score.actual.rows:
            edge.node.target = self.part(score.actual)

    def _add_fit(self, fit: Fit) -> None:
        for inputs, target in ((fit.inputs, fit.target), *fit.watched):
            self._add(fit, inputs, target)
            self._add_output(fit, inputs, target, "other")
        if fit.role != "sampler":
            self._add_output(fit, fit.inputs, fit.output)
        elif fit.output and fit.output not in self._of:
            self._add(fit, fit.output, fit.output_target, "sample")
            self._add_output(fit, fit.output, fit.output_target, "other")

    def _add(
        self, event: Event, snapshot: Snapshot, target: Snapshot | None = None, role: Role = "other"
    ) -> None:
        if snapshot not in self._of:
            known = self.target(snapshot, target)
            self._of[snapshot] = Node(Table(self.part(snapshot)), role, len(self.nodes), event, target=known)
            self.nodes.append(self._of[snapshot])

    def _add_output(
        self, event: Event, inputs: Snapshot, output: Snapshot | None, role: Role = "output"
    ) -> None:
        if output and output not in self._of:
            self._add(event, output, role=role)
            if output.rows == inputs.rows:
                self._of[output].parent = Edge(self._of[inputs], Link.same(output.rows), keeps_order=True)

    def _add_split(self, event: Event, given: Sequence[Snapshot], folds: list[tuple[Ints, Ints]]) -> None:
        key = tuple(given)
        if not key:
            return
        if key not in self._splits:
            widest_first = sorted(key, key=lambda snapshot: -self.part(snapshot).width)
            earlier = self._of.get(widest_first[0])
            self._splits[key] = self._add_together("split", event, widest_first)
            if earlier and earlier.role != "other":
                self._splits[key].parent = Edge(earlier, Link.same(earlier.table.rows))
        self._splits[key].folds += folds

    def _add_together(self, role: Role, event: Event, given: Sequence[Snapshot | None]) -> Node:
        members = [each for each in given if each and given[0] and each.rows == given[0].rows]
        node = Node(Table(*map(self.part, members)), role, len(self.nodes), event)
        self.nodes.append(node)
        for member in members:
            self._of.setdefault(member, node)
        return node

    def _stack_reads(self) -> None:
        """Files of the same columns, such as training and test rows, may be put together after they are read."""
        groups: list[list[Node]] = []
        for node in [node for node in self.nodes if node.role == "read"]:
            keys = set(keys_of(node.table.main))
            for group in groups:
                others = set(keys_of(group[0].table.main))
                if 2 * len(keys & others) >= len(keys | others):
                    group.append(node)
                    break
            else:
                groups.append([node])
        for group in (group for group in groups if len(group) > 1):
            parts = zip(*(node.table.parts for node in group), strict=False)
            stack, start = Node(Table(*map(Stack, parts)), "read", group[1].age), 0
            self.nodes.append(stack)
            for node in group:
                node.parent = Edge(stack, Link.pinned(start + np.arange(node.table.rows), stack.table.rows))
                start += node.table.rows

    def _find_parent(self, node: Node, target: Part | None) -> Edge | None:
        if node.role == "read" or not node.table.rows or not node.table.width:
            return None
        ours = node.with_target(target)
        if node.role == "sample":
            assert isinstance(node.event, Fit)
            return self._sampled(ours, node.event)
        older = [each for each in self.nodes if each.age < node.age and each.table.rows and each.table.width]
        older.sort(key=lambda each: (each.role == "output", -each.age))
        best: tuple[Node, Match] | None = None
        for found in (self._by_clues(ours, older), self._by_values(ours, older), self._by_ends(ours, older)):
            for each in found:
                if best is None or _is_better(each, best):
                    best = each
                if best[1].merit == (1, 1) and not best[1].link.excess:
                    break
            if best and best[1].is_whole:
                break
        return best and Edge(best[0], best[1].link)

    def _by_clues(self, ours: Table, older: list[Node]) -> Iterator[tuple[Node, Match]]:
        for clue in (_by_fold, lambda ours, node: by_order(ours, node.table)):
            yield from ((node, found) for node in older if (found := clue(ours, node)))
        yield from ((node, found) for node in _sources(older) if (found := by_index(ours, node.table)))

    def _by_values(self, ours: Table, older: list[Node]) -> Iterator[tuple[Node, Match]]:
        for node in _sources(older):
            if (found := match(ours, node.table)) and self._is_credible(node, found):
                yield node, found

    def _by_ends(self, ours: Table, older: list[Node]) -> Iterator[tuple[Node, Match]]:
        yield from ((node, found) for node in _sources(older) if (found := by_end(ours, node.table)))

    def _is_credible(self, node: Node, found: Match) -> bool:
        """Rows that merely equal some of a table's need not be from it, unless nothing else has such values."""
        if found.link.found.all() and (node.role == "read" or (found.exact == 1 and _has_new_values(node))):
            return True
        return found.link.is_pinned or is_beyond_chance(found.link)

    def _sampled(self, ours: Table, fit: Fit) -> Edge | None:
        """A sampler says which rows it took, or puts its own after those that it was given."""
        node = self._of[fit.inputs]
        given = [self.part(each) for each in (fit.inputs, fit.target) if each]
        theirs, rows = Table(*given), fit.inputs.rows
        taken = np.asarray(getattr(fit.estimator, "sample_indices_", []))
        if len(taken) == ours.rows and np.array_equal(theirs.main.digest[taken % rows], ours.main.digest):
            return Edge(node, Link.pinned(taken, rows))
        found = match(ours, theirs)
        positions = found.link.positions() if found else np.full(ours.rows, -1)
        head = np.where(np.arange(ours.rows) < rows, np.arange(ours.rows), -1)
        if ours.rows >= rows and agreement(ours, theirs, head).convinces:
            positions = np.where(head >= 0, head, positions)
        return Edge(node, Link.pinned(positions, rows))


def _is_better(found: tuple[Node, Match], best: tuple[Node, Match]) -> bool:
    """A table that already holds our copies is nearer than the one that they were copied from.

    And of two that were read and merged, the rows are those of the one that is not repeated.
    """
    are_read = found[0].role == best[0].role == "read"

    def rank(each: Match) -> tuple[bool, float, int, float]:
        is_one_to_one = not each.link.excess and bool((each.link.choices == 1).mean() > 0.5)
        return (
            are_read and is_one_to_one and bool(each.link.found.all()),
            each.merit[0],
            -each.link.excess,
            each.merit[1],
        )

    return rank(found[1]) > rank(best[1])


def _sources(older: list[Node]) -> list[Node]:
    """The tables that rows may be picked from: those made by the script, and then those read, smallest first."""
    made = [
        node
        for node in older
        if node.role in ("split", "sample")
        or (node.role == "output" and getattr(node.event, "method", "transform") == "transform")
    ]
    latest = sorted(made, key=lambda node: -node.age)
    reads = sorted((node for node in older if node.role == "read"), key=lambda node: node.table.rows)
    kept = dict.fromkeys([*latest[:_SOURCES_TRIED], *latest[-_SOURCES_TRIED:]])
    return [*kept, *reads]


def _has_new_values(node: Node) -> bool:
    if node.role != "output" or node.parent is None:
        return False
    agreed = agreement(node.table, node.parent.node.table, node.parent.link.ours)
    return 2 * len(agreed.equal) < len(agreed.followers) + agreed.strays


def _by_fold(ours: Table, node: Node) -> Match | None:
    """The one side of a split that these rows are. Among equal rows several may fit, and then none is taken."""
    sides = node.sides.get(ours.rows, [])
    for own in ours.parts[:2] if sides else ():
        alike = [part.digest for part in node.table.parts if part.width == own.width]
        same = [side for side in sides if any(np.array_equal(known[side], own.digest) for known in alike)]
        if own is ours.main and len(same) == 1:
            return Match(Link.pinned(same[0], node.table.rows), 1, 1)
        sides = same or sides
    if len(sides) > _SIDES_TRIED:
        return None
    # That they are as many as a side is evidence already, and sorted rows give little more.
    fits = [found for side in sides if (found := confirmed(ours, node.table, side, enough=3))]
    fits.sort(key=lambda found: found.merit, reverse=True)
    return fits[0] if fits and all(other.merit < fits[0].merit for other in fits[1:]) else None
