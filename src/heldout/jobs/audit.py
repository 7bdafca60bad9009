"""The audit: load, split, predict, and run the task's measurements."""

from dataclasses import replace
from typing import Any

from heldout.jobs.given import Given
from heldout.jobs.live import Live, live_parts
from heldout.jobs.loading import check_settings, load
from heldout.jobs.partitions.audit import PartitionedAudit
from heldout.jobs.partitions.plan import make_plan, partitions_of
from heldout.jobs.prepare import split_study, with_column, with_model
from heldout.jobs.progress import progress
from heldout.jobs.signoff import signed
from heldout.jobs.stages import run_stages
from heldout.jobs.workers import is_dask_frame, workers_at
from heldout.measure.description import describe_data, describe_sample, describe_split
from heldout.measure.examples import with_telling_columns
from heldout.measure.good.own_metric import check_own_metric
from heldout.measure.private import without_private
from heldout.schema.audit import Measurements
from heldout.schema.settings import Settings
from heldout.tasks import choose_task


def run_audit(data: Any, given: Given, settings: Settings) -> tuple[Measurements, Live]:
    task = choose_task(given.metric)
    check_settings(settings, task)
    partitions, whole = partitions_of(data, given, settings), None
    on_dask = is_dask_frame(data) or is_dask_frame(given.test)
    with (
        progress(len(task.stages) + (5 if partitions else 2)) as step,
        workers_at(settings.scheduler, on_dask=on_dask) as workers,
    ):
        step("Reading")
        if partitions:
            whole = PartitionedAudit(make_plan(data, partitions, settings, task, workers), workers, step)
            study = whole.sample()
        else:
            study = split_study(
                *load(data, given, settings), has_predictions=settings.prediction is not None, given=given
            )
        if settings.scheduler:
            study = replace(study, spread=workers.map)
        step("Fitting and predicting")
        if study.settings.prediction:
            study, info = with_column(study, study.settings.prediction)
        else:
            study, info = with_model(
                study, given.models.get("model", "linear"), may_import="model" in given.may_import
            )
        study = check_own_metric(study, given.metric)
        if whole:
            study = whole.complete(study, task.stages)
        measured = Measurements(
            settings=study.settings,
            data=describe_data(study),
            model=info,
            split=describe_split(study),
            sampled=describe_sample(study, task.stages),
            **run_stages(task.stages, study, step),
        )
        measured = with_telling_columns(signed(measured, data, given, {"model": study}))
        return without_private(measured, study), live_parts(study)
