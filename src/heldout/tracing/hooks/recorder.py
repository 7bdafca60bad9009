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
from heldout.tracing.log import E, Line, Log
from heldout.tracing.steering import Steering


class Recorder:
    def __init__(self, steering: Steering) -> None:
        self.log, self.steering = Log(), steering
        self.snapshots, self.fitted = Snapshots(), Fitted()
        self.reads, self.splits = count(), count()
        self.containers: dict[int, Any] = {}  # what each living Dataset, DMatrix or Pool was made of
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
            self.log.calls[line, name] = self.log.calls.get((line, name), 0) + 1
            self.fitted.note(event)
            self.log.events.append(event)
            self._forgetting.note(event)
        try:
            self.steering.after(event)
        except Exception as error:
            self.fault(line, f"The replay could not follow {name} ({type(error).__name__}).")
        return event

    def fault(self, line: Line, sentence: str) -> None:
        cell = f", cell {line.cell}" if line.cell else ""
        if (told := f"{Path(line.file).name}{cell}, line {line.number}: {sentence}") not in self.log.faults:
            self.log.faults.append(told)

    def settle(self) -> None:
        with self._lock:
            self._forgetting.sweep()

    @contextmanager
    def excerpt(self) -> Iterator[Log]:
        """The log of a block within a script that is itself being watched."""
        part, start, calls, faults = Log(), self._turn, dict(self.log.calls), len(self.log.faults)
        try:
            yield part
        finally:
            self.settle()
            part.events = [event for event in self.log.events if event.turn >= start]
            part.calls = {at: n - calls.get(at, 0) for at, n in self.log.calls.items() if n != calls.get(at)}
            part.faults = self.log.faults[faults:]
