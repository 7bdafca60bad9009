"""The audit: load, split, predict, and run the task's measurements."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from heldout.jobs.choice import check_settings, with_models_found
from heldout.jobs.given import Given
from heldout.jobs.live import Live, live_parts
from heldout.jobs.loading import load, with_middles
from heldout.jobs.partitions.audit import PartitionedAudit
from heldout.jobs.partitions.plan import make_plan, partitions_of
from heldout.jobs.prepare import split_study, with_column, with_model, with_verdict_metric
from heldout.jobs.progress import progress
from heldout.jobs.signoff import signed
from heldout.jobs.stages import run_stages
from heldout.jobs.workers import is_dask_frame, workers_at
from heldout.measure.description import describe_data, describe_sample, describe_split
from heldout.measure.examples import with_telling_columns
from heldout.measure.good.own_metric import check_own_metric
from heldout.measure.private import without_private
from heldout.measure.study import Study
from heldout.schema.audit import Measurements
from heldout.schema.data import ModelInfo
from heldout.schema.settings import Settings
from heldout.tables.digest import digest
from heldout.tasks import TASKS

_MOST_STAGES = 41  # for the progress bar, which starts before the task is known


def run_audit(data: Any, given: Given, settings: Settings) -> tuple[Measurements, Live]:
    check_settings(settings, given)
    given = with_models_found(given, settings, ["model"])
    partitions, whole = partitions_of(data, given, settings), None
    on_dask = is_dask_frame(data) or is_dask_frame(given.test)
    with (
        progress(_MOST_STAGES + (6 if partitions else 2)) as step,
        workers_at(settings.scheduler, on_dask=on_dask) as workers,
    ):
        step("Reading")
        if partitions:
            whole = PartitionedAudit(make_plan(data, partitions, settings, given, workers), workers, step)
            study = whole.sample()
        else:
            table, settings, from_data = load(data, given, settings)
            table, settings = with_middles(table, settings)
            has_predictions = bool(settings.prediction_columns)
            study = split_study(table, settings, from_data, has_predictions=has_predictions, given=given)
        if settings.scheduler:
            study = replace(study, spread=workers.map)
        step("Fitting and predicting")
        with ThreadPoolExecutor(1) as pool:
            hashed = None if whole else pool.submit(digest, study.table)
            study, info = _predicted(study, given)
        stages = TASKS[study.task.name]().stages
        if whole:
            study, stages = whole.complete(study, stages, lambda other: _predicted(other, given)[0])
        measured = Measurements(
            settings=study.settings,
            data=describe_data(study, hashed.result() if hashed else None),
            model=info,
            split=describe_split(study),
            sampled=describe_sample(study, stages),
            **study.task.described(study),
            **run_stages(stages, study, step),
        )
        measured = with_telling_columns(signed(measured, data, given, {"model": study}))
        return without_private(measured, study), live_parts(study)


def _predicted(study: Study, given: Given) -> tuple[Study, ModelInfo]:
    if columns := study.settings.prediction_columns:
        study, info = with_column(study, columns[0])
    else:
        study, info = with_model(study, given.found.get("model", "linear"))
    return check_own_metric(with_verdict_metric(study), given.metric), info
