"""Overhears the figures that a script prints. They tell which of its scores it reports, and reach no report."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from heldout.tracing.log import Log

_FIGURE = re.compile(r"\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?")
_READ = 2000  # characters of each write


@contextmanager
def overheard_figures(log: Log) -> Iterator[None]:
    """The streams stay the same objects, and get the same text."""
    with ExitStack() as stack:
        for stream in {id(each): each for each in (sys.stdout, sys.stderr)}.values():
            with suppress(AttributeError, TypeError):  # Not every stream takes an attribute.
                if "write" not in vars(stream):
                    stream.write = _noting(stream.write, log)  # type: ignore[method-assign]
                    stack.callback(vars(stream).pop, "write", None)
        yield


def _noting(write: Callable[[Any], int], log: Log) -> Callable[[Any], int]:
    def noted(text: Any) -> int:
        if isinstance(text, str) and (last := log.events[-1:]):
            log.printed.extend((last[0].turn, figure) for figure in _FIGURE.findall(text, 0, _READ))
        return write(text)

    return noted
