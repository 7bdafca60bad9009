"""Asks Linux to refuse what native code does behind Python's back. Where it cannot, nothing happens.

Writes are held back from Linux 5.19, truncation from 6.2, and TCP from 6.7.
"""

import ctypes
import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_NO_NEW_PRIVILEGES = 38
_WRITE_FILE = 1 << 1
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
_MOVE, _TRUNCATE = 1 << 13, 1 << 14
_BIND_AND_CONNECT = 0b11


def version() -> int:
    """0 where there is no Landlock."""
    return max(0, _call(_CREATE_RULESET, None, 0, 1)) if sys.platform == "linux" else 0


def restrict(scratch: Path) -> None:
    """It binds this thread and those that it starts."""
    known = version()
    if known < 2:  # The first version refuses every move between folders, even within the scratch folder.
        return
    on_files = _WRITE_FILE | _TRUNCATE * (known >= 3)
    changes = on_files | _REMOVE_AND_MAKE | _MOVE
    ruleset = _call(_CREATE_RULESET, struct.pack("QQ", changes, _BIND_AND_CONNECT * (known >= 4)), 16, 0)
    if ruleset < 0:
        return
    # Locks between workers live in /dev/shm, and a graphics card is opened for writing.
    for path, allowed in ((scratch, changes), ("/dev/shm", changes), ("/dev", on_files)):
        with suppress(OSError):
            folder = os.open(path, os.O_RDONLY)
            _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, folder), 0)
            os.close(folder)
    ctypes.CDLL(None).prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(*arguments: int | bytes | None) -> int:
    typed = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    return int(ctypes.CDLL(None).syscall(*typed))
