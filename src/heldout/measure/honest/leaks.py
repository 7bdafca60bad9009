"""Inputs that give the target away, as the task finds them, and the columns to drop for it."""

from heldout.measure.honest.columns.sample import FEWEST_ROWS
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.leaks import Leak, columns_to_drop, leak_threshold

_MOST_ALTERNATIVES = 3


def measure_leaks(study: Study) -> tuple[Leak, ...]:
    if len(study.table) < FEWEST_ROWS:
        raise CannotMeasureError(f"It takes {FEWEST_ROWS} rows to tell a leak from chance.")
    return study.task.leaks(study)


def leaked_columns(study: Study) -> list[tuple[str, ...]]:
    """For each leak, the inputs that must go."""
    return [] if study.is_cleared else [leak.to_drop for leak in alarming(study, study.task.leaks(study))]


def drop_choices(study: Study) -> list[tuple[str, ...]]:
    """Every column that the remedy drops; then other sets, each of which could be dropped instead."""
    leaks = alarming(study, study.task.leaks(study))
    choices = [columns_to_drop(leaks)] if leaks else []
    for leak in (leak for leak in leaks if leak.breakers):
        others = columns_to_drop(other for other in leaks if other is not leak)
        for instead in (*((name,) for name in leak.breakers), leak.columns):
            if {*others, *instead} not in map(set, choices):
                choices.append(tuple(dict.fromkeys(others + instead)))
    return choices[: 1 + _MOST_ALTERNATIVES]


def looks_ahead(study: Study, columns: tuple[str, ...]) -> bool:
    """Whether one of these is made from values of the target that were not yet known."""
    return any(leak.reach and leak.columns[0] in columns for leak in study.task.leaks(study))


def alarming(study: Study, leaks: list[Leak] | tuple[Leak, ...]) -> list[Leak]:
    return [leak for leak in leaks if leak.is_alarming(leak_threshold(study.settings))]
