"""Writes the log, from any thread."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from heldout.tracing.hooks.fitted import Fitted
from heldout.tracing.hooks.forgetting import Forgetting
from heldout.tracing.hooks.snapshots import Snapshots
from heldout.tracing.hooks.streaks import Streak
from heldout.tracing.log import E, Event, Line, Log, Score, Use
from heldout.tracing.steering import Steering

_STREAKS = 64


class Recorder:
    def __init__(self, steering: Steering) -> None:
        self.log, self.steering = Log(), steering
        self.snapshots, self.fitted = Snapshots(), Fitted()
        self.reads, self.splits = count(), count()
        self.containers: dict[int, Any] = {}  # the rows of each living Dataset, DMatrix or Pool
        self.streaks: dict[tuple[Line, int, str], Streak] = {}  # by the estimator's id and its method
        self._turn = 0
        self._forgetting = Forgetting(self.log)
        self._lock = threading.RLock()
        self._process = os.getpid()

    def is_in_this_process(self) -> bool:
        """A forked worker inherits the hooks, but its log would be lost."""
        return os.getpid() == self._process

    def add(self, kind: type[E], line: Line, name: str, fields: dict[str, Any]) -> E:
        with self._lock:
            event = kind(line=line, turn=self._turn, name=name, **fields)
            self._turn += 1
            streak = self._streak_of(event)
            if not streak or streak in self.streaks or len(self.streaks) >= _STREAKS:
                for use in self._end_streaks():
                    self._announce(use)
            self.log.events.append(event)
            self.log.calls[line, name] = self.log.calls.get((line, name), 0) + 1
            if isinstance(event, Score):
                self.log.scores.setdefault((line, name), []).append(event.value)
            with self._guarded(line):
                self.fitted.note(event)
                self._forgetting.note(event)
            if streak and isinstance(event, Use):
                self.streaks[streak] = Streak(event)
                return event
        self._announce(event)
        return event

    def fault(self, line: Line, sentence: str) -> None:
        cell = f", cell {line.cell}" if line.cell else ""
        if (told := f"{Path(line.file).name}{cell}, line {line.number}: {sentence}") not in self.log.faults:
            self.log.faults.append(told)

    def settle(self) -> None:
        with self._lock:
            self._end_streaks()
            if self.log.events:
                with self._guarded(self.log.events[-1].line):
                    self._forgetting.sweep()

    @contextmanager
    def excerpt(self) -> Iterator[Log]:
        """The log of a block within a script that is itself being watched."""
        log, part = self.log, Log()
        start, calls, faults = self._turn, dict(log.calls), len(log.faults)
        try:
            yield part
        finally:
            self.settle()
            part.events = [event for event in log.events if event.turn >= start]
            part.calls = {at: n - calls.get(at, 0) for at, n in log.calls.items() if n != calls.get(at)}
            part.scores = {at: log.scores[at][-n:] for at, n in part.calls.items() if at in log.scores}
            part.printed = self.log.printed
            part.faults = log.faults[faults:]

    @staticmethod
    def _streak_of(event: Event) -> tuple[Line, int, str] | None:
        if isinstance(event, Use) and event.inputs.rows == event.output.rows == 1:
            return event.line, id(event.estimator), event.method
        return None

    def _end_streaks(self) -> list[Use]:
        streaks, self.streaks = self.streaks.values(), {}
        for streak in streaks:
            with self._guarded(streak.use.line):
                streak.end(self.snapshots)
        return [streak.use for streak in streaks]

    def _announce(self, event: Event) -> None:
        with self._guarded(event.line):
            self.steering.after(event)

    @contextmanager
    def _guarded(self, line: Line) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.fault(line, f"A call could not be followed ({type(error).__name__}).")
