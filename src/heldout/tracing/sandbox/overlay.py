"""The files as a replay sees them: the user's own, overlaid by a scratch folder that takes every change.

A changed file has a *shadow* there, and a removed one a mark. All state is on disk, so forked workers share it.
"""
# ruff: noqa: PTH100, PTH102, PTH103, PTH107, PTH110, PTH112, PTH113, PTH114, PTH118, PTH120, PTH123, PTH208, PTH211

import errno
import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from functools import wraps
from pathlib import PurePath
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _State(threading.local):
    is_direct = False


state = _State()


def direct(function: Callable[P, T]) -> Callable[P, T]:
    """Within it, Python's file functions see the disk as it is."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        before, state.is_direct = state.is_direct, True
        try:
            return function(*args, **kwargs)
        finally:
            state.is_direct = before

    return call


def failure(number: int, path: str) -> OSError:
    return OSError(number, os.strerror(number), path)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


class Overlay:
    def __init__(self, root: str) -> None:
        self._root, self._shadows, self._marks = root, os.path.join(root, "files"), os.path.join(root, "gone")
        os.mkdir(self._shadows)
        os.mkdir(self._marks)

    @direct
    def holds(self, path: str, *, follow: bool = True) -> bool:
        """Whether a change to this path on the disk itself does no harm."""
        real = _real(path, follow)
        return _is_within(real, self._root) or (follow and real == _real(os.devnull, True))

    @direct
    def to_read(self, path: str, *, follow: bool = True) -> str:
        real, shadow = self._pair(path, follow)
        if os.path.lexists(shadow):
            is_own = os.path.isdir(shadow) and os.path.isdir(real) and self._shows(real)
        else:
            is_own = self._shows(real) or not os.path.lexists(real)
        if not is_own:
            return shadow
        return path if real == _real(path, follow) else real

    @direct
    def to_write(self, path: str, *, keep: bool = False, follow: bool = True, parents: bool = False) -> str:
        """`keep` starts from a copy of what is there."""
        real, shadow = self._pair(path, follow)
        if shadow == real:
            return real
        if not parents and not os.path.isdir(self.to_read(os.path.dirname(real))):
            raise failure(errno.ENOENT, path)
        os.makedirs(os.path.dirname(shadow), exist_ok=True)
        if follow and not os.path.lexists(shadow) and self._shows(real):
            if os.path.isdir(real):
                os.mkdir(shadow)
            elif keep and os.path.isfile(real):
                shutil.copyfile(real, shadow)
        return shadow

    @direct
    def remove(self, path: str) -> None:
        """A file, a link or a whole tree."""
        _, shadow = self._pair(path, False)
        if os.path.isdir(shadow) and not os.path.islink(shadow):
            shutil.rmtree(shadow)
        elif os.path.lexists(shadow):
            os.remove(shadow)
        self.hide(path)

    @direct
    def hide(self, path: str) -> None:
        """Only a shadow will be seen here from now on."""
        real, shadow = self._pair(path, False)
        if shadow != real and self._shows(real):
            os.makedirs(os.path.dirname(shadow), exist_ok=True)  # which tells `names` of a change
            open(self._mark(real), "w").close()

    @direct
    def names(self, path: str) -> list[str] | None:
        """What a folder holds, or None if it is as on the disk."""
        real, shadow = self._pair(path, True)
        if shadow == real or not os.path.isdir(shadow):
            return None
        own = os.listdir(real) if self._shows(real) and os.path.isdir(real) else []
        kept = [name for name in own if not os.path.exists(self._mark(os.path.join(real, name)))]
        return list(dict.fromkeys([*kept, *os.listdir(shadow)]))

    @direct
    def view(self, path: str) -> str:
        """As `to_read`, for a native reader, which lists a folder by itself: a changed one is rebuilt of links."""
        if self.names(path) is None:
            return self.to_read(path)
        return self._link(os.path.abspath(path), os.path.join(tempfile.mkdtemp(dir=self._root), "view"))

    def _link(self, path: str, link: str) -> str:
        names = None if os.path.islink(found := self.to_read(path, follow=False)) else self.names(path)
        if names is None:
            os.symlink(found, link)
        else:
            os.mkdir(link)
            for name in names:
                self._link(os.path.join(path, name), os.path.join(link, name))
        return link

    def _pair(self, path: str, follow: bool) -> tuple[str, str]:
        """The place that a path stands for, and its shadow. In the scratch folder they are one."""
        folder, name = os.path.split(path.rstrip(os.sep) or path)
        if not follow and name not in ("", os.curdir, os.pardir):
            real, shadow = self._pair(folder or os.curdir, True)
            return os.path.join(real, name), os.path.join(shadow, name)
        real = os.path.realpath(path)
        if _is_within(real, self._shadows):
            inner = os.path.relpath(real, self._shadows)
            real = os.path.realpath(f"{inner[0]}:{inner[1:]}" if os.name == "nt" else os.sep + inner)
        if _is_within(real, self._root) or real == os.devnull:
            return real, real
        drive, rest = os.path.splitdrive(real)
        shadow = os.path.normpath(os.path.join(self._shadows, drive.strip(":\\"), rest.lstrip(os.sep)))
        target = os.path.realpath(shadow)  # The script may have made a link there.
        return (real, shadow) if target == shadow else self._pair(target, True)

    def _shows(self, real: str) -> bool:
        places = [real, *map(str, PurePath(real).parents)]
        return os.path.lexists(real) and not any(os.path.exists(self._mark(place)) for place in places)

    def _mark(self, real: str) -> str:
        return os.path.join(self._marks, hashlib.sha256(os.fsencode(real)).hexdigest())


def _real(path: str, follow: bool) -> str:
    folder, name = os.path.split(path.rstrip(os.sep) or path)
    if follow or name in ("", os.curdir, os.pardir):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)
