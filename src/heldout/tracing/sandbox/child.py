"""One run of the script. The process is confined first and stays so to its end, `finally` clauses and all."""

import os
import signal
import tempfile
import traceback
from pathlib import Path
from typing import Any, NoReturn

from heldout.schema.exceptions import CannotMeasureError, describe
from heldout.schema.privacy import hiding
from heldout.tracing.running import Launch, load
from heldout.tracing.sandbox import files, guard, landlock, libraries, processes
from heldout.tracing.sandbox.job import Fault, Job, write_result
from heldout.tracing.sandbox.overlay import Overlay
from heldout.tracing.steering import StopScript


def play(launch: Launch, folder: Path) -> NoReturn:
    process = os.getpid()
    try:
        try:
            _confine(folder)
            result = _result(launch, Job.load(folder))
            if os.getpid() == process:  # and not a fork of the script's
                write_result(folder, result)
        except BaseException as error:
            write_result(folder, Fault(describe(error)))
    finally:
        os._exit(0)  # Nothing more of the script's is run.


def _confine(folder: Path) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(os, "setsid"):
        os.setsid()
    temporary = folder / "tmp"
    temporary.mkdir()
    os.environ["TMPDIR"] = tempfile.tempdir = str(temporary)
    overlay = Overlay(str(folder))
    landlock.restrict(folder)
    files.redirect(overlay)
    libraries.redirect(overlay)
    processes.confine()
    guard.install(overlay)


def _result(launch: Launch, job: Job) -> Any:
    from heldout.tracing.watching import watch

    with hiding(job.is_hiding):
        try:
            with watch(job.steering) as log:
                error = load(launch)()
            return job.collect(log) if error is None or _was_stopped(error) else _failure(error)
        except CannotMeasureError as reason:
            return reason
        except Exception as fault:
            return Fault(describe(fault))


def _was_stopped(error: BaseException | None) -> bool:
    """A `finally` clause may well fail once the script has been cut short."""
    return error is not None and (isinstance(error, StopScript) or _was_stopped(error.__context__))


def _failure(error: BaseException) -> CannotMeasureError:
    if isinstance(error, CannotMeasureError):
        return error
    traceback.print_exception(error)  # It is seen only with HELDOUT_DEBUG.
    return CannotMeasureError(f"When it was run again, the script failed with {describe(error).rstrip('.')}.")
