"""Flags and exit codes: 0 passed, 1 findings at or above `fail_on`, 2 could not run, 130 interrupted."""

import os
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout

from heldout._collector import exit_quickly
from heldout.cli.commands import app
from heldout.cli.output import GateShutError
from heldout.cli.streams import SafeStream
from heldout.render.phrases import printable
from heldout.schema.exceptions import HeldoutError, describe

_INTERRUPTED = 130


def main() -> None:
    exit_quickly()
    out, err = SafeStream(sys.stdout), SafeStream(sys.stderr)
    with redirect_stdout(out), redirect_stderr(err):
        code = _run()
        out.flush()
        # A reader that leaves early, as head does, has all that it wants.
        if out.error and not isinstance(out.error, BrokenPipeError):
            code = _complain(HeldoutError(f"Could not write to standard output: {out.error.strerror}."))
        err.flush()
    sys.exit(code)


def _run() -> int:
    """Exit code 1 means findings, so nothing else may end with it, not even a fault of ours."""
    try:
        app(prog_name="heldout")
    except GateShutError:
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except SystemExit as stop:
        if stop.code in (0, 2, _INTERRUPTED):
            return int(stop.code or 0)
        return _complain(stop.__context__ or stop)  # Typer turns some errors into exit code 1.
    except BaseException as error:
        return _complain(error)
    return 0


def _complain(error: BaseException) -> int:
    if os.environ.get("HELDOUT_DEBUG"):
        traceback.print_exception(error)
    fault = "This is a fault in heldout; HELDOUT_DEBUG=1 shows where."
    message = str(error) if isinstance(error, HeldoutError) else f"{describe(error)} {fault}"
    print(f"heldout: {printable(message)}", file=sys.stderr)
    return 2
