"""The steps that made a snapshot's columns, and what those columns are called."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.rows.agreement import agreement
from heldout.scripts.rows.family import Family
from heldout.scripts.rows.table import WIDE, Table
from heldout.tracing.log import Fit, Log, Snapshot, Use

Step = Fit | Use


class Makers:
    def __init__(self, log: Log, family: Family, positions: Callable[[Snapshot, Snapshot], Ints]) -> None:
        self._family, self._part, self._positions = family, family.part, positions
        self._steps: dict[Snapshot, Step] = {}  # by their output
        for event in log.events:
            if isinstance(event, Step) and event.output:
                self._steps.setdefault(event.output, event)
        self.of = cache(self._makers)
        self.names = cache(self._names)

    def _makers(self, snapshot: Snapshot) -> list[Step]:
        node, own = self._family.node(snapshot), self._steps.get(snapshot)
        makers = {own} if own and own.inputs is snapshot else set()
        if own and self._family.node(own.inputs).age < node.age:
            return sorted({own, *self.of(own.inputs)}, key=lambda step: step.turn)
        for output, step in reversed(self._steps.items()):
            if self._family.node(output).age < node.age and self._made(step, output, snapshot):
                makers.update(self.of(output))
                if self._part(snapshot).is_among(self._part(output)):
                    break
        return sorted(makers, key=lambda step: step.turn)

    def _made(self, step: Step, output: Snapshot, snapshot: Snapshot) -> bool:
        """Whether the step's output explains the snapshot better than its inputs do."""
        if _is_sampler(step):
            return any(edge.node is self._family.node(output) for edge in self._family.ancestry(snapshot))
        rows = self._positions(snapshot, output)
        if output.rows != step.inputs.rows or 10 * (rows >= 0).sum() < snapshot.rows:
            return False
        ours, made, given = (Table(self._part(each)) for each in (snapshot, output, step.inputs))
        columns = ours.some_columns(WIDE)
        after = agreement(ours, made, rows, columns=columns)
        # A step that chooses columns, or fills gaps, may leave these rows as they were.
        if len(after.equal) == len(columns) and (made.width == ours.width or made.width < given.width):
            return True
        before = agreement(ours, given, rows, columns=columns)
        new = (after.equal - before.equal) | (after.followed - before.followed)
        return any(follower.evidence and follower.ours in new for follower in after.followers)

    def _names(self, snapshot: Snapshot) -> list[str]:
        labels = self._part(snapshot).labels or []
        if any(isinstance(label, str) for label in labels):
            return [str(label) for label in labels]
        names = self._names_from_step(snapshot) or self._names_from_values(snapshot)
        uses = Counter(names)
        return [
            f"x{at}" if not name else name if uses[name] == 1 else f"{name} (x{at})"
            for at, name in enumerate(names)
        ]

    def _names_from_step(self, snapshot: Snapshot) -> Sequence[str | None] | None:
        step = self._steps.get(snapshot)
        if not step or self._family.node(step.inputs).age >= self._family.node(snapshot).age:
            return None
        given, width = self.names(step.inputs), self._part(snapshot).width
        if _is_sampler(step) and len(given) == width:
            return given
        for arguments in ((given,), ()):
            with suppress(Exception):  # the user's own estimator, which may have no names to give
                if len(names := step.estimator.get_feature_names_out(*arguments)) == width:
                    return [str(name) for name in names]
        return None

    def _names_from_values(self, snapshot: Snapshot) -> Sequence[str | None]:
        part = self._part(snapshot)
        ours, names = Table(part), dict[int, str]()
        outputs = [step.output for step in self.of(snapshot)[::-1] if step.output]
        sources = dict.fromkeys([*outputs, *self._family.named_ancestors(snapshot)])
        for source in (each for each in sources if each is not snapshot):
            theirs, known = Table(self._part(source)), self.names(source)
            if part.is_among(theirs.main):
                return [names.get(place, name) for place, name in enumerate(known)]
            unnamed = np.flatnonzero([place not in names for place in part.places.tolist()])
            # Between wide tables, only equal columns are looked for.
            enough = snapshot.rows if ours.width * theirs.width > WIDE**2 else 5
            agreed = agreement(
                ours, theirs, self._positions(snapshot, source), columns=unnamed, enough=enough
            )
            last = -1
            for follower in agreed.followers:
                if follower.evidence or follower.theirs == last + 1:  # a constant is known only by its place
                    names[ours.slots[follower.ours][1]] = known[theirs.slots[follower.theirs][1]]
                    last = follower.theirs
        return [names.get(place) for place in range(part.width)]


def _is_sampler(step: Step) -> bool:
    return isinstance(step, Fit) and step.role == "sampler"
