"""The process that imports a script's libraries once, and starts a child for each run."""

import json
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from heldout.schema.exceptions import CannotMeasureError
from heldout.tracing.running import Launch
from heldout.tracing.sandbox.child import play
from heldout.tracing.sandbox.job import has_result, write_result

# Slow to import, and safe to fork once imported. Polars is neither.
_PRELOADED = {"catboost", "imblearn", "lightgbm", "matplotlib", "pandas", "scipy", "sklearn", "xgboost"}
_CAN_FORK = sys.platform == "linux"  # On macOS, system libraries do not survive it.


def serve(scratch: str) -> None:
    """Answers each line of standard input, a batch of runs, with an empty line."""
    signal.signal(signal.SIGTERM, _quit)
    requests, replies, client = os.fdopen(os.dup(0)), os.dup(1), os.getppid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    try:
        launch = pickle.loads(Path(scratch, "launch").read_bytes())
        is_forked = _CAN_FORK and launch.chance.allows_early(lambda: _preload(launch))
        context = multiprocessing.get_context("fork" if is_forked else "spawn")
        for line in requests:
            request = json.loads(line)
            _run(context, launch, list(map(Path, request["folders"])), request["seconds"], client)
            os.write(replies, b"\n")
    finally:
        _end_children()
        shutil.rmtree(scratch, ignore_errors=True)  # If the client was killed, nobody else will.


def _preload(launch: Launch) -> None:
    home = launch.file.resolve().parent
    libraries = {name for name in _PRELOADED if not any(home.glob(name)) and not any(home.glob(f"{name}.py"))}
    for name in launch.modules:
        library, *parts = name.split(".")
        if library in libraries and len(parts) <= 1 and "._" not in name:
            with suppress(Exception):
                import_module(name)
    import_module("heldout.tracing.watching")


def _run(context: Any, launch: Launch, waiting: list[Path], seconds: float, client: int) -> None:
    running: dict[Any, tuple[Path, float]] = {}
    while (waiting or running) and os.getppid() == client:
        while waiting and len(running) < _cores():
            folder = waiting.pop(0)
            child = context.Process(target=play, args=(launch, folder), name="MainProcess")
            child.start()
            running[child] = folder, time.monotonic() + seconds
        wait([child.sentinel for child in running], timeout=0.1)
        for child, (folder, deadline) in list(running.items()):
            if (code := child.exitcode) is None and time.monotonic() < deadline:
                continue
            _end(child)
            del running[child]
            if not has_result(folder):
                what = f"took more than {seconds:,.0f} s" if code is None else f"crashed with code {code}"
                write_result(folder, CannotMeasureError(f"When it was run again, the script {what}."))


def _cores() -> int:
    """Each run holds the data in memory, so few go at once."""
    return min(4, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def _end(child: Any) -> None:
    child.kill()
    with suppress(AttributeError, OSError):  # Its workers are in its group, where the system has groups.
        os.killpg(child.pid, signal.SIGKILL)
    child.join()


def _end_children() -> None:
    for child in multiprocessing.active_children():
        _end(child)


def _quit(*_: object) -> None:
    _end_children()
    os._exit(0)
