"""Which of the table's columns a user's model gets, and in what order."""

from collections.abc import Sequence

import numpy as np

from heldout.models.adapter import Needs
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.tables.table import Table, fold_name

_NAMES_LISTED = 12


def match_columns(model: str, needs: Needs, table: Table, inputs: Sequence[str]) -> dict[str, str]:
    """The table's name for each column, and the model's."""
    if needs.names is not None:
        labels = _by_name(model, needs.names, needs.ignored, table, inputs)
    elif needs.count is not None:
        labels = {name: name for name in _by_count(model, needs.count, table, inputs)}
    else:
        usable = [name for name in inputs if needs.reads_text or table.types[name] in ("number", "category")]
        labels = {name: name for name in usable}
    if not labels:
        raise HeldoutError(f"The model {model} can read no column of {table.source}. Check `drop`.")
    return labels


def _by_name(
    model: str, names: Sequence[str], ignored: frozenset[str], table: Table, inputs: Sequence[str]
) -> dict[str, str]:
    alike: dict[str, list[str]] = {}
    for column in table.types:
        alike.setdefault(fold_name(column), []).append(column)
    is_array = table.native is not None and isinstance(table.native.data, np.ndarray)
    if is_array and len(names) == len(inputs) and not any(fold_name(name) in alike for name in names):
        return dict(zip(inputs, names, strict=True))  # an array has only its order to go by

    labels = {}
    for name in names:
        found = [name] if name in table.types else alike.get(fold_name(name), [])
        if len(found) != 1 or found[0] in labels:
            if name in ignored:
                continue
            raise HeldoutError(
                f"The model {model} was fitted on a column '{name}', which {table.source} does not have. "
                + suggestion(name, [column for column in inputs if column not in names] or inputs)
            )
        if found[0] not in inputs and name not in ignored:
            raise HeldoutError(
                f"The model {model} was fitted on the column '{found[0]}', which is not an input here: it is "
                "the `target`, `weight`, `baseline` or `prediction`, marks the split, or is in `drop`. "
                "Change that setting, name the model's columns in `inputs`, or fit it without this one."
            )
        labels[found[0]] = name
    return labels


def _by_count(model: str, count: int, table: Table, inputs: Sequence[str]) -> Sequence[str]:
    """An array of numbers cannot have held the columns that are not numbers."""
    for types in (("number", "category", "text", "time"), ("number", "category"), ("number",)):
        columns = [name for name in inputs if table.types[name] in types or name in table.dated_numbers]
        if len(columns) == count:
            return columns
    listed = ", ".join(f"'{name}'" for name in inputs[:_NAMES_LISTED])
    more = " and more" if len(inputs) > _NAMES_LISTED else ""
    raise HeldoutError(
        f"The model {model} was fitted on {count} columns without names, but {table.source} has "
        f"{len(inputs)} inputs: {listed}{more}. "
        "Give exactly its columns, in its order; `drop` leaves others out."
    )
