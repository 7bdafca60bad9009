"""Which task a job is for."""

from collections.abc import Iterable
from dataclasses import replace

from heldout.jobs.given import Given
from heldout.models.build import find_model
from heldout.models.kinds import only_classifies
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.settings import Settings
from heldout.schema.terms import TaskName
from heldout.tables.formula import parse_formula
from heldout.tables.table import Table
from heldout.tasks import TASKS, Task

_NEEDS = {
    "mase": "a forecast: `time`, with `series` or `horizon`",
    "pinball": "the `quantile` that is predicted",
}


def check_settings(settings: Settings, given: Given) -> None:
    """A slip in these should not wait for the reading and fitting."""
    _check_metrics(settings, TASKS[_asked(settings, given) or "regression"](given.metric).asked(settings))
    if settings.cost:
        parse_formula(settings.cost, "cost")


def with_models_found(given: Given, settings: Settings, names: Iterable[str]) -> Given:
    """Saved models are opened before the split, since a classifier decides the task."""
    found = {
        name: find_model(given.models[name], trust=settings.trust_model, may_import=name in given.may_import)
        for name in names
        if given.models.get(name) is not None
    }
    return replace(given, found=found)


def choose_task(table: Table, settings: Settings, given: Given) -> Task:
    """As yet it has not met the table's classes. Numbers mean regression, unless something says otherwise."""
    is_classes = holds_labels(table, settings.target or "") or any(map(only_classifies, given.found.values()))
    task = TASKS[_asked(settings, given) or ("classification" if is_classes else "regression")](given.metric)
    task = task.asked(settings)
    _check_metrics(settings, task)
    return task


def holds_labels(table: Table, name: str) -> bool:
    return table.types[name] in {"category", "text"} and bool(table.column(name).count())


def _asked(settings: Settings, given: Given) -> TaskName | None:
    if settings.task or settings.for_classes:
        return settings.task or "classification"
    named = {settings.metric, *(limit.quantity for limit in settings.limits)}
    named -= {given.metric.name, given.metric.name.lower()} if given.metric else set()
    return "classification" if named & set(TASKS["classification"]().metrics) else None


def _check_metrics(settings: Settings, task: Task) -> None:
    for name in {settings.metric, *(limit.quantity for limit in settings.limits)} - set(task.metrics):
        if name in _NEEDS:
            raise HeldoutError(f"The metric {name} needs {_NEEDS[name]}.")
    if "metric" in settings.model_fields_set and settings.metric not in task.metrics:
        is_of_other = any(settings.metric in other().metrics for other in TASKS.values())
        raise HeldoutError(
            f"The setting `metric` cannot be '{settings.metric}'{f' in a {task.name}' * is_of_other}. "
            + suggestion(settings.metric, task.metrics)
        )
    settings.check_limits(task.metrics)
