"""From the user's data and settings to a study: load, split, fit and predict."""

from dataclasses import replace
from typing import Any

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.jobs.arrays import check_one_number
from heldout.jobs.choice import choose_task
from heldout.jobs.forecasts import forecast_split, with_past
from heldout.jobs.given import NOTHING, Given
from heldout.jobs.loading import RowFilter, check_columns, check_is_not_target
from heldout.match import twin_groups
from heldout.measure.honest.places import area_size
from heldout.measure.sampler import Sampler
from heldout.measure.study import Study, can_be_scored
from heldout.models import build_model, out_of_fold
from heldout.models.answers import with_form
from heldout.models.model import Model
from heldout.models.scales import Rescaled, check_scale
from heldout.models.threads import lending, one_thread
from heldout.models.training import handling_notes
from heldout.schema import words
from heldout.schema.data import ModelInfo
from heldout.schema.exceptions import HeldoutError, ModelError
from heldout.schema.settings import Settings
from heldout.schema.splitting import GROUP_COLUMN
from heldout.split.areas import area_groups, area_notes, plain_sizes, points_of
from heldout.split.folds import Fold
from heldout.split.own import group_labels, split_by_column, split_by_splitter
from heldout.split.plan import Split, plan_split, split_kind
from heldout.split.timeline import notes_on_repeats, timeline_of
from heldout.split.unused import split_notes
from heldout.tables import Table
from heldout.tasks.task import Task

_FEWEST_TO_SCORE = 3
_FEWEST_TO_SPLIT = 5


def split_study(
    table: Table, settings: Settings, from_data: int, *, has_predictions: bool, given: Given = NOTHING
) -> Study:
    """A study with its rows and its split, and as yet no predictions. It takes what `load` gives."""
    task = choose_task(table, settings, given)
    check_columns(table, settings, task)
    all_test = has_predictions and is_all_test(settings)
    inputs = candidate_inputs(table, settings)

    usable = usable_rows(table, settings, inputs)
    table = usable.table()
    needed = _FEWEST_TO_SCORE if all_test else _FEWEST_TO_SPLIT
    if len(table) < needed:
        raise HeldoutError(
            f"Too few rows: {table.source} has {len(table)} usable, and at least {needed} are needed."
        )

    task, notes = task.meeting(table, settings)
    if task.classes and settings.prediction_scale:
        raise HeldoutError(
            "`prediction_scale` is for amounts, and the target has classes. Drop it: log odds can be given as they "
            "are, and are read as scores."
        )
    table, strata = table.noting(*notes), task.strata(table, settings.target or "")
    groups = twin_groups(table, settings.same, settings.close) if settings.twin_columns else None
    sampler = Sampler(settings.seed)
    positions, first_test = np.flatnonzero(usable.kept), int(usable.kept[:from_data].sum())
    positions[first_test:] -= from_data
    if split_kind(settings) == "space" and not (all_test or settings.test):
        table, settings = _with_area(table, settings, task, inputs, sampler)
    rows = np.arange(len(table))
    if all_test:
        split = Split("none", (Fold(rows[:0], rows),))
    elif settings.test:
        split = Split("given", (Fold(rows[:first_test], rows[first_test:]),))
    else:
        split = _drawn_split(table, settings, task, groups, given.splitter, usable.kept)
    table = table.noting(*split_notes(table, settings, split))
    timeline = timeline_of(table, settings, settings.origin) if settings.for_forecasts else None
    if timeline:
        table = table.noting(*notes_on_repeats(table, settings, timeline, first_test))
        split = forecast_split(table, settings, split, timeline)
    if strata is not None and len(split.test):
        table = table.noting(*task.notes_on_strata(strata, split))
    if split.retests:
        table = table.noting("A row that several folds test counts once, with the first one's prediction.")
    if not len(split.test):
        raise HeldoutError(
            f"The test table has no row with a value of '{settings.target}'. For rows whose labels are still to come, "
            "use `heldout monitor`."
        )
    if settings.baseline and not table.column(settings.baseline).gather(split.test).count():
        raise HeldoutError(f"No test row has a {settings.baseline}. Check the column and the split.")
    study = Study(
        settings=settings,
        table=table,
        split=split,
        inputs=inputs,
        groups=groups,
        areas=_whole_areas(table, settings, split),
        positions=positions,
        sampler=sampler,
        task=task,
        dropped=usable.dropped,
    )
    return with_past(study, timeline) if timeline else study


