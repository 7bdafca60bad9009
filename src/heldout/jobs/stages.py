"""Run measurements one after another, so that one that fails costs only itself."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from heldout.jobs.progress import Step
from heldout.measure.stage import Stage
from heldout.measure.study import Study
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
    # Our own matrices are small. More threads gain nothing on them, and on a busy machine they lose seconds.
    libraries = ThreadpoolController()

    def run(stage: Stage, study: Study) -> Any:
        step(stage.label)
        with libraries.limit(limits=None if stage.runs_model else 1, user_api="blas"):
            return stage.measure(study)

    fields = run_measures({stage.field: partial(run, stage) for stage in stages}, study)
    failure = {"model": study.failure} if study.failure else {}
    return fields | {"broken": failure | fields["broken"], "samples": study.sampler.samples}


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
