"""Which files a script reads, so that no report is written over one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_listeners: list[set[str]] = []


@contextmanager
def noting_files(opened: set[str]) -> Iterator[None]:
    _listen()
    known = set(sys.modules)
    _listeners.append(opened)
    try:
        yield
    finally:
        _listeners.pop()
        for name in sys.modules.keys() - known:  # A module's source is not opened if it was compiled before.
            with suppress(Exception):
                _note(opened, object.__getattribute__(sys.modules[name], "__file__"))


@cache
def _listen() -> None:
    """Python never takes an audit hook off, so there is only one."""

    def hear(event: str, args: tuple[Any, ...]) -> None:
        if _listeners and (event == "sqlite3.connect" or (event == "open" and not args[2] & os.O_WRONLY)):
            with suppress(Exception):  # It may be a descriptor.
                _note(_listeners[-1], args[0])

    sys.addaudithook(hear)


def _note(opened: set[str], file: Any) -> None:
    path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
    if f"{os.sep}site-packages{os.sep}" not in path:
        opened.add(path)