def _drawn_split(
    table: Table, settings: Settings, task: Task, groups: Ints | None, splitter: Any, kept: Bools
) -> Split:
    strata = task.strata(table, settings.target or "")
    if splitter is not None:
        target = task.target(table, settings.target or "") if strata is None else strata
        return split_by_splitter(splitter, table, target, group_labels(table, groups, settings.same), kept)
    if split_kind(settings) == "folds":
        return split_by_column(table, settings.split_column or "")
    return plan_split(table, settings, groups, settings.folds, strata)


def with_verdict_metric(study: Study) -> Study:
    """With the task's own metric, unless the user has chosen one."""
    if "metric" in study.settings.model_fields_set:
        return study
    return replace(study, settings=study.settings.model_copy(update={"metric": study.task.default_metric}))


def _with_area(
    table: Table, settings: Settings, task: Task, inputs: tuple[str, ...], sampler: Sampler
) -> tuple[Table, Settings]:
    """With the size of the areas settled, and noted."""
    unsplit = Study(
        settings=settings, table=table, split=Split("none", ()), inputs=inputs, sampler=sampler, task=task
    )
    size = area_size(unsplit)
    notes = area_notes(points_of(table, settings.location), settings.location, size)
    return table.noting(*notes), settings.model_copy(update={"area": size})


def _whole_areas(table: Table, settings: Settings, split: Split) -> Ints | None:
    """The declared areas, if no fold has one on both sides. The user's own split may keep them whole too."""
    if not settings.location or not len(split.train):
        return None
    points = points_of(table, settings.location)
    areas = area_groups(points, settings.area or plain_sizes(points)[0])
    return None if any(np.isin(areas[test], areas[train]).any() for train, test in split.folds) else areas


def is_all_test(settings: Settings) -> bool:
    """Whether nothing asks for a split, so that given predictions are scored on every row."""
    return not (
        settings.test
        or settings.split
        or settings.test_from
        or settings.gap
        or "test_size" in settings.model_fields_set
    )


def with_column(study: Study, column: str) -> tuple[Study, ModelInfo]:
    """The study of predictions that stand in a column."""
    for name in study.settings.probability.values() or [column]:
        study.task.check(study.table, "prediction", name)
        check_is_not_target(study.settings, "prediction", name)
    if not study.task.classes:
        check_one_number(study.table, column)
    study = replace(study, task=study.task.reading(study.table, column, study.settings))
    predicted = study.task.predictions(study.table, column, study.split.test, study.settings)
    study = _scored(replace(study, column=column), predicted, column)
    columns = words.listing(list(study.settings.probability.values()) or [column])
    return study, ModelInfo(
        name=f"predictions in {columns}", is_column=True, notes=tuple(study.task.notes_on_predictions(study))
    )


def with_model(study: Study, spec: Any) -> tuple[Study, ModelInfo]:
    """The study of a model, which is fitted here unless it is to be used as it stands."""
    settings = study.settings
    model = built = build_model(
        spec,
        study.table,
        study.inputs,
        seed=settings.seed,
        classes=study.task.classes,
        groups=group_labels(study.table, study.groups, settings.same),
        quantile=settings.quantile,
    )
    name = f"{model.name} model" if spec in ("linear", "boosting", "forest") else model.name
    is_own_split = study.split.kind in {"given", "column"}
    stands = not model.can_refit or (model.is_fitted and (is_own_split or not settings.refit))
    info = ModelInfo(name=name, was_fitted=model.is_fitted, was_refitted=model.is_fitted and not stands)
    notes = [] if stands and is_own_split else _how_fitted(study, model, stands)
    if settings.prediction_scale:
        model = Rescaled(model, settings.prediction_scale)
    try:
        with one_thread() as all_threads, lending(all_threads):
            model = model if stands else _fitted(study, model)
            notes += _left_out(study, model)
            _check_test_has(study, model.columns)
            model = with_form(model, study.split.test, study.actual, settings.metric)
            predicted = model.predict(study.split.test)
        if not can_be_scored(predicted).any():
            raise ModelError(f"{name} gave no finite prediction for any test row.")
    except ModelError as error:
        study = replace(study, failure=str(error))
    else:
        task = study.task.hearing(model, settings)
        study = replace(study, task=task, inputs=model.columns, model=model, is_fitted_here=not stands)
        study = _scored(study, predicted, "prediction")
    notes += handling_notes(built, stands=stands) + study.task.notes_on_predictions(study)
    return study, info.model_copy(update={"notes": tuple(notes)})


