"""The audit: which measurements run, and in what order."""

from dataclasses import replace
from typing import Any

from heldout.jobs.loading import load
from heldout.jobs.partitions.audit import PartitionedAudit
from heldout.jobs.partitions.plan import make_plan, partitions_of
from heldout.jobs.prepare import split_study, with_column, with_model
from heldout.jobs.progress import progress
from heldout.jobs.stages import Stage, run_stages
from heldout.jobs.versions import versions
from heldout.jobs.workers import is_dask_frame, workers_at
from heldout.measure.description import describe_data, describe_split
from heldout.measure.good.baselines import measure_baselines
from heldout.measure.good.challenge import measure_challenge
from heldout.measure.good.conflicts import measure_conflicts
from heldout.measure.good.floor import measure_floor
from heldout.measure.good.generalisation import measure_generalisation
from heldout.measure.good.metrics import measure_metrics
from heldout.measure.honest.ids import measure_ids
from heldout.measure.honest.inflation import measure_inflation
from heldout.measure.honest.leaks import measure_leaks
from heldout.measure.honest.spikes import measure_spikes
from heldout.measure.honest.thin_slices import measure_thin_slices
from heldout.measure.honest.time_order import measure_chronology
from heldout.measure.honest.twins import measure_other_twins, measure_twins
from heldout.measure.learned.codes import measure_codes
from heldout.measure.learned.collinearity import measure_collinearity
from heldout.measure.learned.drift import measure_drift
from heldout.measure.learned.effects import measure_effects
from heldout.measure.learned.extrapolation import measure_extrapolation
from heldout.measure.learned.importance import measure_importance, measure_shuffling
from heldout.measure.learned.joint_importance import measure_joint_importance
from heldout.measure.wrong.cost import measure_cost
from heldout.measure.wrong.error_by_period import measure_periods
from heldout.measure.wrong.error_growth import measure_error_growth
from heldout.measure.wrong.named_slices import measure_named_slices
from heldout.measure.wrong.slices import measure_slices
from heldout.rules.audit_verdict import judge_audit
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.settings import Settings
from heldout.tasks.regression.measure.calibration import measure_calibration
from heldout.tasks.regression.measure.caps import measure_caps
from heldout.tasks.regression.measure.errors import measure_errors

HONESTY_STAGES = (
    Stage("twins", "Looking for twins", measure_twins),
    Stage("other_twins", "Looking for twins", measure_other_twins),
    Stage("chronology", "Checking the order in time", measure_chronology),
    Stage("leaks", "Looking for leaks", measure_leaks),
    Stage("inflation", "Refitting on honest splits", measure_inflation, runs_model=True),
    Stage("ids", "Looking for ids", measure_ids),
    Stage("thin_slices", "Counting rows by level", measure_thin_slices),
    Stage("spikes", "Looking for placeholders", measure_spikes),
    Stage("caps", "Looking for a cap", measure_caps),
)
STAGES = (
    *HONESTY_STAGES,
    Stage("conflicts", "Comparing identical rows", lambda study: study.once(measure_conflicts)),
    Stage("metrics", "Scoring", measure_metrics),
    Stage("baselines", "Scoring the baselines", measure_baselines),
    Stage("challenge", "Fitting plain challengers", measure_challenge),
    Stage("generalisation", "Scoring the training rows", measure_generalisation),
    Stage("floor", "Estimating the noise floor", measure_floor),
    Stage("errors", "Describing the errors", measure_errors),
    Stage("calibration", "Checking calibration", measure_calibration),
    Stage("periods", "Following the error over time", measure_periods),
    Stage("cost", "Pricing the errors", measure_cost),
    Stage("error_growth", "Relating errors to size", measure_error_growth),
    Stage("slices", "Searching for weak slices", measure_slices),
    Stage("named_slices", "Scoring your slices", measure_named_slices),
    Stage("importance", "Shuffling columns", measure_importance, runs_model=True),
    Stage("effects", "Tracing each column's effect", measure_effects),
    Stage("joint_importance", "Shuffling related columns together", measure_joint_importance),
    Stage("shuffling", "Shuffling columns", measure_shuffling),
    Stage("collinearity", "Relating the columns to each other", measure_collinearity),
    Stage("codes", "Looking for codes", measure_codes),
    Stage("drift", "Comparing training and test rows", measure_drift),
    Stage("extrapolation", "Looking for rows beyond the training range", measure_extrapolation),
)


def run_audit(data: Any, test: Any, model: Any, settings: Settings, *, may_import: bool) -> AuditRecord:
    """`test` and `model` are the things themselves; `settings` holds only their names."""
    partitions, whole = partitions_of(data, test, settings), None
    on_dask = is_dask_frame(data) or is_dask_frame(test)
    with (
        progress(len(STAGES) + (5 if partitions else 2)) as step,
        workers_at(settings.scheduler, on_dask=on_dask) as workers,
    ):
        step("Reading")
        if partitions:
            whole = PartitionedAudit(make_plan(data, partitions, settings, workers), workers, step)
            study = whole.sample()
        else:
            study = split_study(*load(data, test, settings), has_predictions=settings.prediction is not None)
        if settings.scheduler:
            study = replace(study, spread=workers.map)
        step("Fitting and predicting")
        if study.settings.prediction:
            study, info = with_column(study, study.settings.prediction)
        else:
            study, info = with_model(study, "linear" if model is None else model, may_import=may_import)
        measured = Measurements(
            settings=study.settings,
            data=describe_data(study),
            model=info,
            split=describe_split(study),
            versions=versions(),
            **run_stages(STAGES, study, step),
        )
        return judge_audit(whole.complete(study, measured) if whole else measured)
