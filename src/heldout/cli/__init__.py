"""Flags and exit codes: 0 passed, 1 findings at or above `fail_on`, 2 could not run."""

import io
import os
import sys

from heldout.cli.commands import app
from heldout.render.phrases import printable
from heldout.schema.exceptions import HeldoutError, describe


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="heldout")
    except Exception as error:
        # Exit code 1 means findings, so nothing else may end with it, not even a fault of ours.
        if os.environ.get("HELDOUT_DEBUG"):
            raise
        hint = (
            ""
            if isinstance(error, HeldoutError)
            else " This is a fault in heldout; HELDOUT_DEBUG=1 shows where."
        )
        message = str(error) if isinstance(error, HeldoutError) else describe(error)
        print(f"heldout: {printable(message)}{hint}", file=sys.stderr)
        sys.exit(2)
