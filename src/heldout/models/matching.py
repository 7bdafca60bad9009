"""A column's values as a model's own levels. A file cannot say whether 10 was a number or a label."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.models.levels import Levels
from heldout.schema import words
from heldout.schema.privacy import revealed
from heldout.tables.table import NO_ORIGIN, Table, column_of

_TRUTH = {"true": 1, "false": 0}
WAY_OUT = "Write the values as in its training, or give its predictions as `prediction`."
_MISSING_TO_PANDAS = {"NA", "N/A", "n/a", "None"}  # and levels to us


@dataclass(frozen=True)
class Matched:
    distinct: Sequence[Any]  # None stands for a missing value
    codes: Ints  # for each row, its place in `distinct`
    known: Levels
    faults: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def values(self) -> Any:
        filled = (self.known.missing if value is None else value for value in self.distinct)
        return np.fromiter(filled, object)[self.codes]

    def to_list(self) -> list[Any]:
        return [self.distinct[code] for code in self.codes]

    def to_pandas(self, as_category: bool) -> Any:
        import pandas as pd

        column = pd.Series(self.values, dtype=object)
        if as_category:
            levels = dict.fromkeys(
                value for value in (*self.known.values, *self.distinct) if value is not None
            )
            return column.astype(pd.CategoricalDtype(list(levels), self.known.is_ordered))
        return column if self.known.missing is None else column.infer_objects()


def spelling(value: Any) -> Any:
    """What a value shares with every other way to write it: 1, 1.0, "01" and True are one."""
    text = str(value).strip()
    with suppress(InvalidOperation):
        if (number := Decimal(text)).is_finite():
            return number
    return _TRUTH.get(text.lower(), text.removesuffix(" 00:00:00"))


def matched_share(table: Table, name: str, levels: Sequence[Any]) -> float:
    cells = {spelling(cell) for cell in _cells(table, name)[0] if cell is not None}
    return len(cells.intersection(map(spelling, levels))) / max(1, len(cells))


def match_levels(table: Table, name: str, known: Levels) -> Matched:
    cells, read, codes = _cells(table, name)
    exact, alike = {str(level): level for level in known.values}, dict[Any, list[Any]]()
    for level in known.values:
        alike.setdefault(spelling(level), []).append(level)
    distinct, is_new, faults = list[Any](), np.zeros(len(cells), np.bool_), []
    for at, (cell, value) in enumerate(zip(cells, read, strict=True)):
        if cell is None:
            found = [None]
        elif isinstance(cell, str) and cell in exact:
            found = [exact[cell]]
        else:
            found = alike.get(spelling(cell)) or (alike.get(spelling(value), []) if value is not None else [])
        if len(found) > 1:
            faults.append(f"A value of '{name}' could be any of its levels {_some(found)}. {WAY_OUT}")
        if not found and value is not None and cell not in _MISSING_TO_PANDAS:
            found, is_new[at] = [_new_level(value, known)], True
        distinct.append(found[0] if found else None)
    if is_new.any() and all(new or level is None for level, new in zip(distinct, is_new, strict=True)):
        faults.append(
            f"No value of '{name}' is among its levels: it knows {_some(known.values)}, and the column "
            f"starts with {table.first_value(name)}. {WAY_OUT}"
        )
    notes = []
    if any(level != value for level, value in zip(distinct, read, strict=True)):
        notes.append(f"The values of {name} were matched to the model's own levels.")
    if rows := int(is_new[codes].sum()):
        notes.append(f"The model does not know the level of {name} in {words.count(rows, 'row')}.")
    return Matched(distinct, codes, known, tuple(faults[:1]), tuple(notes))


def ways_to_write(table: Table, name: str, known: Levels) -> Iterator[Matched]:
    """As strings, for a model that does not list its levels. The first is as the table has them."""
    cells, _, codes = _cells(table, name)
    seen = []
    for write in (str, str.strip, _whole, _decimal, _truth, str.lower, str.upper):
        distinct = [None if cell in (None, "") else write(_text(cell)) for cell in cells]
        if distinct not in seen:
            seen.append(distinct)
            yield Matched(distinct, codes, known)


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _whole(text: str) -> str:
    number = spelling(text)
    return str(int(number)) if _is_whole(number) else text


def _decimal(text: str) -> str:
    number = spelling(text)
    return text if isinstance(number, str) else str(float(number))


def _truth(text: str) -> str:
    return str(bool(spelling(text))) if spelling(text) in (0, 1) else text


def _is_whole(number: Any) -> bool:
    return not isinstance(number, str) and abs(number) < 2**63 and number == int(number)


def _new_level(value: Any, known: Levels) -> Any:
    """Of the type that the known ones have, if it can be."""
    if known.are_strings:
        return _text(value)
    number = spelling(value)
    return value if isinstance(number, str) else int(number) if _is_whole(number) else float(number)


def _cells(table: Table, name: str) -> tuple[list[Any], list[Any], Ints]:
    """The distinct cells as they were written, where that was kept; each as it was read; and each row's."""
    read, written = table.column(name), (table.origin or NO_ORIGIN).written
    cells = column_of(written, name) if name in written.columns else read
    ranks = cells.rank("dense").fill_null(0).to_numpy()
    _, firsts, codes = np.unique(ranks, return_index=True, return_inverse=True)
    return cells.gather(firsts).to_list(), read.gather(firsts).to_list(), codes


def _some(levels: Sequence[Any]) -> str:
    return revealed(words.listing([repr(level) for level in levels], 3))
