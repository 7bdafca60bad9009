"""Which steps made a table's columns, found from their values: the script may have sliced, joined or renamed them."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.case import Case
from heldout.scripts.leaks.columns import order_prints, prints, rows_at, width
from heldout.scripts.leaks.estimators import chosen, merits
from heldout.tracing.log import CrossValidation, Fit, Snapshot, Split, Use

_ROWS_COMPARED = 2000
_FOLDS_TRIED = 20
_FEWEST_ORDERED = 8  # rows; fewer are in the same order by chance
_NO_CHANCE = 1000  # ways to choose the columns, among which a match is no accident

Prints = Callable[[Any], list[int]]


@dataclass(frozen=True, eq=False)
class Link:
    """Some columns of a table came from a call."""

    call: Fit | Use
    fit: Fit
    rows: Ints  # where each of the table's rows stands in the call's result
    places: list[int]  # the table's columns
    taken: list[int] | None  # the same in the call's result; None if they are all of it
    is_exact: bool = True  # False if the script has changed the values since, and only their order is left
    is_choice: bool = False  # the script itself took the columns that the fit found best
    count: int | None = None  # of such columns, unless the fit decides that too


@dataclass(frozen=True, eq=False)
class Flow:
    """Some rows of a table, each part of it with the inputs that it was made from."""

    table: Snapshot
    rows: Ints
    parts: tuple[tuple[Link, Flow], ...]

    @property
    def data(self) -> Any:
        return rows_at(self.table.data, self.rows)

    def walk(self) -> Iterator[tuple[Link, Flow]]:
        for link, inputs in self.parts:
            yield from inputs.walk()
            yield link, inputs

    @property
    def fits(self) -> dict[Fit, Flow]:
        """From first to last, each with the rows that it was applied to."""
        return {link.fit: inputs for link, inputs in self.walk()}


class Flows:
    def __init__(self, case: Case) -> None:
        self._lineage = case.lineage
        events = case.log.events
        self._calls = [e for e in reversed(events) if isinstance(e, Fit) or (isinstance(e, Use) and e.fit)]
        self._splits = [e for e in reversed(events) if isinstance(e, Split | CrossValidation)]
        self._prints = cache(self._sampled_prints)
        self._links = cache(self._find_links)

    def of(self, table: Snapshot, rows: Ints, before: int, choosers: Collection[Fit] | None = None) -> Flow:
        """From calls before that turn. Only `choosers` count as having chosen columns, or all with None."""
        choosers = None if choosers is None else frozenset(choosers)
        parts = []
        for link in self._links(table, before, choosers):
            inputs = link.call.inputs
            reached = np.arange(inputs.rows) if link.fit.role == "sampler" else link.rows[rows]
            parts.append((link, self.of(inputs, reached, link.call.turn, choosers)))
        return Flow(table, rows, tuple(parts))

    def is_cut_from(self, table: Snapshot, whole: Snapshot) -> bool:
        """Whether it is the whole, a side of a split of it, or its head or tail."""
        return any(self._stands_at(table, whole, rows) for rows in self._cuts(table, whole))

    def is_within(self, table: Snapshot, whole: Snapshot) -> bool:
        """Whether it is any rows of the whole, unchanged."""
        return any(self._stands_at(table, whole, rows) for rows in self._alignments(table, whole))

    def _stands_at(self, table: Snapshot, whole: Snapshot, rows: Ints) -> bool:
        return prints(rows_at(whole.data, rows[_sample(table)])) == self._prints(table, prints)

    def _sampled_prints(self, table: Snapshot, kind: Prints) -> list[int]:
        return kind(rows_at(table.data, _sample(table)))

    def _find_links(self, table: Snapshot, before: int, choosers: frozenset[Fit] | None) -> list[Link]:
        links, free = [], set(range(width(table.data)))
        for kind in (prints, order_prints) if table.rows >= _FEWEST_ORDERED else (prints,):
            for call in self._calls:
                if free and call.turn < before and (link := self._link(table, free, call, kind, choosers)):
                    links.append(link)
                    free -= set(link.places)
        return links

    def _link(
        self, table: Snapshot, free: set[int], call: Fit | Use, kind: Prints, choosers: frozenset[Fit] | None
    ) -> Link | None:
        fit = call if isinstance(call, Fit) else call.fit
        assert fit is not None
        result = call.output or call.inputs
        if call.output is None and not (_ranks_columns(fit) and (choosers is None or fit in choosers)):
            return None
        own, sample = self._prints(table, kind), _sample(table)
        if fit.role == "sampler":
            is_whole = result.rows == table.rows and kind is prints and self._prints(result, kind) == own
            return Link(call, fit, np.arange(table.rows), sorted(free), None) if is_whole else None
        if result.rows != call.inputs.rows or len(result.data.shape) > 2:
            return None
        for rows in self._alignments(table, result):
            given = kind(rows_at(call.inputs.data, rows[sample]))
            if call.output is None:
                if choice := _choice(own, free, given, fit.estimator, is_exact=kind is prints):
                    return Link(call, fit, rows, choice[0], None, kind is prints, True, choice[1])
                continue
            made = kind(rows_at(result.data, rows[sample]))
            is_idle = kind is prints and own == made and len(free) == len(own) and result.rows == table.rows
            places, taken = _matches(own, free, made, is_exact=kind is prints)
            if is_idle or _shows_step(own, places, given, made):
                return Link(call, fit, rows, places, taken, kind is prints)
        return None

    def _alignments(self, table: Snapshot, whole: Snapshot) -> Iterator[Ints]:
        """Where the table's rows may stand in the whole. The values then tell which is right."""
        yield from self._cuts(table, whole)
        rows = self._lineage.positions(table, whole)
        if (rows >= 0).all():
            yield rows

    def _cuts(self, table: Snapshot, whole: Snapshot) -> Iterator[Ints]:
        if table.rows > whole.rows:
            return
        yield np.arange(table.rows)
        if table.rows < whole.rows:
            sides = (side for split in self._splits for fold in split.folds for side in fold)
            fitting = (side for side in sides if len(side) == table.rows and side.max() < whole.rows)
            yield from islice(fitting, _FOLDS_TRIED)
            yield np.arange(whole.rows - table.rows, whole.rows)


