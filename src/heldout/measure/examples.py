"""Rows and cells as a report shows them."""

from collections.abc import Sequence

from heldout._arrays import Ints
from heldout.measure.split_table import SplitTable
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.data import ExampleRow
from heldout.tables.table import Table

_COLUMNS = 12
_CHARACTERS = 120


def example_rows(
    study: SplitTable, rows: Sequence[int] | Ints, first: Sequence[str] = (), most: int | None = _COLUMNS
) -> list[ExampleRow]:
    """Rows to show, with the `first` columns leading. None at all when the data is private."""
    if not study.settings.examples:
        return []
    table = study.table
    labels = [name for name, kind in table.types.items() if kind in {"text", "time"}][:2]
    columns = list(dict.fromkeys([*first, *labels, *study.inputs]))[:most]
    return [
        ExampleRow(
            place=table.places.describe(row), values={name: shown_cell(table, row, name) for name in columns}
        )
        for row in map(int, rows)
    ]


def with_telling_columns(m: Measurements) -> Measurements:
    """The worst rows come with every input. They keep a label, their slices' columns and the most important ones."""
    field, part = ("errors", m.errors) if m.errors else ("doubtful_labels", m.doubtful_labels)
    if part is None or not part.worst:
        return m
    held = list(part.worst[0].values)
    labels = [name for name in held if m.data.columns[name].type in {"text", "time"}][:1]
    sliced = m.slices[0].columns if m.slices else ()
    ranked = sorted(m.importance, key=lambda name: -m.importance[name].mean)
    columns = [name for name in dict.fromkeys([*labels, *sliced, *ranked, *held]) if name in held][:_COLUMNS]
    worst = [row.model_copy(update={"values": {c: row.values[c] for c in columns}}) for row in part.worst]
    return m.model_copy(update={field: part.model_copy(update={"worst": tuple(worst)})})


def shown_cell(table: Table, row: int, column: str) -> str:
    value = table.value(column, int(row))
    text = "" if value is None else words.exact(value) if isinstance(value, float) else str(value)
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"
