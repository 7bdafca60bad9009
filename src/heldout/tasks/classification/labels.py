"""From a column of labels to classes."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from heldout._arrays import Floats, Ints
from heldout.measure.column_names import names_a_person
from heldout.models.classes import Classes, label_key
from heldout.models.plain import plain_frame
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.privacy import revealed
from heldout.tables.table import Table

MOST_CLASSES = 200
_MOST_CELLS = 50_000_000  # rows times classes; several arrays of that size are held at once
UNKNOWN, MISSING = -2, -1  # in place of a class's position

# The negative and the positive label of the usual pairs.
_CONVENTIONS = (
    *(("0", "1"), ("-1", "1"), ("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")),
    *(("negative", "positive"), ("neg", "pos"), ("absent", "present"), ("-", "+")),
)


def count_labels(table: Table, name: str) -> Counter[Any]:
    """Each label as the user's data has it, with its rows. Refuses a column that holds no classes."""
    if table.types[name] == "time":
        raise HeldoutError(
            f"The target column '{name}' holds dates, such as {table.first_value(name)}. "
            "Name a column of numbers or of classes."
        )
    column = plain_frame(table, [name], keeps_strings=True).to_series().alias("label").drop_nulls()
    if (distinct := column.n_unique()) > 10 * MOST_CLASSES:
        raise _too_many(name, distinct, column)
    return Counter(dict(column.value_counts().iter_rows()))


def classes_of(counts: Counter[Any], name: str, positive: str | None) -> tuple[Classes, list[str]]:
    """With notes on what was decided. Labels that differ only in how they are typed are one class."""
    spellings: dict[str, list[Any]] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], str(label))):
        spellings.setdefault(label_key(label), []).append(label)
    rows = {each[0]: sum(counts[label] for label in each) for each in spellings.values()}
    if len({isinstance(label, str) for label in rows}) > 1:  # Partitions may differ in their types.
        rows = {str(label): count for label, count in rows.items()}
    values = sorted(rows)
    _check_count(name, values, sum(rows.values()))
    classes = Classes(tuple(map(_name, values)), tuple(values))
    notes = [
        f"In {name}, {revealed(words.listing([repr(label) for label in each]))} are taken for one class."
        for each in spellings.values()
        if len(each) > 1
    ]
    at, why = _positive(classes, [rows[value] for value in values], name, positive)
    if at is not None and why:
        notes.append(f"The positive class is {classes.names[at]}, {why}. `positive` chooses the other.")
    return Classes(classes.names, classes.values, at), notes


def are_personal(classes: Classes, name: str) -> bool:
    return len(classes) > 2 and (
        names_a_person(name) or any(re.search(r"\w@\w", each) for each in classes.names)
    )


def positions_in(table: Table, name: str, classes: Classes) -> Ints:
    """Each row's class, or else `MISSING` or `UNKNOWN`."""
    column = table.column(name)
    labels = column.drop_nulls().unique()
    found = [UNKNOWN if (at := classes.find(label)) is None else at for label in labels]
    if not found:
        return np.full(len(column), MISSING)
    return column.replace_strict(labels, found, default=MISSING, return_dtype=pl.Int64).to_numpy()


def as_certainties(table: Table, name: str, classes: Classes) -> Floats:
    """A column of labels. An empty cell gives NaN."""
    positions = positions_in(table, name, classes)
    if len(stray := np.flatnonzero(positions == UNKNOWN)):
        row = int(stray[0])
        raise HeldoutError(
            f"'{name}' has {revealed(repr(table.value(name, row)))} at {table.places.describe(row)}, which is none "
            f"of the target's classes: {revealed(words.listing(classes.names, 8))}."
        )
    values = classes.encode(positions)
    values[positions == MISSING] = np.nan
    return values


def _name(value: Any) -> str:
    if isinstance(value, float):
        return words.exact(value)
    text = " ".join(str(value).split())
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"" else text


def _check_count(name: str, values: Sequence[Any], rows: int) -> None:
    if not values:
        raise HeldoutError(f"The target column '{name}' is empty. Name another.")
    if len(values) == 1:
        raise HeldoutError(
            f"The target '{name}' has a single class, {revealed(repr(values[0]))}, so there is nothing to tell "
            "apart. Give rows of at least two."
        )
    if len(values) > MOST_CLASSES or (len(values) > 2 and 2 * len(values) > rows):
        raise _too_many(name, len(values), pl.Series(values))
    if len(values) > 2 and len(values) * rows > _MOST_CELLS:
        raise HeldoutError(
            f"{rows:,} rows times {len(values):,} classes is over the limit of {_MOST_CELLS:,}. "
            "Audit a sample of the rows, or join the rarest classes."
        )


def _too_many(name: str, count: int, labels: pl.Series) -> HeldoutError:
    way_out = (
        "If it is an amount, its task is regression."
        if labels.dtype.is_numeric()
        else "Join the rarest, or name another column. If it should hold numbers, see how they are written."
    )
    return HeldoutError(
        f"The target '{name}' has {count:,} different values, such as {revealed(repr(str(labels[0])[:40]))}. "
        f"That is too many classes: the limit is {MOST_CLASSES}, and half as many as there are rows. {way_out}"
    )


def _positive(classes: Classes, rows: Sequence[int], name: str, given: str | None) -> tuple[int | None, str]:
    if len(classes) > 2:
        return None, ""
    if given is not None:
        if (at := classes.find(given)) is None:
            raise HeldoutError(
                f"`positive` is '{given}', which is no class of '{name}'. {suggestion(given, classes.names)}"
            )
        return at, ""
    for negative, positive in _CONVENTIONS:
        if classes.find(negative) is not None and (at := classes.find(positive)) is not None:
            return at, "by convention"
    if rows[0] == rows[1]:
        return 1, "the later of two that are equally common"
    return int(rows[1] < rows[0]), "the rarer one"
