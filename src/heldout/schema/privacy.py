"""How a note or a message quotes the data. With `examples` off, it does not.

Messages are worded far from the settings, deep in readers and models, so the choice travels with the job.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

HIDDEN = "(hidden)"
_ALIAS = r"\(hidden \d+\)"
# In SQL: a name in double quotes, which stays, or else a string or a number.
_LITERAL = re.compile(rf"""("[^"]*")|{_ALIAS}|'(?:[^']|'')*'|(?<![\w.])\.?\d[\w.]*""")

_hiding = ContextVar("hiding", default=False)


@contextmanager
def hiding(is_on: bool) -> Iterator[None]:
    """A new thread or process starts without it, so pass `is_hiding()` along."""
    token = _hiding.set(is_on)
    try:
        yield
    finally:
        _hiding.reset(token)


def is_hiding() -> bool:
    return _hiding.get()


def revealed(text: str) -> str:
    """For any part of a message that comes from the data, or from a library that may quote it."""
    return HIDDEN if is_hiding() else text


def alias(number: int) -> str:
    """Stands for one value throughout a report, so that slices can be told apart."""
    return f"(hidden {number})"


def without_literals(formula: str, hide: Callable[[str], str]) -> str:
    return _LITERAL.sub(lambda found: found[1] or hide(found[0]), formula)


def as_stored(limits: Mapping[str, float], stored: Mapping[str, float]) -> dict[str, float]:
    """The limits, by the names that a private report knows them by: the same but for the hidden values."""

    def outline(name: str, value: float) -> tuple[str, float]:
        return without_literals(name, lambda _: HIDDEN), value

    hidden = {name: outline(name, value) for name, value in stored.items() if re.search(_ALIAS, name)}
    return {
        known: value
        for name, value in limits.items()
        for known in [other for other in hidden if hidden[other] == outline(name, value)] or [name]
    }
