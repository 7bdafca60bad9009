"""The comparison: both models on the same rows, the honesty checks, and the paired difference."""

from dataclasses import replace
from typing import Any

import numpy as np

from heldout._rows import are_known
from heldout.jobs.choice import check_settings, with_models_found
from heldout.jobs.given import Given
from heldout.jobs.live import Live, live_parts
from heldout.jobs.loading import load
from heldout.jobs.prepare import split_study, with_column, with_model, with_verdict_metric
from heldout.jobs.progress import progress
from heldout.jobs.signoff import signed
from heldout.jobs.stages import run_stages
from heldout.measure.comparison import known_units
from heldout.measure.description import describe_data, describe_split
from heldout.measure.good.metrics import measure_metrics
from heldout.measure.good.own_metric import check_own_metric
from heldout.measure.honest.exposure import measure_exposure
from heldout.measure.private import without_private
from heldout.measure.retrials import measure_retrials
from heldout.measure.stage import Stage
from heldout.measure.study import Study
from heldout.measure.wrong.cost import measure_cost
from heldout.measure.wrong.named_slices import measure_named_slices
from heldout.models import BUILTIN_MODELS
from heldout.schema import words
from heldout.schema.compare import AnswersGiven, Comparison
from heldout.schema.data import ModelInfo
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import CompareSettings
from heldout.schema.terms import FORMS
from heldout.tables import Table, fold_name
from heldout.tasks import TASKS

SIDES = ("champion", "challenger")
_STAGES = (
    Stage("metrics", "Scoring", measure_metrics),
    Stage("cost", "Pricing the errors", measure_cost),
    Stage("named_slices", "Scoring your slices", measure_named_slices),
)


def run_comparison(data: Any, given: Given, settings: CompareSettings) -> tuple[Comparison, Live]:
    check_settings(settings, given)
    with progress(max(len(task().honesty_stages) for task in TASKS.values()) + len(_STAGES) + 7) as step:
        step("Reading")
        table, settings, from_data = load(data, given, settings)
        columns = {side: name for side in SIDES if (name := _column(table, side, given.models[side]))}
        settings = settings.model_copy(update=columns)
        given = with_models_found(given, settings, [side for side in SIDES if side not in columns])
        study = split_study(
            table, settings, from_data, has_predictions=len(columns) == len(SIDES), given=given
        )
        if settings.folds and columns:
            raise HeldoutError("`folds` refits both models, which a column of predictions does not allow.")

        step("Fitting and predicting")
        (champion, champion_info), (challenger, info) = (
            with_column(study, columns[side]) if side in columns else _fitted(study, side, given.found[side])
            for side in SIDES
        )
        # A leak in the inputs of either counts.
        inputs = tuple(name for name in study.inputs if name in {*champion.inputs, *challenger.inputs})
        challenger = check_own_metric(
            _with_fair_metric(replace(challenger, inputs=inputs), champion, given), given.metric
        )
        settings = settings.model_copy(update={"metric": challenger.settings.metric})
        champion = replace(champion, settings=challenger.settings)
        theirs = champion.predictions_at(challenger.split.test)
        shared = np.flatnonzero(are_known(theirs))
        if not len(shared):
            raise HeldoutError(
                "No test row has a prediction from both models. Check the columns and the split."
            )
        paired = challenger
        if len(shared) < len(theirs):
            paired = challenger.tested_on(challenger.split.test[shared], challenger.scored.predicted[shared])
        task = TASKS[study.task.name]()
        duel = task.duel(
            paired, champion.tested_on(paired.split.test, theirs[shared]), settings, known_units(challenger)
        )
        stages = (
            *task.honesty_stages,
            *_STAGES,
            *task.comparison_stages(champion),
            Stage(
                "champion_exposure",
                "Checking the champion",
                lambda _: measure_exposure(champion),
                runs_model=True,
            ),
            Stage(
                "retrials",
                "Comparing again",
                lambda _: measure_retrials(challenger, champion, duel),
                runs_model=True,
            ),
            Stage("worse_slices", "Searching for slices", lambda _: duel.worse_slices()),
            Stage("slice_scores", "Comparing in your slices", lambda _: duel.slice_scores()),
            Stage("by_period", "Comparing over time", lambda _: duel.by_period()),
        )
        results = run_stages(stages, challenger, step)
    compared = Comparison(
        settings=settings,
        data=describe_data(challenger),
        model=info,
        champion=champion_info,
        split=describe_split(challenger),
        champion_metrics=measure_metrics(champion),
        standing=duel.standing(),
        difference=duel.difference(),
        paired_rows=len(shared),
        rows_lost=len(champion.split.test) - len(shared),
        champion_answers=_described(champion),
        challenger_answers=_described(challenger),
        **challenger.task.described(challenger),
        **results,
    )
    compared = signed(compared, data, given, {"champion": champion, "challenger": challenger})
    return without_private(compared, challenger), live_parts(challenger, champion=champion)


def _with_fair_metric(challenger: Study, champion: Study, given: Given) -> Study:
    """Classifiers may answer in different forms. They are compared in a metric that the poorer form allows."""
    sides = dict(zip(SIDES, (champion, challenger), strict=True))
    forms = {side: study.task.answers.form for side, study in sides.items() if study.task.answers}
    if len(set(forms.values())) < 2:
        return with_verdict_metric(challenger)
    poorer = min(forms, key=lambda side: FORMS.index(forms[side]))
    settings, metrics = with_verdict_metric(sides[poorer]).settings, sides[poorer].task.metrics
    differ = f"The champion gives {forms['champion']} and the challenger {forms['challenger']}"
    if given.metric:
        raise HeldoutError(f"{differ}, which your own metric cannot score alike. Give both in one form.")
    if metrics[settings.metric].unavailable:
        allowed = [name for name, metric in metrics.items() if not metric.unavailable]
        raise HeldoutError(
            f"{differ}, so they cannot be compared in {settings.metric}. "
            f"Choose a `metric` that both allow: {words.listing(allowed, len(allowed))}."
        )
    if settings.cutoff is not None and forms[poorer] == "scores":
        raise HeldoutError(f"{differ}, so one `cutoff` cannot serve both. Drop it, or give both in one form.")
    return replace(challenger, settings=settings)


def _described(study: Study) -> AnswersGiven | None:
    if (answers := study.task.answers) is None:
        return None
    has_cutoff = answers.form != "labels" and study.actual.ndim == 1
    return AnswersGiven(form=answers.form, cutoff=answers.stated_cutoff if has_cutoff else None)


def _column(table: Table, side: str, given: Any) -> str | None:
    """The column that a side names. Text that could be neither a built-in model nor a file must be one."""
    if not isinstance(given, str | int):
        return None
    name = str(given)
    is_model = name.strip().lower() in BUILTIN_MODELS or bool({".", ":", "/", "\\"} & set(name))
    return None if is_model and fold_name(name) not in map(fold_name, table.types) else table.find(name, side)


def _fitted(study: Study, side: str, model: Any) -> tuple[Study, ModelInfo]:
    fitted, info = with_model(study, model)
    if fitted.failure:
        raise HeldoutError(f"The {side} gave no predictions. {fitted.failure}")
    return fitted, info
