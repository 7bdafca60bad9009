"""Points Python's own file functions at the overlay, and with them pathlib, pickle, joblib, NumPy and pandas."""
# ruff: noqa: PTH112, PTH113, PTH114, PTH116, PTH118, PTH208

import builtins
import errno
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, Self

from heldout.tracing.sandbox.guard import WRITING, refusal
from heldout.tracing.sandbox.overlay import Overlay, direct, failure, state

# Python's import system must go on seeing the disk itself.
_UNTOUCHED = {"_io", "posix", "nt", "_frozen_importlib", "_frozen_importlib_external"}
_KEYWORDS = ("file", "path", "src", "dst")


def redirect(overlay: Overlay) -> None:
    changes = _Changes(overlay)
    handlers: dict[Any, Callable[..., Any]] = {
        io.open: changes.open,
        os.open: changes.open_descriptor,
        shutil.rmtree: changes.rmtree,
    }
    for names, handler in {
        "stat access chdir getxattr listxattr statvfs": changes.look,
        "lstat readlink": partial(changes.look, follow=False),
        "chmod lchmod fchmod chown lchown fchown chflags utime setxattr removexattr": changes.label,
        "remove unlink": changes.remove,
        "rename replace": changes.rename,
        "mkdir mkfifo mknod": changes.create,
        "rmdir": changes.rmdir,
        "truncate": changes.truncate,
        "link": changes.link,
        "symlink": changes.symlink,
        "listdir": changes.listdir,
        "scandir": changes.scandir,
    }.items():
        handlers |= {getattr(os, name): handler for name in names.split() if hasattr(os, name)}
    swaps = {id(original): _swap(original, handler) for original, handler in handlers.items()}
    # It removes its file with the `unlink` that it found on import.
    swaps[id(tempfile.NamedTemporaryFile)] = partial(_in_scratch, tempfile.NamedTemporaryFile)
    for name, module in list(sys.modules.items()):  # Some hold an alias, as tarfile does of `open`.
        if name not in _UNTOUCHED and isinstance(module, type(sys)):
            names_held = object.__getattribute__(module, "__dict__")
            names_held.update({key: swaps[id(old)] for key, old in names_held.items() if id(old) in swaps})
    for able in (os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        able |= {swaps[id(function)] for function in able if id(function) in swaps}
    if source := sys.modules.get("numpy.lib._datasource"):
        source._file_openers._file_openers[None] = builtins.open


def _swap(original: Any, handler: Callable[..., Any]) -> Any:
    @wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        if state.is_direct:
            return original(*args, **kwargs)
        given = [*args, *(kwargs.pop(key) for key in _KEYWORDS if key in kwargs)]
        if any(key.endswith("dir_fd") and value is not None for key, value in kwargs.items()):
            if original.__name__ == "open" and (given[1] if given[1:] else kwargs["flags"]) & WRITING:
                raise refusal("write through a folder's descriptor")
            return original(*given, **kwargs)  # The guard refuses it if it is a change.
        return handler(original, *given, **kwargs)

    return staticmethod(call)  # Like a built-in function, it must not become a method in a class.


def _in_scratch(original: Any, *args: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs | {"dir": None})


def _is_path(value: Any) -> bool:
    return isinstance(value, str | bytes | os.PathLike) and bool(os.fspath(value))


class _Changes:
    """Each method takes the function that it stands in for, and then that function's arguments."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay = overlay

    def look(self, original: Any, path: Any, *args: Any, follow: bool = True, **kwargs: Any) -> Any:
        if _is_path(path):
            name = os.fsdecode(path)
            found = self._overlay.to_read(name, follow=kwargs.get("follow_symlinks", follow))
            path = path if found == name else found
        return original(path, *args, **kwargs)

    def open(self, original: Any, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if not _is_path(file) or not set(mode) & set("wax+"):
            return self.look(original, file, mode, *args, **kwargs)
        shadow = self._overlay.to_write(os.fsdecode(file), keep=not set(mode) & set("wx"))
        return original(shadow, mode, *args, **kwargs)

    def open_descriptor(self, original: Any, path: Any, flags: int, *args: Any, **kwargs: Any) -> Any:
        if not flags & WRITING:
            return self.look(original, path, flags, *args, **kwargs)
        shadow = self._overlay.to_write(os.fsdecode(path), keep=not flags & (os.O_TRUNC | os.O_EXCL))
        return original(shadow, flags, *args, **kwargs)

    def truncate(self, original: Any, path: Any, length: int) -> None:
        original(self._overlay.to_write(os.fsdecode(path), keep=True) if _is_path(path) else path, length)

    def label(self, original: Any, *args: Any, **kwargs: Any) -> None:
        """Modes, owners and times change no result."""

    def create(self, original: Any, path: Any, *args: Any, **kwargs: Any) -> None:
        """What only the disk has is not in the way: the first run made it, and did not find it there."""
        original(self._overlay.to_write(os.fsdecode(path), follow=False), *args, **kwargs)

    def remove(self, _: Any, path: Any, **__: Any) -> None:
        os.lstat(path)
        if os.path.isdir(path) and not os.path.islink(path):
            raise failure(errno.EISDIR, path)
        self._overlay.remove(os.fsdecode(path))

    def rmdir(self, _: Any, path: Any, **__: Any) -> None:
        if os.listdir(path):
            raise failure(errno.ENOTEMPTY, path)
        self._overlay.remove(os.fsdecode(path))

    def rmtree(self, _: Any, path: Any, ignore_errors: bool = False, *__: Any, **handlers: Any) -> None:
        if os.path.isdir(path):
            self._overlay.remove(os.fsdecode(path))
        elif not ignore_errors and not any(handlers.values()):
            raise failure(errno.ENOENT, path)

    def rename(self, original: Any, source: Any, target: Any, **_: Any) -> None:
        source, target, overlay = os.fsdecode(source), os.fsdecode(target), self._overlay
        os.lstat(source)
        found, moved = overlay.to_read(source, follow=False), overlay.to_write(target, follow=False)
        if overlay.to_write(source, follow=False) == moved:
            return
        if os.path.isdir(target) and not os.path.isdir(source) and not os.path.islink(target):
            raise failure(errno.EISDIR, target)
        overlay.remove(target)
        if overlay.holds(found, follow=False):
            direct(original)(found, moved)
        elif os.path.isdir(source):
            shutil.copytree(source, target, symlinks=True)
        else:
            direct(shutil.copyfile)(found, moved)
        overlay.remove(source)

    def link(self, _: Any, source: Any, target: Any, **__: Any) -> None:
        """A copy, since a write through a hard link would reach the user's file."""
        shutil.copyfile(source, target)

    def symlink(self, original: Any, source: Any, target: Any, *args: Any, **kwargs: Any) -> None:
        original(source, self._overlay.to_write(os.fsdecode(target), follow=False), *args, **kwargs)

    def listdir(self, original: Any, path: Any = None) -> Any:
        path = os.curdir if path is None else path
        if not _is_path(path) or (names := self._overlay.names(os.fsdecode(path))) is None:
            return self.look(original, path)
        return [os.fsencode(name) for name in names] if isinstance(path, bytes) else names

    def scandir(self, original: Any, path: Any = None) -> Any:
        path = os.curdir if path is None else path
        if not _is_path(path):
            return original(path)
        name = os.fsdecode(path)
        if self._overlay.names(name) is None and self._overlay.to_read(name) == name:
            return original(path)
        return _Listing(path)


class _Listing:
    """What `os.scandir` gives, for a folder that has changed."""

    def __init__(self, folder: Any) -> None:
        self._entries = iter([_Entry(folder, name) for name in os.listdir(folder)])

    def __iter__(self) -> Iterator["_Entry"]:
        return self

    def __next__(self) -> "_Entry":
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def close(self, *_: object) -> None:
        pass

    __exit__ = close


class _Entry:
    def __init__(self, folder: Any, name: Any) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path) and (follow_symlinks or not self.is_symlink())

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path) and (follow_symlinks or not self.is_symlink())

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return os.lstat(self.path).st_ino
