"""A script ends before the process does, so what Python does at the very end is done for it here."""

import atexit
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from heldout.tracing.replacing import replaced


@contextmanager
def own_ending() -> Iterator[Callable[[], None]]:
    """Gives what to call once the script has succeeded. Libraries' threads and handlers wait for the real end."""
    process, leave, register, unregister = os.getpid(), os._exit, atexit.register, atexit.unregister
    handlers: list[tuple[Any, Callable[[], Any]]] = []

    def stop(status: int) -> NoReturn:
        # `os._exit(0)` would end the command with no report, and with the exit code of a pass.
        if os.getpid() != process:
            leave(status)
        if threading.current_thread() is not threading.main_thread():
            leave(2)
        raise SystemExit(status)

    def remember(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if sys._getframe(1).f_globals.get("__name__") == "__main__":
            handlers.append((function, partial(function, *args, **kwargs)))
        return register(function, *args, **kwargs)

    def forget(function: Any, /) -> None:
        handlers[:] = [handler for handler in handlers if handler[0] != function]
        unregister(function)

    def finish() -> None:
        _join_threads()
        while handlers:
            function, call = handlers.pop()
            unregister(function)
            try:
                call()
            except (Exception, SystemExit):  # As in Python, it does not make the script fail.
                traceback.print_exc()

    with (
        replaced(os, "_exit", stop),
        replaced(atexit, "register", remember),
        replaced(atexit, "unregister", forget),
    ):
        yield finish


def _join_threads() -> None:
    for thread in threading.enumerate():
        work = getattr(thread, "_target", None) or thread
        if not thread.daemon and getattr(work, "__module__", None) == "__main__":
            thread.join()
