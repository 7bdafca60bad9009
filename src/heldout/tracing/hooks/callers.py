"""Whose call it is: the script's own, or a library's."""

import site
import sys
import sysconfig
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FrameType, FunctionType
from typing import Any, Literal

from heldout.tracing.log import Line

_HELDOUT = Path(__file__).parents[2]
_LEARNERS = {"sklearn", "imblearn", "lightgbm", "xgboost", "catboost"}
_UNNAMED = (
    "<timed",
    "<magic",
    "<string>",
)  # code that a magic or `exec` runs is told by the line that ran it
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def own_line(caller: FrameType) -> Line | None:
    """None if an import or heldout made the call, or if it is part of a learning library's work."""
    own, frame = None, caller
    while True:
        owner = _owner(frame.f_code.co_filename)
        if owner == "learner" or (owner == "machinery" and own is None):
            return None
        if owner == "user" and (own is None or own.f_code.co_filename.startswith(_UNNAMED)):
            own = frame
        if frame.f_back is None:
            return own and _line(own.f_code.co_filename, own.f_lineno)
        frame = frame.f_back


def is_own(file: str) -> bool:
    return _owner(file) == "user"


@cache
def _owner(file: str) -> Literal["user", "learner", "machinery", "other"]:
    if file.startswith("<frozen"):
        return "machinery" if "importlib" in file else "other"
    path = Path(file)
    if path.is_relative_to(_HELDOUT):
        return "other" if path.is_relative_to(_HELDOUT / "datasets") else "machinery"
    for folder, package in zip(path.parts[-2::-1], path.parts[::-1], strict=False):
        if folder in _PACKAGE_FOLDERS:
            return "learner" if package in _LEARNERS else "other"
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages())
    return "other" if any(path.is_relative_to(folder) for folder in installed) else "user"


def _line(file: str, number: int) -> Line:
    notebook, mark, position = file.rpartition("#cell-")
    if mark and position.isdecimal():
        return Line(notebook, number, int(position))
    shell = sys.modules["IPython"].get_ipython() if "IPython.core.getipython" in sys.modules else None
    if cell := getattr(getattr(shell, "compile", None), "_filename_map", {}).get(file):
        return Line("notebook", number, cell)
    return Line(file, number)


def _relay(function: Any, args: Any, kwargs: Any) -> Any: return function(*args, **kwargs)  # fmt: skip


def relay_from(caller: FrameType) -> Callable[[Any, Any, Any], Any]:
    """Calls a function as if from the caller's line, so that a warning names that line and not a hook."""
    return FunctionType(_relay_code(caller.f_code.co_filename, caller.f_lineno or 1), caller.f_globals)


@cache
def _relay_code(file: str, number: int) -> Any:
    return _relay.__code__.replace(co_filename=file, co_firstlineno=number)
