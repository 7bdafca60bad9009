"""How many threads linear algebra gets.

Our own has one: its matrices are small, and a sum that is shared among threads has other last digits. The user's
model keeps the threads that they gave it.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

from threadpoolctl import ThreadpoolController

Lending = Callable[[], AbstractContextManager[object]]

_lending: ContextVar[Lending] = ContextVar("lending", default=nullcontext)


@contextmanager
def one_thread() -> Iterator[Lending]:
    """The limit holds for the whole process. It gives a way to lift it for a while."""
    libraries = ThreadpoolController().select(user_api="blas")

    @contextmanager
    def lifted() -> Iterator[None]:
        limit.restore_original_limits()
        try:
            yield
        finally:
            libraries.limit(limits=1)

    with libraries.limit(limits=1) as limit:
        yield lifted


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
