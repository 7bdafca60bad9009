"""Which rows are which, across all that a script did."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.scripts.rows.agreement import agreement
from heldout.scripts.rows.clues import by_index, by_order
from heldout.scripts.rows.data import labels_of
from heldout.scripts.rows.family import Edge, Family, Node
from heldout.scripts.rows.link import Link, pick
from heldout.scripts.rows.matching import by_target, match
from heldout.scripts.rows.overlap import Overlap, is_beyond_chance
from heldout.scripts.rows.table import WIDE, Part, Table
from heldout.tracing.log import Fit, Log, Read, Snapshot, Use

_TARGET_ROWS = 5000  # enough to hold some of a rare class
_FEW_ROWS = 100
_TARGETS_TRIED = 3


@dataclass(frozen=True, eq=False)
class Origins:
    read: Read
    rows: Ints  # each row's position in it, or -1
    link: Link | None = field(default=None, repr=False)  # all the candidates, where rows are equal


class _Relation(NamedTuple):
    shared: Bools
    copies: Bools
    positions: Ints


class Lineage:
    """Answers for any snapshot, in the log or made from one that is. A target helps to tell equal rows apart."""

    def __init__(self, log: Log, target: str | None = None) -> None:
        self._log, self._target = log, target
        self._family = Family(log)
        self._relation = cache(self._relate)
        self._makers = cache(self._find_makers)
        self._origins = cache(self._find_origins)
        _check_target(log, target)

    def shared(
        self,
        seen: Snapshot,
        tested: Snapshot,
        seen_target: Snapshot | None = None,
        tested_target: Snapshot | None = None,
    ) -> Bools:
        """Which rows of `tested` are rows of `seen`, and not merely equal to one or a copy of one."""
        return self._relation(seen, tested, seen_target, tested_target).shared.copy()

    def copies(
        self,
        train: Snapshot,
        test: Snapshot,
        train_target: Snapshot | None = None,
        test_target: Snapshot | None = None,
    ) -> Bools:
        """Which rows of `test` have a copy in `train` that the script made before it split them. None is `shared`."""
        return self._relation(train, test, train_target, test_target).copies.copy()

    def positions(
        self,
        rows: Snapshot,
        among: Snapshot,
        rows_target: Snapshot | None = None,
        among_target: Snapshot | None = None,
    ) -> Ints:
        """Where each row, or a copy of it, stands in `among`, or -1."""
        return self._relation(among, rows, among_target, rows_target).positions.copy()

    def origins(self, snapshot: Snapshot, target: Snapshot | None = None) -> Origins | None:
        """The table that most of its rows were read in. Equal rows get different places."""
        return self._origins(snapshot, target)

    def target_column(self, origins: Origins, values: Any) -> Any:
        """The name, or in an array the position, of the column that these targets were made from.

        It is None if they were made from the read's own `target`.
        """
        read = origins.read
        for label in labels_of(read.table.data) or range(self._family.part(read.table).width):
            if str(label) == self._target:
                return label
        own = Table(self._family.part(values) if isinstance(values, Snapshot) else Part(values))
        theirs = self._read_table(read)
        number = next(self._target_columns(origins, own, theirs), None)
        if number is None:
            raise CannotMeasureError(
                "The script's target is not made from any one column that it read. Name the column with --target."
            )
        part, place = theirs.slots[number]
        if part is not theirs.main:
            return None
        return part.labels[place] if part.labels else place

    def makers(self, snapshot: Snapshot) -> list[Fit | Use]:
        """The steps whose output it is, or is rows or columns of, from first to last."""
        return sorted(self._makers(snapshot), key=lambda event: event.turn)

    def column_names(self, snapshot: Snapshot) -> list[str]:
        """Its own, or those of the columns that they were made from, or else x0, x1 and so on."""
        part = self._family.part(snapshot)
        if part.labels and any(isinstance(label, str) for label in part.labels):
            return [str(label) for label in part.labels]
        names = self._names_from_step(snapshot) or self._names_from_values(snapshot)
        uses = Counter(names)
        return [
            f"x{at}" if not name else name if uses[name] == 1 else f"{name} (x{at})"
            for at, name in enumerate(names)
        ]

    def _target_columns(self, origins: Origins, own: Table, theirs: Table) -> Iterator[int]:
        """A few rows fit many columns, or prove none. Then the targets that models learned from say which it is."""
        if own.rows > _FEW_ROWS:
            yield from _leaders(origins, own, theirs)
        for inputs, target in self._family.targets()[:_TARGETS_TRIED]:
            if (larger := self.origins(inputs, target)) and self._read_table(larger.read) is theirs:
                for number in _leaders(larger, Table(self._family.part(target)), theirs):
                    column = Table(Part(theirs.column(number).values))
                    if agreement(own, column, origins.rows, enough=0).followers:
                        yield number
        yield from _leaders(origins, own, theirs)

    def _relate(
        self, seen: Snapshot, tested: Snapshot, seen_target: Snapshot | None, tested_target: Snapshot | None
    ) -> _Relation:
        none = np.zeros(tested.rows, dtype=bool)
        first, second = self._family.ancestry(seen, seen_target), self._family.ancestry(tested, tested_target)
        if first[-1].node is not second[-1].node:
            first, second = self._bridged(first, second, seen_target, tested_target)
        if first[-1].node is not second[-1].node or not seen.rows or not tested.rows:
            return _Relation(none, none, np.full(tested.rows, -1))
        common = len({edge.node for edge in first} & {edge.node for edge in second})
        # Two paths may part again above where they meet, if they know different targets.
        at = next(at for at, edge in enumerate(first) if any(edge.node is other.node for other in second))
        to = next(to for to, edge in enumerate(second) if edge.node is first[at].node)
        seen_link, tested_link = _through(first[: at + 1]), _through(second[: to + 1])
        near = Overlap.of(seen_link, tested_link)
        if near.is_doubtful and self._is_rows_of(tested, seen):
            # Rows that mostly differ are known by their values, whatever they were made from.
            near = replace(near, is_doubtful=len(np.unique(self._family.part(seen).digest)) < 0.9 * seen.rows)
        if near.is_split_after_copying:
            shared, copies = none, near.copies(was_copied_before=False)
        else:
            shared, copies = near.shared(), none
        positions = np.where(shared | copies, near.link.positions(), -1)
        if common > 1 and first[at + 1 :] and (above := _through(first[at + 1 :])).has_copies:
            far = Overlap.of(seen_link.then(above), tested_link.then(above))
            copies = copies | (far.copies(was_copied_before=True) & ~shared)
            positions = np.where(copies & (positions < 0), far.link.positions(), positions)
        # One row may also become several that differ, by a merge or a melt, and one matrix may have two targets.
        is_repeated = seen_link.has_copies or tested_link.has_copies or copies.any()
        pairs = (
            [(tested_target, seen_target)]
            if is_repeated or (seen is tested and first[-1].node.role != "read")
            else []
        )
        if is_repeated and at and to and self._family.part(seen).width == self._family.part(tested).width:
            pairs.append((tested, seen))
        if all(self._agree(ours, theirs, positions, seen.rows) for ours, theirs in pairs):
            return _Relation(shared, copies, positions)
        return _Relation(none, none, np.full(tested.rows, -1))

    def _agree(self, ours: Snapshot | None, theirs: Snapshot | None, positions: Ints, rows: int) -> bool:
        if not ours or not theirs or (ours.rows, theirs.rows) != (len(positions), rows):
            return True
        agreed = agreement(
            Table(self._family.part(ours)), Table(self._family.part(theirs)), positions, enough=3
        )
        return 3 * agreed.strays <= len(agreed.followers)

    def _bridged(
        self,
        first: list[Edge],
        second: list[Edge],
        first_target: Snapshot | None,
        second_target: Snapshot | None,
    ) -> tuple[list[Edge], list[Edge]]:
        """With no table that both came from, one hangs from the other, if more rows are equal than by chance."""
        if first[-1].node.role == second[-1].node.role == "read":
            return first, second
        if first[-1].node.table.rows < second[-1].node.table.rows:
            return self._bridged(second, first, second_target, first_target)[::-1]
        theirs, ours = self._top(first, first_target), self._top(second, second_target)
        if not ours.rows or not ours.width or not theirs.width:
            return first, second
        found = by_order(ours, theirs) or by_index(ours, theirs) or match(ours, theirs)
        if found and not found.link.is_doubtful and (found.link.is_pinned or is_beyond_chance(found.link)):
            return first, [*second, Edge(first[-1].node, found.link)]
        return first, second

    def _top(self, edges: list[Edge], target: Snapshot | None) -> Table:
        node = edges[-1].node
        keeps_order = all(edge.keeps_order for edge in edges[1:])
        is_usable = target and keeps_order and target.rows == node.table.rows
        known = self._family.part(target) if is_usable else node.target
        return Table(*node.table.parts, known) if known and known not in node.table.parts else node.table

    def _read_table(self, read: Read) -> Table:
        return self._family.node(read.table).table

    def _find_origins(self, snapshot: Snapshot, target: Snapshot | None) -> Origins | None:
        edges = self._family.ancestry(snapshot, target)
        at = next((at for at, edge in enumerate(edges) if edge.node.role == "read"), None)
        if at is None:
            return None
        node, link = edges[at].node, _through(edges[: at + 1])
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

    def _unstacked(self, stack: Node, link: Link) -> list[tuple[Node, Link]]:
        pieces = []
        for node in self._family.nodes:
            if node.role == "read" and node.parent and node.parent.node is stack:
                places = np.full(stack.table.rows, -1)
                places[node.parent.link.ours] = np.arange(node.table.rows)
                pieces.append((node, Link.pinned(pick(places, link.positions()), node.table.rows)))
        return pieces

    def _find_makers(self, snapshot: Snapshot) -> frozenset[Fit | Use]:
        node = self._family.node(snapshot)
        steps: dict[Snapshot, Fit | Use] = {}
        for event in self._log.events:
            if isinstance(event, Fit | Use) and event.output:
                steps.setdefault(event.output, event)
        own = steps.get(snapshot)
        older = [step for output, step in steps.items() if self._family.node(output).age < node.age]
        makers: set[Fit | Use] = {own} if own else set()
        for step in [own] if own and node.event is own and own.inputs is not snapshot else older[::-1]:
            if step is own or self._made(step, snapshot):
                makers |= {step, *self._makers(step.inputs)}
                if step.output and self._is_rows_of(snapshot, step.output):
                    break
        return frozenset(makers)

    def _is_rows_of(self, snapshot: Snapshot, other: Snapshot) -> bool:
        ours, theirs = self._family.part(snapshot), self._family.part(other)
        return ours.width == theirs.width and bool(np.isin(ours.digest, theirs.digest).all())

    def _made(self, step: Fit | Use, snapshot: Snapshot) -> bool:
        """Whether the step's output explains the snapshot better than its inputs do."""
        assert step.output
        part = self._family.part
        if isinstance(step, Fit) and step.role == "sampler":
            return any(
                edge.node.event is step and edge.node.role == "sample"
                for edge in self._family.ancestry(snapshot)
            )
        rows = self.positions(snapshot, step.output)
        if step.output.rows != step.inputs.rows or 10 * (rows >= 0).sum() < snapshot.rows:
            return False
        ours = Table(part(snapshot))
        columns = ours.some_columns(WIDE)
        after = agreement(ours, Table(part(step.output)), rows, columns=columns)
        if not after.followers:
            return False
        if len(after.equal) == len(columns) and ours.main.width == part(step.output).width:
            return True
        before = agreement(ours, Table(part(step.inputs)), rows, columns=columns)
        is_narrowed = after.share == 1 and part(step.output).width < part(step.inputs).width
        varying = {follower.ours for follower in after.followers if follower.evidence}
        is_new = (after.equal - before.equal) | (after.followed - before.followed)
        return bool(is_new & varying) or (is_narrowed and len(after.equal) == len(columns))

    def _names_from_step(self, snapshot: Snapshot) -> Sequence[str | None] | None:
        step = self._family.node(snapshot).event
        if not isinstance(step, Fit | Use) or step.output is not snapshot or step.inputs is snapshot:
            return None
        given, width = self.column_names(step.inputs), self._family.part(snapshot).width
        if isinstance(step, Fit) and step.role == "sampler" and len(given) == width:
            return given
        for arguments in ((given,), ()):
            with suppress(Exception):  # the user's own estimator, which may have no names to give
                if len(names := step.estimator.get_feature_names_out(*arguments)) == width:
                    return [str(name) for name in names]
        return None

    def _names_from_values(self, snapshot: Snapshot) -> Sequence[str | None]:
        part = self._family.part(snapshot)
        ours = Table(part)
        names: list[str | None] = [None] * part.width
        outputs = [step.output for step in self.makers(snapshot)[::-1] if step.output not in (None, snapshot)]
        above = [edge.node for edge in self._family.ancestry(snapshot)]
        named = [each for each in self._family.named(above) if each is not snapshot]
        for source in (*outputs, *named):
            assert source
            theirs, known = Table(self._family.part(source)), self.column_names(source)
            if self._is_rows_of(snapshot, source):
                return [name or other for name, other in zip(names, known, strict=True)]
            rows = self.positions(snapshot, source)
            open_columns = np.flatnonzero([names[place] is None for place in part.places])
            enough = (
                _TARGET_ROWS if ours.width * theirs.width > WIDE**2 else 5
            )  # too wide for all but equal ones
            last = -1
            for follower in agreement(ours, theirs, rows, columns=open_columns, enough=enough).followers:
                if follower.evidence or follower.theirs == last + 1:  # a constant is known only by its place
                    names[part.places[follower.ours]] = known[theirs.slots[follower.theirs][1]]
                    last = follower.theirs
        return names


def _leaders(origins: Origins, target: Table, theirs: Table) -> Iterator[int]:
    """The read column that decides the target. Equal rows may have been given the wrong places among themselves."""
    refined = by_target(origins.link, target, theirs).positions() if origins.link else origins.rows
    for rows in (origins.rows, refined):
        yield from (
            each.theirs for each in agreement(target, theirs, rows, rows=_TARGET_ROWS, enough=5).followers
        )


def _through(edges: Sequence[Edge]) -> Link:
    return reduce(Link.then, (edge.link for edge in edges))


def _check_target(log: Log, target: str | None) -> None:
    names = [str(label) for read in log.of(Read) for label in labels_of(read.table.data) or ()]
    apart = [
        str(label) for read in log.of(Read) if read.target for label in labels_of(read.target.data) or ()
    ]
    if target is None or not names or target in names + apart:
        return
    close = get_close_matches(target, names + apart, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else "Give its name as it was read, or leave --target out."
    raise HeldoutError(f"The script read no column named {target!r}. {hint}")
