"""Python's collector of reference cycles."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_PASSES_TO_A_FULL_ONE = 100  # Python's own is 10


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """A full pass visits every object of every loaded library, which takes a tenth of a second or more."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, max(old, _YOUNG_PASSES_TO_A_FULL_ONE))
    try:
        yield
    finally:
        if old < _YOUNG_PASSES_TO_A_FULL_ONE:
            gc.set_threshold(young, middle, old)


def exit_quickly() -> None:
    """Python would spend most of a second on freeing what the libraries hold."""
    atexit.register(gc.freeze)


def exit_in_full() -> None:
    """For a process with the user's code in it, whose open files are written out only when they are freed."""
    atexit.unregister(gc.freeze)
