"""Rows and cells as a report shows them."""

from collections.abc import Sequence

from heldout._arrays import Ints
from heldout.measure.split_table import SplitTable
from heldout.schema import words
from heldout.schema.data import ExampleRow
from heldout.tables.table import Table

_COLUMNS = 12
_CHARACTERS = 120


def example_rows(
    study: SplitTable, rows: Sequence[int] | Ints, first: Sequence[str] = ()
) -> list[ExampleRow]:
    """Rows to show, with the `first` columns leading. None at all when the data is private."""
    if not study.settings.examples:
        return []
    table = study.table
    labels = [name for name, kind in table.types.items() if kind in {"text", "time"}][:2]
    columns = list(dict.fromkeys([*first, *labels, *study.inputs]))[:_COLUMNS]
    return [
        ExampleRow(
            place=table.places.describe(row), values={name: shown_cell(table, row, name) for name in columns}
        )
        for row in map(int, rows)
    ]


def shown_cell(table: Table, row: int, column: str) -> str:
    value = table.value(column, int(row))
    text = "" if value is None else words.exact(value) if isinstance(value, float) else str(value)
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"
