"""Propose settings from what discovery finds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.jobs.choice import choose_task
from heldout.jobs.given import NOTHING
from heldout.jobs.loading import RowFilter, check_columns, with_columns_of
from heldout.measure.honest.discovery import groupings, time_evidence
from heldout.measure.honest.ids import id_columns
from heldout.measure.honest.leaks import leaked_columns
from heldout.measure.honest.panels import measure_panel
from heldout.measure.honest.places import coordinates
from heldout.measure.sampler import Sampler
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.draft import Proposal
from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.schema.settings import Settings
from heldout.schema.splitting import ROW_ORDER
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.tables import Table, read_table


def draft_settings(data: Any, settings: Settings) -> list[Proposal]:
    study = _study(data, settings)
    guess = "" if settings.target else " This is a guess, from its place and its values."
    given = settings.model_dump(mode="json", include=set(Reading.model_fields), exclude_unset=True)
    return [
        Proposal(setting="target", value=study.target, why=f"The column to predict.{guess}"),
        *(Proposal(setting=name, value=value, why=_meaning(name)) for name, value in given.items()),
        *_task(study),
        *_honesty(study),
        *(
            Proposal(setting=name, value=value, why=_meaning(name), active=False)
            for name, value in {**_worth_setting(study), "fail_on": "warn"}.items()
        ),
    ]


def _study(data: Any, settings: Settings) -> Study:
    table = read_table(data, settings, target=settings.target)
    settings = settings.model_copy(update={"target": settings.target or _likely_target(table)})
    settings = with_columns_of(table, settings)
    task = choose_task(table, settings, NOTHING)
    check_columns(table, settings, task)
    usable = RowFilter(table)
    usable.drop_without(settings.target)
    table = usable.table()
    task, rows = task.meeting(table, settings)[0], np.arange(len(table))
    inputs = tuple(name for name in table.types if name != settings.target)
    split = Split("none", (Fold(rows[:0], rows),))
    return Study(
        settings=settings, table=table, split=split, inputs=inputs, sampler=Sampler(settings.seed), task=task
    )


def _likely_target(table: Table) -> str:
    """A last column of two labels, or else the last of numbers, or else the last category."""
    numbers, categories = (
        [name for name, kind in table.types.items() if kind == wanted] for wanted in ("number", "category")
    )
    last = table.frame.columns[-1]
    if last in categories and table.column(last).drop_nulls().n_unique() == 2:
        return last
    if not (numbers or categories):
        raise HeldoutError(f"{table.source} has no column of numbers or of classes to predict.")
    return (numbers or categories)[-1]


def _task(study: Study) -> Iterator[Proposal]:
    found = study.task.described(study)
    if found.get("has_two_values"):
        why = f"{study.target} has only two values. If they are classes, use this."
        yield Proposal(setting="task", value="classification", why=why, active=False)
    if classes := found.get("classes"):
        yield Proposal(
            setting="task", value="classification", why=f"The classes are {words.listing(classes, 8)}."
        )
    if positive := found.get("positive"):
        yield Proposal(setting="positive", value=positive, why="The class to detect.")


def _worth_setting(study: Study) -> dict[str, Any]:
    """Examples, to fill in."""
    classes = study.task.classes
    if classes is None:
        return {"unit": "dollars", "model": "boosting", "metric": "mae"}
    costs = {"miss_cost": 5, "false_alarm_cost": 1} if len(classes) == 2 else {}
    return {**costs, "model": "boosting", "metric": "auc"}


def _honesty(study: Study) -> Iterator[Proposal]:
    time = found.column if (found := time_evidence(study)) else None
    if time:
        what = "The order of the rows" if time == ROW_ORDER else time
        why = f"{what} looks like the time. Keep this if the model will predict later rows: they become the test."
        yield Proposal(setting="time", value=time, why=why)
    timed = replace(study, settings=study.settings.model_copy(update={"time": time}))
    if panel := measure_panel(timed) if time in study.table.types else None:
        why = f"Each has one row for each {time}. For a forecast, use this, and set `horizon` to its steps ahead."
        yield Proposal(setting="series", value=panel.columns, why=why, active=False)
    keys = [grouping for grouping in groupings(study) if grouping.source == "key"]
    for key in keys:
        why = f"Rows with the same {'part of ' * bool(key.part)}{words.listing(key.columns)} look like one thing."
        why += (
            ' To test on new ones, add split = "group".'
            if time
            else " Keep this if the model will meet new ones."
        )
        setting, value = ("close", [f"{key.columns[0]}={key.part}"]) if key.part else ("same", [*key.columns])
        is_series = panel is not None and panel.columns == key.columns
        yield Proposal(setting=setting, value=value, why=why, active=key is keys[0] and not is_series)
    if pair := coordinates(study):
        why = f'{words.listing(pair)} look like coordinates. To test on new areas, use this with split = "space".'
        yield Proposal(setting="location", value=pair, why=why, active=False)
    leaks = list(dict.fromkeys(name for columns in leaked_columns(study) for name in columns))
    ids = [
        name for name in id_columns(study) if name in study.inputs_of("number") and name not in {time, *leaks}
    ]
    reasons = [f"The answer can be read, or nearly, from {words.listing(leaks)}."] * bool(leaks)
    reasons += [f"Rows are only numbered by {words.listing(ids)}."] * bool(ids)
    why = " ".join(["Columns that are no input of the model.", *reasons])
    yield Proposal(setting="drop", value=leaks + ids, why=why, active=bool(reasons))
    if not keys:
        copies = [g for g in groupings(study) if g.source == "copies"]
        seen = "Some rows are copies of others; this keeps them together." if copies else _meaning("same")
        yield Proposal(
            setting="same", value=copies[0].columns if copies else [], why=seen, active=bool(copies)
        )


def _meaning(setting: str) -> str:
    return Settings.model_fields[setting].description or ""
