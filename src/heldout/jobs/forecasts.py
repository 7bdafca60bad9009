"""The steps of preparing a study that only a forecast takes."""

from dataclasses import replace

import numpy as np

from heldout._arrays import Bools
from heldout.measure.past import Past
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.settings import Settings
from heldout.split.plan import Split
from heldout.split.timeline import Timeline, backtest_split, without_horizon
from heldout.tables import Table


def forecast_split(table: Table, settings: Settings, split: Split, timeline: Timeline) -> Split:
    """A split by time leaves the horizon out, and predictions that were made already are taken as a backtest."""
    if split.kind == "time":
        return without_horizon(split, timeline)
    predicted = [
        table.column(name).is_not_null() for name in settings.prediction_columns if name in table.types
    ]
    is_test: Bools = np.zeros(len(table), np.bool_)
    is_test[split.test] = True
    if timeline.has_origin is not None and predicted and split.kind in {"none", "given"}:
        is_test &= timeline.has_origin
    elif split.kind == "none" and (steps := timeline.steps[np.any(predicted, axis=0)]).size:
        is_test &= timeline.steps >= steps.min()
    else:
        return split
    return backtest_split(timeline, is_test) if is_test.any() else split


def with_past(study: Study, timeline: Timeline) -> Study:
    settings = study.settings
    past = Past(timeline, study.actual, study.split, settings.season, settings.quantile)
    task = study.task.looking_back(past, study.weights(np.arange(len(study.table))))
    return replace(study, past=past, task=task, table=study.table.noting(*_notes(study, past)))


def _notes(study: Study, past: Past) -> list[str]:
    line, settings = past.timeline, study.settings
    notes = []
    if not line.step.is_even:
        notes.append(
            f"The values of {settings.time} are not evenly spaced, so each distinct one counts as a step."
        )
    if missing := past.history.missing_steps:
        notes.append(
            f"{words.count(missing, 'step is', 'steps are')} missing within the series, and not taken for 0. "
            "A baseline that would need one uses the value before it, or that of the season before."
        )
    if not (settings.horizon or settings.origin):
        notes.append("No `horizon` was given, so each value is taken to be predicted 1 step before.")
    if settings.horizon and settings.origin and settings.horizon != line.horizon:
        notes.append(f"`horizon` had no effect: by the origins it is {words.count(line.horizon, 'step')}.")
    if settings.horizon and not settings.origin and settings.horizon != line.horizon:
        notes.append(
            f"A `horizon` of {settings.horizon} is taken as whole weeks: {line.step.length(line.horizon)}."
        )
    if study.split.kind == "origins" and not settings.origin:
        notes.append("The rows before the first prediction are taken as the history.")
    return notes + _notes_on_split(study, line)


def _notes_on_split(study: Study, line: Timeline) -> list[str]:
    train, test = study.split.folds[-1]
    if not len(train):
        return []
    notes = []
    if new := len(np.setdiff1d(line.series[test], line.series[train])):
        notes.append(f"{words.count(new, 'series is', 'series are')} new in the test, with no training row.")
    last, first_known = line.steps[train].max(), line.known_until[test].min()
    if study.split.kind == "time" and line.horizon > 1 and not study.settings.origin:
        notes.append(
            f"Training ends at least {line.step.length(line.horizon)} before the first test row, "
            "which is when that row is predicted."
        )
    elif study.split.kind != "origins" and first_known < last < line.steps[test].min():
        notes.append(
            f"Training ends less than the horizon before the test, so the test's first "
            f"{line.step.length(last - first_known)} had a model that could not yet have been fitted."
        )
    return notes
