"""Work that several measurements share."""

from collections.abc import Callable
from functools import wraps
from threading import Lock, RLock
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from heldout.measure.split_table import SplitTable

S = TypeVar("S", bound=SplitTable)
T = TypeVar("T")

_locks: "WeakValueDictionary[tuple[int, str], RLock]" = WeakValueDictionary()
_making_locks = Lock()


def once(work: Callable[[S], T]) -> Callable[[S], T]:
    """Do `work` one time for each study."""
    return _kept(work, _own)


def settled(work: Callable[[S], T]) -> Callable[[S], T]:
    """The same, but with partitioned data the sample's result holds for every partition. It must pickle."""
    return _kept(work, lambda study: study.whole.settled if study.whole else _own(study))


def _own(study: SplitTable) -> dict[str, Any]:
    return cast(dict[str, Any], vars(study).setdefault("_once", {}))


def _kept(work: Callable[[S], T], store: Callable[[S], dict[str, Any]]) -> Callable[[S], T]:
    name = f"{work.__module__}.{work.__qualname__}"

    @wraps(work)
    def shared(study: S) -> T:
        results = store(study)
        if name not in results:
            with _lock_for(results, name):
                if name not in results:
                    results[name] = work(study)
        return cast(T, results[name])

    return shared


def _lock_for(results: dict[str, Any], name: str) -> "RLock":
    """So that a second thread waits for the first one's result. It is kept apart, since locks do not pickle."""
    with _making_locks:
        return _locks.setdefault((id(results), name), RLock())
