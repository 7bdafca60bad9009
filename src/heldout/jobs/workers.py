"""Where work runs: in this process, or on Dask. Dask's own scheduling and retries are all that there is."""

import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from heldout.schema.exceptions import HeldoutError, contained
from heldout.schema.privacy import hiding, is_hiding, revealed

T = TypeVar("T")
Scatter = Callable[[Any], Sequence[pl.DataFrame]]

_PARTITIONS_AT_ONCE = 2  # Polars and NumPy bring threads of their own, and each partition takes memory.
_MERGED_AT_ONCE = 8
_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_WORKER = 20
_SECONDS_FOR_A_RETURN = 60.0
_SECONDS_BETWEEN_LOOKS = 1.0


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
        with _writing_temporary():
            temporary = tempfile.TemporaryDirectory(prefix="heldout-")
        with temporary as folder:
            for index, frames in enumerate(self._stream(scatter, items)):
                for bucket, frame in enumerate(frames):
                    # Through memory, since Polars' own errors do not tell a full disk from a fault.
                    with _writing_temporary():
                        Path(folder, f"{bucket}-{index}").write_bytes(frame.write_ipc(None).getbuffer())
            paths = (
                [Path(folder, f"{bucket}-{index}") for index in range(len(items))]
                for bucket in range(buckets)
            )
            return [gather([pl.read_ipc(path.read_bytes()) for path in bucket]) for bucket in paths]

    def _stream(self, work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        pool = ThreadPoolExecutor(_PARTITIONS_AT_ONCE)
        try:
            yield from pool.map(partial(_call, _Sealed(work)), items)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _writing_temporary() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HeldoutError(
            f"Could not write a temporary file: {error.strerror}. Free some space, or name another folder in TMPDIR."
        ) from None


class DaskWorkers(Workers):
    def __init__(self, client: Any) -> None:
        self._client = client or _configured_client()  # None leaves the work to Dask's local scheduler
        # A cluster that starts its workers on demand may rightly have none for long.
        self._had_workers = self._client is not None and bool(self._client.nthreads())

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
            if self._client is None:
                return list(dask.compute(*tasks))
            futures = self._client.compute(tasks)
            with self._watching(futures):
                return list(self._client.gather(futures))
        except Exception as error:
            if type(error).__module__.startswith("distributed") or isinstance(error, OSError):
                raise HeldoutError(f"The cluster could not finish the work: {revealed(str(error))}") from None
            raise

    @contextmanager
    def _watching(self, futures: list[Any]) -> Iterator[None]:
        """Dask would wait for ever on a cluster with no workers. Cancelling the futures ends that wait."""
        done, deserted = threading.Event(), threading.Event()

        def watch() -> None:
            with suppress(Exception):  # If the scheduler is lost too, the waiting thread hears of it.
                if self._is_deserted(done):
                    deserted.set()
                    self._client.cancel(futures)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        except Exception:
            if deserted.is_set():
                raise HeldoutError(
                    f"The cluster lost its last worker, and none came in {_SECONDS_FOR_A_RETURN:g} seconds. "
                    "Look in the workers' logs for the cause, such as too little memory."
                ) from None
            raise
        finally:
            done.set()

    def _is_deserted(self, done: threading.Event) -> bool:
        """Waits until the work is done, or until the workers have been gone for too long."""
        deadline = None
        while not done.wait(_SECONDS_BETWEEN_LOOKS):
            if self._client.nthreads():
                self._had_workers, deadline = True, None
            elif deadline is None and self._had_workers:
                deadline = time.monotonic() + _SECONDS_FOR_A_RETURN
                print(
                    f"heldout: No Dask worker is left. Waiting {_SECONDS_FOR_A_RETURN:g} seconds for one.",
                    file=sys.stderr,
                )
            elif deadline is not None and time.monotonic() > deadline:
                return True
        return False


def _configured_client() -> Any:
    """The client that a Dask frame would be computed on, if any."""
    from dask.base import get_scheduler

    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "nthreads") else None


class _Sealed:
    """Work for another thread or process. Dask would take a bare function for one that it should call."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work, self.is_hiding = work, is_hiding()


def _call(sealed: _Sealed, item: Any) -> Any:
    with hiding(sealed.is_hiding), contained():  # An exit would end the worker.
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
