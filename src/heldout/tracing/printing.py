"""Overhears the figures that a script prints. They tell which of its scores it reports, and reach no report."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from heldout.tracing.log import Figure, Log

_FIGURE_OR_LABEL = re.compile(
    r"(?P<figure>\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?)|(?<![a-z])(?:(?P<test>test)|train|val(?!ue))|\n",
    re.IGNORECASE,
)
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
    is_called_test = False  # `print` writes a label and its figure apart.

    def noted(text: Any) -> int:
        nonlocal is_called_test
        if isinstance(text, str) and (last := log.events[-1:]):
            for found in _FIGURE_OR_LABEL.finditer(text, 0, _READ):
                if found["figure"]:
                    log.printed.append(Figure(last[0].turn, found["figure"], is_called_test))
                else:
                    is_called_test = bool(found["test"])
        return write(text)

    return noted
