"""Monitoring: score the reference as an audit would, predict the new rows, and set the two side by side."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout._rows import blank
from heldout.jobs.choice import check_settings, with_models_found
from heldout.jobs.given import Given
from heldout.jobs.loading import RowFilter, check_weights, load, with_row_order
from heldout.jobs.prepare import split_study, with_column, with_model, with_verdict_metric
from heldout.jobs.progress import progress
from heldout.jobs.signoff import signed
from heldout.jobs.stages import run_stages
from heldout.jobs.workers import is_dask_frame, workers_at
from heldout.match import twin_groups
from heldout.measure.description import describe_data, describe_split
from heldout.measure.good.metrics import measure_metrics
from heldout.measure.good.own_metric import check_own_metric
from heldout.measure.honest.exposure import measure_exposure
from heldout.measure.private import without_private
from heldout.measure.stage import Stage
from heldout.measure.study import Study, can_be_scored
from heldout.measure.wrong.cost import measure_cost
from heldout.models import BUILTIN_MODELS, build_model
from heldout.models.portable import portable
from heldout.monitoring.outlook import Lookout
from heldout.monitoring.reading import Arrivals, read_new
from heldout.monitoring.record import Monitored, NewRows, Outlook, ScoreEstimate
from heldout.monitoring.settings import MonitorSettings
from heldout.monitoring.watch import Watch
from heldout.schema import words
from heldout.schema.data import ModelInfo
from heldout.schema.exceptions import HeldoutError
from heldout.schema.recipe import Recipe
from heldout.schema.settings import Settings
from heldout.tables import Table
from heldout.tables.cells import matching
from heldout.tables.likeness import conformed, one_after_the_other

_FEWEST_REFERENCE_ROWS = 50
_UNFITTED = (
    "Monitoring takes the model that is in use, already fitted. Give that, or its `prediction` column."
)


def run_monitor(reference: Any, new: Any, given: Given, settings: MonitorSettings) -> Monitored:
    check_settings(settings, given)
    if given.arrays:
        raise HeldoutError(
            "`prediction` must name a column that both tables have. Add the array to each as one."
        )
    if settings.model in BUILTIN_MODELS:
        raise HeldoutError(_UNFITTED)
    given = with_models_found(given, settings, ["model"])
    with progress(12) as step:
        step("Reading and predicting")
        study, info = _reference_study(reference, given, settings)
        with workers_at(settings.scheduler, on_dask=is_dask_frame(new)) as workers:
            arrivals = read_new(
                new, study.table, study.settings.model_copy(update={"time": settings.time}), workers
            )
        watch, notes = _watch(study, arrivals, settings.time)
        results = run_stages(_stages(Lookout(watch)), study, step)
    settings = settings.model_copy(update=dict(watch.both.settings) | {"refit": True})
    measured = Monitored(
        settings=settings,
        data=describe_data(study),
        model=info,
        split=describe_split(study),
        new=NewRows(
            source=arrivals.table.source,
            rows=arrivals.rows,
            examined=len(watch.new),
            labelled=arrivals.labelled,
            notes=notes,
        ),
        estimate=_estimate(settings.metric, results),
        **study.task.described(study),
        **results,
    )
    return without_private(_with_new_source(signed(measured, reference, given, {"model": study}), new), study)


def _stages(lookout: Lookout) -> list[Stage]:
    return [
        Stage("metrics", "Scoring the reference", measure_metrics),
        Stage("cost", "Pricing the errors", measure_cost),
        Stage(
            "exposure", "Checking whether the model has seen the reference", measure_exposure, runs_model=True
        ),
        Stage("changes", "Looking for broken feeds", lambda _: lookout.changes),
        Stage("outside", "Looking for rows unlike the reference's", lambda _: lookout.strangers.record),
        Stage("moves", "Comparing the inputs", lambda _: tuple(lookout.moves)),
        Stage("estimator_check", "Checking the estimator", lambda _: lookout.check),
        Stage("outlook", "Estimating the score", lambda _: lookout.of_all()),
        Stage("outlook_by_period", "Estimating it by period", lambda _: lookout.by_period()),
        Stage("outlook_of_latest", "Estimating it by period", lambda _: lookout.of_latest()),
        Stage("outlook_by_slice", "Estimating it in your slices", lambda _: lookout.by_slice()),
    ]


def _reference_study(data: Any, given: Given, settings: MonitorSettings) -> tuple[Study, ModelInfo]:
    """Only the new rows need have the `time`."""
    table, named, rows = load(data, given, settings.model_copy(update={"time": None, "refit": False}))
    if matching(settings.time, list(table.types)) and not (isinstance(data, str) and data == "-"):
        table, named, rows = load(data, given, settings.model_copy(update={"refit": False}))
    study = split_study(table, named, rows, has_predictions=True, given=given)
    if columns := study.settings.prediction_columns:
        study, info = with_column(study, columns[0])
    else:
        spec = given.found["model"]
        model = build_model(spec, study.table, study.inputs, seed=settings.seed, classes=study.task.classes)
        if model.can_refit and not model.is_fitted:
            raise HeldoutError(_UNFITTED)
        study, info = with_model(replace(study, split=replace(study.split, kind="given")), spec)
        study = replace(study, split=replace(study.split, kind="none"))
    if study.failure:
        raise HeldoutError(f"The model gave no predictions for the reference. {study.failure}")
    if len(study.split.test) < _FEWEST_REFERENCE_ROWS:
        raise HeldoutError(
            f"The reference has {words.count(len(study.split.test), 'row')} with a {study.target} and a prediction. "
            f"It takes at least {_FEWEST_REFERENCE_ROWS} to learn how the model errs."
        )
    return check_own_metric(with_verdict_metric(study), given.metric), info


def _watch(study: Study, arrivals: Arrivals, time: str | None) -> tuple[Watch, list[str]]:
    settings, known = study.settings.model_copy(update={"time": time}), len(study.table)
    given = with_row_order(arrivals.table, settings)
    settings = settings.model_copy(update={"time": time and given.find(time, "time")})
    _check_columns(study, given, settings)
    usable = RowFilter(given)
    if settings.weight:
        usable.drop(~(given.numbers(settings.weight) > 0), f"no {settings.weight}, or one of 0")
    given = usable.table()
    table, unreadable = conformed(given, study.table)
    absent = frozenset(study.table.types) - frozenset(given.types)
    is_intact = not (unreadable or arrivals.restyled or absent & set(study.inputs))
    predicted, failure = _predictions(study, table if is_intact else replace(table, native=None), absent)
    both = one_after_the_other(study.table, table)
    groups = (
        twin_groups(both, settings.same, {}) if settings.same and not absent & set(settings.same) else None
    )
    watch = Watch(
        reference=study,
        both=replace(study, settings=settings, table=both, groups=groups, model=None, with_lost=None),
        predicted=np.concatenate([study.predictions_at(np.arange(known)), predicted]),
        new=known + np.flatnonzero(arrivals.is_sampled[usable.kept]),
        absent=absent,
        restyled=arrivals.restyled,
        unreadable={name: np.append(np.zeros(known, np.bool_), cells) for name, cells in unreadable.items()},
        failure=failure,
    )
    notes = list(given.notes)
    if len(watch.new) < arrivals.rows - usable.dropped.total():
        notes.append(
            f"Every check and estimate is from a random sample of {len(watch.new):,} of the new rows."
        )
    if time and not watch.periods:
        notes.append(f"The new rows are too few, or too close in {settings.time}, to divide into periods.")
    if time and (undated := np.isnan(both.numbers(settings.time or "")[watch.new]).mean()):
        notes.append(f"{words.percent(undated)} of the rows have no {settings.time}, and are in no period.")
    return watch, notes


def _check_columns(study: Study, table: Table, settings: Settings) -> None:
    fed = {*study.inputs, *settings.prediction_columns}
    if fed and not fed & set(table.types):
        raise HeldoutError(
            f"{table.source} has none of the reference's columns, such as {words.listing(sorted(fed), 3)}. "
            "Check the file and its header."
        )
    if settings.time and table.types[settings.time] not in {"number", "time"}:
        raise HeldoutError(
            f"The time column '{settings.time}' of {table.source} holds neither numbers nor dates."
        )
    if settings.weight:
        table.need_numbers(table.find(settings.weight, "weight"), "weight")
        check_weights(table, settings)
    if study.target in table.types and table.column(study.target).count():
        study.task.check(table, "target", study.target)
        has_label = table.column(study.target).is_not_null().to_numpy()
        if (strata := study.task.strata(table, study.target)) is not None and (strata[has_label] < 0).any():
            raise HeldoutError(
                f"'{study.target}' has a class at {table.places.describe(int(np.argmax(has_label & (strata < 0))))} of "
                f"{table.source} that the reference lacks. Leave it empty if the label is still to come."
            )


def _predictions(study: Study, table: Table, absent: frozenset[str]) -> tuple[Floats, str | None]:
    """NaN where there is none, and the reason if the model broke down."""
    rows, none = np.arange(len(table)), blank(len(table), study.actual)
    if absent & set(study.settings.prediction_columns or study.inputs):
        return none, None
    try:
        if study.model:
            predicted = portable(study.model, study.table, study.inputs).predict(table, rows)
        else:
            predicted = study.task.predictions(table, study.column or "", rows, study.settings)
    except HeldoutError as error:
        return none, str(error)
    return np.where(can_be_scored(predicted).reshape(-1, *[1] * (none.ndim - 1)), predicted, none), None


def _estimate(metric: str, results: dict[str, Any]) -> ScoreEstimate:
    outlook: Outlook | None = results.get("outlook")
    reference = results["metrics"][metric].value if "metrics" in results else None
    if outlook is None:
        return ScoreEstimate(metric=metric, reference=reference, withheld=results["broken"].get("outlook"))
    found = {} if outlook.withheld else dict(outlook.estimates[metric])
    return ScoreEstimate(metric=metric, reference=reference, withheld=outlook.withheld, **found)


def _with_new_source(measured: Monitored, new: Any) -> Monitored:
    recipe = measured.recipe or Recipe()
    if isinstance(new, str | os.PathLike):
        recipe = recipe.model_copy(update={"texts": recipe.texts | {"new": os.fspath(new)}})
    else:
        recipe = recipe.model_copy(update={"code": recipe.code | {"new": None}})
    return measured.model_copy(update={"recipe": recipe})