def _sample(table: Snapshot) -> Ints:
    return np.linspace(0, table.rows - 1, min(table.rows, _ROWS_COMPARED)).round().astype(np.int64)


def _ranks_columns(fit: Fit) -> bool:
    values = merits(fit.estimator)
    return (
        len(values) == width(fit.inputs.data) if values is not None else hasattr(fit.estimator, "get_support")
    )


def _matches(
    own: list[int], free: set[int], made: list[int], *, is_exact: bool
) -> tuple[list[int], list[int] | None]:
    """The free columns that are among those made, and which those are."""
    for start in range(len(own) - len(made) + 1) if is_exact else ():
        # As one block, columns cannot be mistaken for their equals.
        run = range(start, start + len(made))
        if own[start] == made[0] and own[start : run.stop] == made and free.issuperset(run):
            return list(run), None
    where = {value: column for column, value in enumerate(made) if value or is_exact}
    pairs = sorted((where[own[place]], place) for place in free if own[place] in where)
    places, taken = [place for _, place in pairs], [column for column, _ in pairs]
    return places, None if taken == list(range(len(made))) else taken


def _shows_step(own: list[int], places: list[int], given: list[int], made: list[int]) -> bool:
    """Columns that a step passes on unchanged prove nothing, unless just those that it dropped are gone."""
    if {own[place] for place in places} - {0, *given}:
        return True
    dropped = set(given) - {0, *made}
    is_selection = set(made) <= set(given) and set(made) <= set(own)
    return bool(places and dropped) and is_selection and dropped.isdisjoint(own)


def _choice(
    own: list[int], free: set[int], given: list[int], estimator: Any, *, is_exact: bool
) -> tuple[list[int], int | None] | None:
    """The free columns that the estimator was given, if they are just those that it found best."""
    if len(own) == len(given):  # These are other rows, in which a column such as the month happens to repeat.
        return None
    known = {value for value in given if value or is_exact}
    places = [place for place in sorted(free) if own[place] in known]
    present = {own[place] for place in places}
    if (
        not any(present)
        or present == known
        or not (is_exact or math.comb(len(known), len(present)) >= _NO_CHANCE)
    ):
        return None
    for count in (None, len(places)):
        best = chosen(estimator, count)
        if best is not None and len(best) == len(places) and {given[column] for column in best} == present:
            return places, count
    return None
