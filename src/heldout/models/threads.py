"""How many threads linear algebra gets.

Our own has one: its matrices are small, and a sum that is shared among threads has other last digits. The user's
model keeps the threads that they gave it.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from threading import Lock

from threadpoolctl import ThreadpoolController

Lending = Callable[[], AbstractContextManager[object]]

_lending: ContextVar[Lending] = ContextVar("lending", default=nullcontext)


class _Limit:
    """It holds for the whole process, so audits that overlap share it, and the last to end takes it away."""

    def __init__(self) -> None:
        self._lock, self._holders, self._restores = Lock(), 0, list[Callable[[], None]]()

    @contextmanager
    def held(self) -> Iterator[Lending]:
        """Gives a way to lift it for a while."""
        libraries = ThreadpoolController().select(user_api="blas")

        @contextmanager
        def lifted() -> Iterator[None]:
            with self._lock:
                self._restore()
            try:
                yield
            finally:
                libraries.limit(limits=1)

        with self._lock:
            self._holders += 1
            self._restores.append(libraries.limit(limits=1).restore_original_limits)
        try:
            yield lifted
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._restore()
                    self._restores.clear()

    def _restore(self) -> None:
        for restore in reversed(self._restores):  # The earliest saw the user's own setting.
            restore()


one_thread = _Limit().held


@contextmanager
def lending(threads: Lending) -> Iterator[None]:
    """Within the block, the user's model is called within `threads`."""
    token = _lending.set(threads)
    try:
        yield
    finally:
        _lending.reset(token)


def users_threads() -> AbstractContextManager[object]:
    return _lending.get()()
