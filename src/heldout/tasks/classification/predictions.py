"""Predictions that stand in columns: labels, scores or probabilities."""

import numpy as np

from heldout._arrays import Floats
from heldout.models.classes import Answers, Classes, squashed
from heldout.schema.settings import Settings
from heldout.schema.terms import Form
from heldout.tables.table import Table
from heldout.tasks.classification.labels import UNKNOWN, as_certainties, positions_in


def form_of(table: Table, name: str, classes: Classes, settings: Settings) -> Form:
    if table.types[name] != "number" or len(classes) > 2:
        return "labels"
    values = table.numbers(name)
    if table.column(name).drop_nulls().n_unique() <= 2 and UNKNOWN not in positions_in(table, name, classes):
        return "labels"
    return "probabilities" if np.nanmin(values) >= 0 and np.nanmax(values) <= 1 else "scores"


def read_column(table: Table, name: str, classes: Classes, answers: Answers, settings: Settings) -> Floats:
    """For every row of the table."""
    if answers.form == "labels":
        return as_certainties(table, name, classes)
    values = table.numbers(name)
    return squashed(values) if answers.form == "scores" else values


def answers_in(table: Table, name: str, classes: Classes, settings: Settings) -> Answers:
    form = form_of(table, name, classes, settings)
    return Answers(form) if settings.cutoff is None else Answers(form, settings.cutoff)


def read_practice(table: Table, name: str, classes: Classes, model: Answers, settings: Settings) -> Floats:
    """The `baseline` column, to be scored as the model is."""
    return read_column(table, name, classes, Answers(form_of(table, name, classes, settings)), settings)
