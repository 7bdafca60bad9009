"""Work that several measurements share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from heldout.measure.split_table import SplitTable

S = TypeVar("S", bound=SplitTable)
T = TypeVar("T")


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
            results[name] = work(study)
        return cast(T, results[name])

    return shared
