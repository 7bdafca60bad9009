"""Run measurements, so that one that fails costs only itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

import numpy as np

from heldout.jobs.progress import Step
from heldout.measure.stage import Stage
from heldout.measure.study import Study
from heldout.models.threads import lending, one_thread
from heldout.schema.exceptions import (
    CannotMeasureError,
    HeldoutError,
    ModelError,
    contained,
    describe,
    is_full_disk,
)

T = TypeVar("T")


def run_stages(stages: Sequence[Stage], study: Study, step: Step) -> dict[str, Any]:
    """The record's fields: each result, and the reasons for those that are absent."""
    with one_thread() as lifted, _begun_aside(stages, study) as aside:

        @contextmanager
        def all_threads() -> Iterator[None]:
            wait(aside.values())  # or their sums would be shared among threads too
            with lifted():
                yield

        def run(stage: Stage, study: Study) -> Any:
            step(stage.label)
            if (begun := aside.get(stage.field)) and not begun.cancel():
                return begun.result()
            with lending(all_threads if stage.runs_model else nullcontext):
                return stage.measure(study)

        # What the second thread has not reached by then is taken from the other end.
        in_turn = [stage for stage in stages if stage.field not in aside]
        in_turn += [stage for stage in reversed(stages) if stage.field in aside]
        fields = run_measures({stage.field: partial(run, stage) for stage in in_turn}, study)
    order = [stage.field for stage in stages]
    skipped, broken = (
        {field: fields[reasons][field] for field in order if field in fields[reasons]}
        for reasons in ("skipped", "broken")
    )
    return fields | {
        "stages": tuple(field for field in order if field in fields),
        "skipped": skipped,
        "broken": ({"model": study.failure} if study.failure else {}) | broken,
        "samples": study.sampler.samples,
    }


@contextmanager
def _begun_aside(stages: Sequence[Stage], study: Study) -> Iterator[dict[str, Future[Any]]]:
    """The stages that a second thread works through."""
    # The user's metric may expect the thread that called us, and a study that is sent to workers must hold still.
    may_share = not (study.task.own_metric or study.spread)
    pool = ThreadPoolExecutor(1, "heldout-stages")
    try:
        with np.errstate(all="ignore"):
            begun = {
                stage.field: pool.submit(copy_context().run, stage.measure, study)
                for stage in stages
                if stage.is_arithmetic and may_share
            }
        yield begun
    finally:
        pool.shutdown(cancel_futures=True)


def run_measures(measures: Mapping[str, Callable[[T], Any]], subject: T) -> dict[str, Any]:
    """The same for any job."""
    results: dict[str, Any] = {}
    skipped: dict[str, str] = {}
    broken: dict[str, str] = {}
    for field, measure in measures.items():
        try:
            # Records refuse NaN and infinity, which says more than NumPy's warnings on the way there.
            with contained(), np.errstate(all="ignore"):
                results[field] = measure(subject)
        except CannotMeasureError as reason:
            skipped[field] = str(reason)
        except Exception as error:
            if is_full_disk(error) or (isinstance(error, HeldoutError) and not isinstance(error, ModelError)):
                raise
            broken[field] = describe(error)
    return {**results, "stages": tuple(results), "skipped": skipped, "broken": broken}