def _scored(study: Study, predicted: Floats, what: str) -> Study:
    study = study.with_predictions(predicted)
    for number, fold in study.split.numbered.items():
        if not len(fold.test):
            where = f" of fold {number}" if len(study.split.folds) > 1 else ""
            raise HeldoutError(f"No test row{where} has a {what}. Check the column and the split.")
    if scale := study.settings.prediction_scale:
        check_scale(scale, study.scored.actual, study.scored.predicted)
    if baseline := study.settings.baseline:  # Only now is it known what it must be set against.
        study.task.practice(study.table, baseline, study.settings)
    return study


def candidate_inputs(table: Table, s: Settings) -> tuple[str, ...]:
    barred = {s.target: "the `target`"} | dict.fromkeys(s.drop, "in `drop`")
    for name in s.inputs:
        if reason := barred.get(name, "a column of predictions" * (name in s.prediction_columns)):
            raise HeldoutError(f"'{name}' is in `inputs`, but is also {reason}. Take it out of one.")
    taken = {*s.reserved, GROUP_COLUMN, *s.drop}
    return s.inputs or tuple(name for name in table.types if name not in taken)


def usable_rows(table: Table, settings: Settings, inputs: tuple[str, ...]) -> RowFilter:
    rows = RowFilter(table)
    for column in (settings.target, settings.time, settings.weight):
        rows.drop_without(column)
    if settings.weight:
        rows.drop(table.numbers(settings.weight) == 0, "a weight of 0")
    if settings.drop_missing and inputs:
        rows.drop_incomplete(list(inputs))
    return rows


def _check_test_has(study: Study, columns: tuple[str, ...]) -> None:
    """An input that the test table lacks would be imputed in every row, and give a score for another model."""
    train, test = study.split.folds[-1]
    for name in columns if study.split.kind == "given" else ():
        column = study.table.column(name)
        if not column.gather(test).count() and column.gather(train).count() > len(train) / 2:
            raise HeldoutError(
                f"The test table has no values of '{name}', which the model reads. Add them, or `drop` it."
            )


def _left_out(study: Study, model: Model) -> list[str]:
    kinds = {"text": "free text or an id", "time": "dates"}
    by_reason: dict[str, list[str]] = {}
    for name in study.inputs:
        if name not in model.columns:
            by_reason.setdefault(kinds.get(study.table.types[name], "not among its inputs"), []).append(name)
    return [
        f"The model leaves out {words.listing(names, 8)} ({reason})." for reason, names in by_reason.items()
    ]


def _how_fitted(study: Study, model: Model, stands: bool) -> list[str]:
    settings = study.settings
    if not model.can_refit:
        return [
            "The model cannot be refitted, so it is used as it stands. "
            "If it has seen the test rows, its score is too good."
        ]
    if stands:
        return ["The model is used as it stands, and the training rows serve only the checks."]
    notes = []
    if model.is_fitted:
        notes.append(
            "The model may have seen the test rows, so a clone was refitted on the training rows. "
            "refit=False (--no-refit) uses it as it stands."
        )
    if settings.weight and not model.takes_weights:
        notes.append("The model takes no row weights, so they count in the scores but not in fitting.")
    if settings.baseline and not (settings.inputs or model.is_fitted or settings.baseline in settings.drop):
        notes.append(
            f"The model was trained without {settings.baseline}, which is the baseline. "
            "If it should read that too, name its columns in `inputs`."
        )
    return notes


def _fitted(study: Study, model: Model) -> Model:
    if len(study.split.train) < 2:
        raise HeldoutError(
            f"Too few rows: the model needs at least 2 training rows, and has {len(study.split.train)}."
        )
    study.task.check_training(study)
    fits = [study.fit(model, fold.train) for fold in study.split.folds]
    return out_of_fold(fits, [fold.test for fold in study.split.folds])
