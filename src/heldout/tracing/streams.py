"""Standard streams of the script's own, which it may close, wrap or redirect without harm to the report."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import wrapt

from heldout.tracing.replacing import replaced


class _KeptOpen(wrapt.ObjectProxy):  # type: ignore[type-arg]
    def close(self) -> None:
        pass


@contextmanager
def lent_streams() -> Iterator[None]:
    with ExitStack() as stack:
        flush_streams()
        for number in (0, 1, 2):
            with suppress(OSError):  # It was closed from the start.
                copy = os.dup(number)
                stack.callback(os.close, copy)
                stack.callback(os.dup2, copy, number)
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            lent = _twin(getattr(sys, name), mode)
            stack.enter_context(replaced(sys, name, lent))
            if type(lent) is not _KeptOpen:
                stack.enter_context(replaced(sys, f"__{name}__", lent))
        stack.callback(flush_streams)
        yield


def flush_streams() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with suppress(Exception):
            stream.flush()  # type: ignore[union-attr]


def _twin(stream: Any, mode: str) -> Any:
    try:
        number = stream.fileno()
    except (AttributeError, OSError, ValueError):
        return stream and _KeptOpen(stream)
    is_unbuffered = mode == "w" and getattr(stream, "write_through", False)
    twin = io.TextIOWrapper(
        open(number, f"{mode}b", buffering=0 if is_unbuffered else -1, closefd=False),  # noqa: SIM115
        stream.encoding,
        stream.errors,
        line_buffering=getattr(stream, "line_buffering", False),
        write_through=is_unbuffered,
    )
    twin.mode = mode  # type: ignore[misc]
    return twin
