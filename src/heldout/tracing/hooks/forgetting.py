"""Keeps the log small, however often a line runs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from heldout.tracing.hooks.snapshots import size_of
from heldout.tracing.log import CrossValidation, Event, Fit, Log, Read, Score, Snapshot, Split, Use

_FEW = 12  # a line that runs no more often keeps every event, whatever their size
_MANY = 250  # and up to here, if there is room
_READS = 5_000
_CANDIDATES = 40
_ROOM = 256 * 2**20  # bytes, for the events that could be done without
_LOSSES = ("error", "loss", "deviance")


class Forgetting:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._sizes: WeakKeyDictionary[Event | Snapshot, int] = WeakKeyDictionary()
        self._new_bytes = 0
        self._limit = 2 * _MANY

    def note(self, event: Event) -> None:
        if self._log.calls[event.line, event.name] > _FEW:
            self._new_bytes += sum(self._size(each) for each in _held(event) if each not in self._sizes)
            if self._new_bytes > _ROOM / 8 or len(self._log.events) > self._limit:
                self.sweep()

    def sweep(self) -> None:
        log, lines = self._log, _Lines(self._log.events)
        kept: set[Event] = set()
        needed, wanted = lines.choose(log)
        for event in needed:
            kept |= lines.behind(event, kept)
        held = {each for event in kept for each in _held(event)}
        room = _ROOM
        for event in wanted:
            more = lines.behind(event, kept)
            new = {each for event in more for each in _held(event)} - held
            if (size := sum(map(self._size, new))) <= room:
                room -= size
                kept |= more
                held |= new
        log.events[:] = [event for event in log.events if event in kept]
        self._new_bytes, self._limit = 0, len(kept) + max(len(kept), 2 * _MANY)

    def _size(self, held: Event | Snapshot) -> int:
        if (size := self._sizes.get(held)) is None:
            if isinstance(held, Snapshot):
                size = size_of(held.data)
            elif isinstance(held, Split | CrossValidation):
                size = sum(train.nbytes + test.nbytes for train, test in held.folds)
            else:
                size = _learned_size(held.estimator) if isinstance(held, Fit) else 0
            self._sizes[held] = size
        return size


class _Lines:
    """The events of each line, and how they hang together."""

    def __init__(self, events: list[Event]) -> None:
        self._lines: dict[Any, list[Event]] = defaultdict(list)
        self._makers: dict[Snapshot, list[Event]] = defaultdict(list)
        self._uses: list[Event] = [event for event in events if isinstance(event, Use)]
        for event in events:
            self._lines[event.line, event.name].append(event)
            if (output := getattr(event, "output", None)) is not None:
                self._makers[output].append(event)

    def choose(self, log: Log) -> tuple[list[Event], list[Event]]:
        """The events that must stay, and those that should, the most useful first."""
        needed: list[Event] = []
        best: list[Event] = []
        others: list[Event] = []
        for line, events in self._lines.items():
            calls = log.calls[line]
            if calls <= _FEW:
                needed += events
                continue
            ranked = sorted(
                (event for event in events if not np.isnan(_merit(event))), key=_merit, reverse=True
            )
            for event in (events[0], events[-1], *ranked[:1], *ranked[-1:]):
                needed += self._round(event)
            for event in ranked[1:_CANDIDATES]:
                best += self._round(event)
            is_whole = calls <= (_READS if isinstance(events[0], Read) else _MANY)
            others += events if is_whole else events[-_FEW:]
        return needed, best + sorted(others, key=_turn, reverse=True)

    def behind(self, event: Event, known: set[Event]) -> set[Event]:
        """It, with the fit that it used and the calls that made its data, as far as they are not known."""
        found: set[Event] = set()
        waiting = [event]
        while waiting:
            if (event := waiting.pop()) in known or event in found:
                continue
            found.add(event)
            if isinstance(event, Use) and event.fit is not None:
                waiting.append(event.fit)
            elif isinstance(event, Score):
                waiting += _before(self._uses, event)
            for taken in (getattr(event, "inputs", None), getattr(event, "predicted", None)):
                if taken in self._makers:
                    waiting += _before(self._makers[taken], event)
        return found

    def _round(self, event: Event) -> Iterator[Event]:
        """What else ran in its turn of the loop. Plain code between two calls hides that one fed the other."""
        yield event
        for events in self._lines.values():
            if len(events) > 1 and (events[0].line, events[0].name) != (event.line, event.name):
                yield from _before(events, event)
                if isinstance(events[0], Score):
                    yield from events[bisect_left(events, event.turn, key=_turn) :][:1]


def _turn(event: Event) -> int:
    return event.turn


def _before(events: list[Event], event: Event) -> list[Event]:
    at = bisect_left(events, event.turn, key=_turn)
    return events[at - 1 : at] if at else []


def _merit(event: Event) -> float:
    if isinstance(event, Score):
        name = getattr(getattr(event.function, "func", event.function), "__name__", "")
        is_loss = any(word in name for word in _LOSSES) and not name.startswith("d2_")
        return -event.value if is_loss else event.value
    if isinstance(event, CrossValidation) and event.scores:
        return fmean(next(iter(event.scores.values())))
    return np.nan


def _held(event: Event) -> Iterable[Event | Snapshot]:
    held: list[Event | Snapshot] = [
        event,
        *(value for value in vars(event).values() if type(value) is Snapshot),
    ]
    if isinstance(event, Split):
        held += event.given
    elif isinstance(event, Fit):
        held += [each for pair in event.watched for each in pair]
    return held


def _learned_size(value: Any, depth: int = 8) -> int:
    """In bytes, roughly. The first of a list stands for the others, as one tree does for a forest."""
    if value is None or isinstance(value, str | int | float) or not depth:
        return 0
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return value.nbytes
    if isinstance(value, np.ndarray):
        return value.size * _learned_size(value.flat[0], depth - 1) if value.size else 0
    if isinstance(value, list | tuple):
        sample = value[:8]
        return sum(_learned_size(each, depth - 1) for each in sample) * len(value) // max(len(sample), 1)
    if hasattr(type(value), "node_count"):
        return int(value.node_count * 64 + value.value.nbytes)
    for trees in ("num_trees", "num_boosted_rounds", "_get_tree_count"):  # a booster's own memory is hidden
        if hasattr(type(value), trees):
            return int(getattr(value, trees)()) * 4_000
    if hasattr(type(value), "predict") or hasattr(type(value), "fit"):
        return sum(_learned_size(each, depth - 1) for each in getattr(value, "__dict__", {}).values())
    return size_of(value)
