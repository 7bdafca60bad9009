"""Predictions that stand in columns: labels, scores or probabilities."""

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout.models.class_labels import (
    certainties,
    codes_of,
    columns_by_name,
    numbered_columns,
    position,
    quoted,
)
from heldout.models.classes import Answers, Classes, squashed
from heldout.models.shares import (
    METRICS_OF_ORDER,
    are_shares,
    are_shares_with_strays,
    checked_shares,
    plain_cutoff,
    stray_error,
)
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.settings import Settings
from heldout.tables.table import Table
from heldout.tasks.classification.labels import MISSING, positions_in

_SPELLINGS = 10  # for each class; a column with more distinct numbers holds no labels


def answers_in(table: Table, name: str, classes: Classes, settings: Settings) -> Answers:
    """What the predictions are. It is decided once, so that every partition is read alike."""
    answers = _found_in(table, name, classes, settings)
    if answers.form == "scores" and settings.metric not in METRICS_OF_ORDER:
        values = np.column_stack(list(_columns_by_class(table, name, classes, settings).values()))
        if are_shares_with_strays(values):
            raise stray_error(
                values, f"The predictions in '{name}'", table.places.describe, may_be_scores=True
            )
    return answers.cut_at(settings.cutoff)


def read_column(table: Table, name: str, classes: Classes, answers: Answers, settings: Settings) -> Floats:
    """For every row of the table. With `probability`, `name` is any of its columns."""
    if answers.form == "labels":
        return _read_labels(table, name, classes, answers)
    given = _columns_by_class(table, name, classes, settings)
    values = np.column_stack(list(given.values())) if len(given) > 1 else next(iter(given.values()))
    if answers.form == "probabilities":
        source = _source(name, settings)
        if are_shares_with_strays(values):
            raise stray_error(
                values, f"The predictions in {source}", table.places.describe, may_be_scores=False
            )
        values = checked_shares(values, f"The probabilities in {source}")
    if values.ndim == 1:
        if classes.positive not in given:
            values = 1 - values if answers.form == "probabilities" else -values
    elif classes.positive is not None:
        ours, other = values[:, classes.positive], values[:, 1 - classes.positive]
        values = ours if answers.form == "probabilities" else ours - other
    return squashed(values) if answers.form == "scores" else values


def read_practice(table: Table, name: str, classes: Classes, model: Answers, settings: Settings) -> Floats:
    """The `baseline` column, to be scored as the model is."""
    alone = settings.model_copy(update={"probability": {}})
    answers = _found_in(table, name, classes, alone)
    if answers.form == "scores" and model.form == "probabilities":
        raise HeldoutError(
            f"The baseline '{name}' has values outside 0 to 1, so it cannot be set against probabilities. "
            "Give it as probabilities, or as the classes that it leads to."
        )
    values = read_column(table, name, classes, answers, alone)
    if answers.form == "labels" or answers.form == model.form == "probabilities":
        return values
    if model.form == "labels":
        return np.where(np.isnan(values), np.nan, values >= answers.cutoff)
    return _recut(values, answers.cutoff, model.cutoff)


def wide_name(name: str) -> str:
    """Where the table's frame keeps an array with a column for each class. It is no column of the table."""
    return f"{name} by class"


def wide_columns(table: Table, name: str) -> pl.DataFrame | None:
    is_wide = wide_name(name) in table.frame.columns and wide_name(name) not in table.types
    return table.frame[wide_name(name)].struct.unnest() if is_wide else None


def _columns_by_class(table: Table, name: str, classes: Classes, settings: Settings) -> dict[int, Floats]:
    """By the position of each one's class. One column that says nothing of its class is the positive one's."""
    if name in settings.probability.values():
        given = _named_columns(table, classes, settings)
    elif (wide := wide_columns(table, name)) is not None:
        if wide.width != len(classes) and _is_numbered(wide):
            raise HeldoutError(
                f"The predictions have {wide.width} columns, and the target has {len(classes)} classes: "
                f"{quoted(classes.names)}. Give one column for each class, in that order."
            )
        positions = columns_by_name(wide.columns, classes, "The frame of predictions")
        given = {at: column.to_numpy() for at, column in zip(positions, wide, strict=True)}
    else:
        given = {classes.positive or 0: table.numbers(name)}
    if len(classes) > 2 and (lacking := [each for at, each in enumerate(classes.names) if at not in given]):
        raise HeldoutError(
            f"No probability is given for {quoted(lacking)}. With three classes or more, each needs a column, "
            "even if it holds only 0."
        )
    return dict(sorted(given.items()))


def _is_numbered(wide: pl.DataFrame) -> bool:
    return wide.columns == numbered_columns(wide.width)


def _found_in(table: Table, name: str, classes: Classes, settings: Settings) -> Answers:
    if name in settings.probability.values():
        return Answers()
    if (wide := wide_columns(table, name)) is None:
        labels = table.column(name).drop_nulls().unique()
        codes = codes_of(labels.to_list(), classes) if len(labels) <= _SPELLINGS * len(classes) else None
        if codes is not None or table.types[name] != "number":
            return Answers("labels", codes=codes or (), is_guess=bool(codes))
        if len(classes) > 2:
            stray = next(label for label in labels.sort() if position(label, classes) is None)
            raise HeldoutError(
                f"'{name}' holds numbers such as {quoted([stray])}, and the target has {len(classes)} classes: "
                f"{quoted(classes.names)}. Give a column of those, or one for each with `probability`."
            )
    given = list(_columns_by_class(table, name, classes, settings).values())
    answers = Answers(is_unnamed=wide is None or _is_numbered(wide))
    if all(map(are_shares, given)):
        return answers
    if len(given) > 1:
        return answers._replace(form="scores")
    share = np.mean(positions_in(table, settings.target or "", classes) == classes.positive)
    return answers._replace(form="scores", cutoff=plain_cutoff(given[0], float(share)))


def _named_columns(table: Table, classes: Classes, settings: Settings) -> dict[int, Floats]:
    given = {}
    for label, name in settings.probability.items():
        if (at := position(label, classes)) is None:
            raise HeldoutError(
                f"`probability` names the class '{label}', which no row of '{settings.target}' has. "
                + suggestion(label, classes.names)
            )
        if at in given:
            raise HeldoutError(f"`probability` names the class '{classes.names[at]}' twice. Name it once.")
        if table.column(name).count():  # A partition may have none.
            table.need_numbers(name, "probability")
        given[at] = table.numbers(name)
    return given


def _read_labels(table: Table, name: str, classes: Classes, answers: Answers) -> Floats:
    column = table.column(name)
    labels = column.drop_nulls().unique(maintain_order=True)
    found = [position(label, classes, answers.codes) for label in labels]
    if None in found:
        stray = labels[found.index(None)]
        raise HeldoutError(
            f"'{name}' has {quoted([stray])} at {table.places.describe(column.index_of(stray) or 0)}, which is "
            f"none of the target's classes: {quoted(classes.names)}. Write it as one of them, or leave it empty."
        )
    if not found:
        return certainties(np.full(len(column), MISSING), classes)
    positions = column.replace_strict(labels, found, default=MISSING, return_dtype=pl.Int64)
    return certainties(positions.to_numpy(), classes)


def _recut(values: Floats, own: float, wanted: float) -> Floats:
    """In the same order, and on the side of `wanted` that they were of `own`."""
    return np.interp(values, [0, own, 1], [0, wanted, 1])


def _source(name: str, settings: Settings) -> str:
    return ", ".join(f"'{each}'" for each in settings.probability.values() or [name])
