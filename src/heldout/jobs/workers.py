"""Where work runs: in this process, or on Dask. Dask's own scheduling and retries are all that there is."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from heldout.schema.exceptions import HeldoutError

T = TypeVar("T")
Scatter = Callable[[Any], Sequence[pl.DataFrame]]

_PARTITIONS_AT_ONCE = 2  # Polars and NumPy bring threads of their own, and each partition takes memory.
_MERGED_AT_ONCE = 8
_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_WORKER = 20


class Workers:
    """This process. Results keep the order of the items, so that sums come out the same on every run."""

    def map(self, work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        return list(self._stream(work, items))

    def fold(self, work: Callable[[Any], T], items: Iterable[Any], merge: Callable[[T, T], T]) -> T:
        return reduce(merge, self._stream(work, items))

    def shuffle(
        self, scatter: Scatter, items: Sequence[Any], gather: Callable[[Any], T], buckets: int
    ) -> list[T]:
        """`scatter` gives a frame for each bucket, and `gather` gets all of one bucket's. They wait on disk."""
        with tempfile.TemporaryDirectory(prefix="heldout-") as folder:
            for index, frames in enumerate(self._stream(scatter, items)):
                for bucket, frame in enumerate(frames):
                    frame.write_ipc(Path(folder, f"{bucket}-{index}"))
            paths = (
                [Path(folder, f"{bucket}-{index}") for index in range(len(items))]
                for bucket in range(buckets)
            )
            return [gather([pl.read_ipc(path.read_bytes()) for path in bucket]) for bucket in paths]

    def _stream(self, work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        pool = ThreadPoolExecutor(_PARTITIONS_AT_ONCE)
        try:
            yield from pool.map(work, items)
        finally:
            pool.shutdown(cancel_futures=True)


class DaskWorkers(Workers):
    def __init__(self, client: Any) -> None:
        self._client = client  # None leaves the choice to Dask's configuration

    def map(self, work: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        return self._compute(self._tasks(work, items))

    def fold(self, work: Callable[[Any], T], items: Iterable[Any], merge: Callable[[T, T], T]) -> T:
        tasks = self._tasks(work, items)
        while len(tasks) > 1:
            starts = range(0, len(tasks), _MERGED_AT_ONCE)
            tasks = [
                later(partial(reduce, merge))(tasks[start : start + _MERGED_AT_ONCE]) for start in starts
            ]
        merged: T = self._compute(tasks)[0]
        return merged

    def shuffle(
        self, scatter: Scatter, items: Sequence[Any], gather: Callable[[Any], T], buckets: int
    ) -> list[T]:
        scattered = self._tasks(scatter, items)
        return self._compute(
            [later(gather)([task[bucket] for task in scattered]) for bucket in range(buckets)]
        )

    def _tasks(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        # As one node of the graph, the work and all that it holds is sent once, not once for each item.
        shared = later(_Sealed(work))
        return [later(_call)(shared, later(item)) for item in items]

    def _compute(self, tasks: list[Any]) -> list[Any]:
        import dask

        try:
            return list(dask.compute(*tasks, scheduler=self._client))
        except Exception as error:
            if type(error).__module__.startswith("distributed") or isinstance(error, OSError):
                raise HeldoutError(f"The cluster could not finish the work: {error}") from None
            raise


class _Sealed:
    """Keeps Dask from taking a function that is only passed along for one that it should call."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work


def _call(sealed: _Sealed, item: Any) -> Any:
    return sealed.work(item)


def later(value: Any) -> Any:
    import dask

    return dask.delayed(value, traverse=False)


def is_dask_frame(data: Any) -> bool:
    return type(data).__module__.startswith("dask") and hasattr(data, "to_delayed")


@contextmanager
def workers_at(address: str | None, *, on_dask: bool = False) -> Iterator[Workers]:
    if address is None:
        yield DaskWorkers(None) if on_dask else Workers()
        return
    try:
        from distributed import Client
    except ImportError:
        raise HeldoutError("`scheduler` needs Dask. Install heldout with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeldoutError(
            f"No Dask scheduler answers at {address} ({error}). Start one, or mend `scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise HeldoutError(
                f"The scheduler at {address} has no workers. Start one: dask worker {address}"
            ) from None
        yield DaskWorkers(client)
