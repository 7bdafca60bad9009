"""A function's stand-in. It passes every call on, and lets a follower see those that are the script's own."""

import inspect
import operator
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import MethodType
from typing import Any, ClassVar

import wrapt

from heldout.tracing.hooks.callers import own_line, relay_from
from heldout.tracing.hooks.recorder import Recorder
from heldout.tracing.hooks.snapshots import UnknownDataError
from heldout.tracing.log import E, Line, Snapshot

# A follower runs up to its `yield` before the call, and is sent the result. It may return one to take its place.
Following = Generator[None, Any, Any]
Follower = Callable[["Call"], Following]


class _Thread(threading.local):
    is_busy = False  # within a hooked call
    overheard: "dict[Follower, tuple[Call, Any]] | None" = None  # each follower's last call within it


thread = _Thread()


@dataclass(slots=True)
class Call:
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    line: Line
    recorder: Recorder
    may_fail: bool = False  # the follower has a result of its own, and is sent None for an error

    @property
    def name(self) -> str:
        return str(self.function.__name__)

    def named(self) -> dict[str, Any]:
        """The arguments that were given, by name."""
        return dict(zip(_parameters(self.function), self.args, strict=False)) | self.kwargs

    def at(self, position: int) -> Any:
        """An argument, whether it was given by position or by name. None if it was not given."""
        if position < len(self.args):
            return self.args[position]
        names = _parameters(self.function)
        return self.kwargs.get(names[position]) if position < len(names) else None

    def after(self, position: int) -> dict[str, Any]:
        """The arguments that follow that one, by name."""
        leading = _parameters(self.function)[: position + 1]
        return {name: value for name, value in self.named().items() if name not in leading}

    def snapshot(self, data: Any) -> Snapshot:
        return self.recorder.snapshots.take(data)

    def optional(self, data: Any) -> Snapshot | None:
        return None if data is None else self.snapshot(data)

    def log(self, kind: type[E], name: str, **fields: Any) -> E:
        return self.recorder.add(kind, self.line, name, fields)


@cache
def _parameters(function: Any) -> tuple[str, ...]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # written in C
        return ()
    return tuple(each.name for each in parameters if each.kind < each.VAR_POSITIONAL)


class Hook(wrapt.ObjectProxy):  # type: ignore[misc, type-arg, unused-ignore]
    recorder: ClassVar[Recorder | None] = None  # without one, a hook only passes calls on

    def __init__(self, function: Any, follower: Follower) -> None:
        super().__init__(function)
        self._self_follower = follower

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        function, caller, recorder = self.__wrapped__, sys._getframe().f_back, Hook.recorder
        if recorder is None or caller is None:
            return function(*args, **kwargs)
        was_busy, thread.is_busy = thread.is_busy, True
        try:
            if was_busy or not recorder.is_in_this_process() or (line := own_line(caller)) is None:
                result = relay_from(caller)(function, args, kwargs)
                if thread.overheard is not None:
                    call = Call(function, args, kwargs, Line("", 0), recorder)
                    thread.overheard[self._self_follower] = call, result
                return result
            call = Call(function, args, kwargs, line, recorder)
            following = self._self_follower(call)
            fault = _begin(following)
            try:
                result = relay_from(caller)(function, call.args, call.kwargs)
            except Exception:
                if not call.may_fail:
                    raise
                result = None
            return _finish(following, call, result, fault)
        except BaseException as error:
            _hide_own_frames(error)
            raise
        finally:
            thread.is_busy = was_busy
            if not was_busy:
                thread.overheard = None

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """A class shows the plain function, which is what scikit-learn inspects."""
        if instance is None:
            return self.__wrapped__
        # Within a library a hook would only cost time, and hide from a warning whose line it is about.
        is_inner = thread.is_busy and thread.overheard is None
        is_inner = is_inner or sys._getframe(1).f_globals.get("__name__", "").startswith("polars.")
        return MethodType(self.__wrapped__ if is_inner else self, instance)

    @property  # type: ignore[misc, unused-ignore]
    def __class__(self) -> Any:
        """If it passed for a function, cloudpickle would copy its code."""
        return Hook

    def __reduce_ex__(self, protocol: Any) -> Any:
        """It is saved as the function itself, so that nothing saved refers to heldout."""
        function = self.__wrapped__
        if getattr(sys.modules.get(function.__module__), function.__qualname__, None) is self:
            return function.__qualname__
        return operator.getitem, ((function,), 0)

    def __copy__(self) -> "Hook":
        return self

    def __deepcopy__(self, memo: Any) -> "Hook":
        return self

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _begin(following: Following) -> Exception | None:
    try:
        next(following, None)
    except Exception as fault:
        return fault
    return None


def _finish(following: Following, call: Call, result: Any, fault: Exception | None) -> Any:
    try:
        following.send(result)
    except StopIteration as end:
        result = result if end.value is None else end.value
    except Exception as error:
        fault = error
    if fault is not None:
        # Another's message may hold a cell of the user's.
        why = str(fault) if isinstance(fault, UnknownDataError) else type(fault).__name__
        call.recorder.fault(call.line, f"The call of {call.name} could not be followed ({why}).")
    return result


def _hide_own_frames(error: BaseException) -> None:
    with suppress(AttributeError):
        below = error.__traceback__.tb_next  # type: ignore[union-attr]
        if below is not None and below.tb_frame.f_code.co_name == "_relay":
            error.__traceback__ = below.tb_next
