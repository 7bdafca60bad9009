"""Our side of a replay: it hands jobs to the host process, and reads what came of them."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.privacy import is_hiding
from heldout.tracing.log import Log
from heldout.tracing.running import Launch
from heldout.tracing.sandbox.job import Job, read_result
from heldout.tracing.steering import Steering

T = TypeVar("T")

_HOST = (
    "import sys; sys.path[:] = sys.argv[2:]; import heldout.tracing.sandbox.host as h; h.serve(sys.argv[1])"
)


def run_again(
    launch: Launch, steering: Steering, collect: Callable[[Log], T], *, seconds: float | None = None
) -> T:
    with Sandbox(launch, seconds=seconds) as sandbox:
        return sandbox.run(steering, collect)


class Sandbox:
    """A context manager for several runs, which import the script's libraries only once. `seconds` is for each."""

    def __init__(self, launch: Launch, *, seconds: float | None = None) -> None:
        self._launch = launch
        self._seconds = 60 + 10 * launch.seconds if seconds is None else seconds

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="heldout-"))
            self._scratch = Path(folder).resolve()
            (self._scratch / "launch").write_bytes(pickle.dumps(self._launch))
            self._host = self._start()
            stack.callback(self._stop)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run(self, steering: Steering, collect: Callable[[Log], T]) -> T:
        """`collect(log)`, once the script has ended or been stopped. Both arguments must pickle."""
        [result] = self.run_all([(steering, collect)])
        if isinstance(result, CannotMeasureError):
            raise result
        return result

    def run_all(self, runs: Iterable[tuple[Steering, Callable[[Log], T]]]) -> list[T | CannotMeasureError]:
        """Several at once. A run that fails gives its error in place of a result."""
        with ExitStack() as stack:
            folders = []
            for steering, collect in runs:
                folders.append(stack.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
                Job(steering, collect, is_hiding()).save(Path(folders[-1]))
            try:
                self._ask({"folders": folders, "seconds": self._seconds})
            except BaseException:
                self._stop()  # before its folders go
                raise
            return [read_result(Path(folder)) for folder in folders]

    def _start(self) -> "subprocess.Popen[bytes]":
        launch = self._launch
        environment = {
            "OMP_WAIT_POLICY": "passive",  # Runs share the cores, so idle threads must not spin.
            **launch.environment,
            "JOBLIB_MULTIPROCESSING": "0",  # Threads stay within the sandbox.
            "MPLBACKEND": "agg",
        }
        if not environment.get("PYTHONHASHSEED", "").isdigit():
            environment["PYTHONHASHSEED"] = str(launch.hash_seed)
        return subprocess.Popen(
            [sys.executable, "-B", "-c", _HOST, self._scratch, *launch.import_path],
            cwd=self._scratch,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("HELDOUT_DEBUG") else subprocess.DEVNULL,
            start_new_session=True,  # It has no terminal to ask for a password, and Ctrl-C comes through us.
        )

    def _ask(self, request: dict[str, Any]) -> None:
        assert self._host.stdin
        assert self._host.stdout
        with suppress(OSError, ValueError):  # If it has died, the missing results say so.
            self._host.stdin.write(f"{json.dumps(request)}\n".encode())
            self._host.stdin.flush()
            self._host.stdout.readline()

    def _stop(self) -> None:
        with suppress(OSError), self._host:
            self._host.terminate()
