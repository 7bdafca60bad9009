"""The last line within Python: an audit hook, which nothing can remove, refuses what was not redirected."""

import errno
import os
import socket
import sys
from typing import Any

from heldout.tracing.sandbox.overlay import Overlay, state

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# For each event, the positions of the paths that it changes, and of the folders' descriptors that they start from.
_CHANGES: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "os.chflags": ((0,), ()),
    "os.chmod": ((0,), (2,)),
    "os.chown": ((0,), (3,)),
    "os.link": ((0, 1), (2, 3)),
    "os.mkdir": ((0,), (2,)),
    "os.remove": ((0,), (1,)),
    "os.removexattr": ((0,), ()),
    "os.rename": ((0, 1), (2, 3)),
    "os.rmdir": ((0,), (1,)),
    "os.setxattr": ((0,), ()),
    "os.symlink": ((1,), (2,)),
    "os.truncate": ((0,), ()),
    "os.utime": ((0,), (3,)),
}
_ON_ENTRIES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink"}  # These do not follow a link.
_PROGRAMS = {"os.exec", "os.posix_spawn", "os.spawn", "os.startfile", "os.system", "subprocess.Popen"}
_ADDRESSED = {"socket.bind", "socket.connect", "socket.sendmsg", "socket.sendto"}
_LOOKUPS = {"socket.getaddrinfo", "socket.gethostbyaddr", "socket.gethostbyname", "socket.getnameinfo"}


def refusal(action: str) -> PermissionError:
    return PermissionError(errno.EACCES, f"A replay may not {action}")


def install(overlay: Overlay) -> None:
    def check(event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if args[2] & WRITING and not isinstance(args[0], int):
                _check_path(overlay, args[0], follow=True)
        elif event in _CHANGES and not state.is_direct:
            paths, folders = _CHANGES[event]
            if any(args[at] not in (None, -1) for at in folders):
                raise refusal("change a file through a folder's descriptor")
            for path in (args[at] for at in paths if not isinstance(args[at], int)):
                _check_path(overlay, path, follow=event not in _ON_ENTRIES)
        elif event in _PROGRAMS:
            raise refusal("start another program")
        elif event in _LOOKUPS or (event in _ADDRESSED and not _is_own_address(overlay, *args[:2])):
            raise refusal("use the network")
        elif event in ("os.kill", "os.killpg") and not _is_own_process(args[0]):
            raise refusal("signal another program")

    sys.addaudithook(check)


def _check_path(overlay: Overlay, path: Any, *, follow: bool) -> None:
    if not overlay.holds(os.fsdecode(path), follow=follow):
        raise refusal("change a file in this way")


def _is_own_address(overlay: Overlay, connection: socket.socket, address: Any) -> bool:
    """Workers of multiprocessing talk through sockets in the temporary folder."""
    is_local = connection.family == getattr(socket, "AF_UNIX", None)
    return is_local and (address is None or overlay.holds(os.fsdecode(address).replace("\0", os.sep)))


def _is_own_process(number: int) -> bool:
    return number == os.getpid() or (
        hasattr(os, "getpgid") and number > 0 and os.getpgid(number) == os.getpgrp()
    )
