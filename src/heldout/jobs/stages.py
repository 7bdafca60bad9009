"""Run measurements one after another, so that one that fails costs only itself."""

from collections.abc import Sequence
from typing import Any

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


def run_stages(stages: Sequence[Stage], study: Study, step: Step) -> dict[str, Any]:
    """The record's fields: each result, and the reasons for those that are absent."""
    results: dict[str, Any] = {}
    skipped: dict[str, str] = {}
    broken = {"model": study.failure} if study.failure else {}
    # Our own matrices are small. More threads gain nothing on them, and on a busy machine they lose seconds.
    libraries = ThreadpoolController()
    for field, label, measure, runs_model in stages:
        step(label)
        try:
            # Records refuse NaN and infinity, which says more than NumPy's warnings on the way there.
            with (
                contained(),
                np.errstate(all="ignore"),
                libraries.limit(limits=None if runs_model else 1, user_api="blas"),
            ):
                results[field] = measure(study)
        except CannotMeasureError as reason:
            skipped[field] = str(reason)
        except Exception as error:
            if is_full_disk(error) or (isinstance(error, HeldoutError) and not isinstance(error, ModelError)):
                raise
            broken[field] = describe(error)
    return {
        **results,
        "stages": tuple(results),
        "skipped": skipped,
        "broken": broken,
        "samples": study.sampler.samples,
    }
