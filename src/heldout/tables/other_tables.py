"""Leave out a second table that stands beneath the first or beside it."""

from dataclasses import replace

import numpy as np
import polars as pl

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.tables.cells import Cells, as_text, listed, matching
from heldout.tables.markers import AMONG_NUMBERS
from heldout.tables.shape import count_filled, is_figure, is_word
from heldout.tables.table import fold_name

_ROWS_LOOKED_AT = 200
_TITLE_ROWS = 3


def is_blank(column: pl.Series) -> pl.Series:
    column = column.alias("")
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def without_table_beside(cells: Cells, unnamed: list[str], empty: list[str], target: str | None) -> Cells:
    """Leave out what an empty column sets apart on the right, if it is far shorter than the table."""
    columns = cells.frame.get_columns()
    for gap in (at for at, column in enumerate(columns) if column.name in empty):
        if gap and columns[gap - 1].name not in empty:
            aside = [column for column in columns[gap:] if column.name not in empty]
            if not aside or matching(target, [column.name for column in aside]):
                continue
            names, rows = listed([column.name for column in aside]), _longest(columns[:gap])
            # A named column may be filled here and there, all the way down.
            reach = max(_last_filled(column) * (column.name not in unnamed) for column in aside)
            if max(_longest(aside), reach) * 2 < rows:
                note = f"Skipped cells that stand apart, beside the table: {names}."
                return replace(cells, frame=pl.DataFrame(columns[:gap])).noting(note)
            if len(aside) > 1 and _longest(aside) == reach < 0.9 * rows:
                cells = cells.noting(
                    f"Kept columns that stand apart and end early: {names}. If they are another table, `drop` them."
                )
    return cells


def _last_filled(column: pl.Series) -> int:
    filled = (~is_blank(column)).arg_true()
    return filled[-1] + 1 if len(filled) else 0


def _longest(columns: list[pl.Series]) -> int:
    return max(int((~is_blank(column)).sum()) for column in columns)


def without_table_beneath(cells: Cells, labels: list[str]) -> Cells:
    """Leave out all from a second header on. Where that may as well be data, or more of this table, refuse."""
    frame = cells.frame
    head = (_row(frame, at) for at in range(min(frame.height, _ROWS_LOOKED_AT)))
    first = next((row for row in head if any(map(is_figure, row))), [])
    numeric = [place for place, cell in enumerate(first) if is_figure(cell)]
    for earlier, at in enumerate(_rows_of_words(frame, numeric, labels).head(_ROWS_LOOKED_AT)):
        if earlier > _TITLE_ROWS + at // 20:
            break  # words are common here, so these are no number columns
        row = _row(frame, at)
        names = [fold_name(cell) for cell in row if cell]
        if not 1 < len(set(names)) == len(names) or not any(map(is_figure, _row(frame, at + 1))):
            continue
        words = sum(is_word(row[place]) for place in numeric)
        known = set(names) & set(map(fold_name, labels))
        gap = _gap_above(frame, at)
        if gap and words > 1 and len(known) < len(names):
            kept = replace(
                cells,
                frame=frame.head(gap),
                places=cells.places.take(np.arange(gap)),
            )
            return kept.noting(
                f"Skipped a second table and all after it: {frame.height - at:,} rows from "
                f"{cells.places.describe(at)} ({revealed(listed([*filter(None, row)]))})."
            )
        if gap or len(known) * 2 > len(names):
            raise HeldoutError(
                f"{cells.source}, {cells.places.describe(at)}: a second header seems to begin here "
                f"({revealed(listed([*filter(None, row)]))}). Save each table as a file of its own, or if these "
                "are values, leave the words among numbers out."
            )
    return cells


def _row(frame: pl.DataFrame, at: int) -> list[str]:
    return [(as_text(column.alias("").slice(at, 1))[0] or "").strip() for column in frame]


def _rows_of_words(frame: pl.DataFrame, numeric: list[int], labels: list[str]) -> pl.Series:
    """The rows with words and no figure in the number columns, but for the last and for repeats of the header."""
    rows = pl.int_range(frame.height - 1, eager=True)
    columns = sorted(
        ((frame.to_series(at).alias(""), labels[at]) for at in numeric),
        key=lambda pair: pair[0].dtype == pl.String,
    )
    for column, _ in columns:
        found = column.gather(rows)
        wordless = (
            found.str.contains(r"^[^\p{L}]*\d[^\p{L}]*$")
            if column.dtype == pl.String
            else found.is_not_null()
        )
        rows = rows.filter(~wordless.fill_null(False))
    telling = pl.repeat(False, len(rows), eager=True)
    for column, label in columns:
        text = as_text(column.gather(rows)).str.strip_chars(" \ufeff")
        telling |= (~text.str.to_lowercase().is_in(AMONG_NUMBERS) & (text != label)).fill_null(False)
    return rows.filter(telling)


def _gap_above(frame: pl.DataFrame, at: int) -> int | None:
    """The empty row that sets this one apart, with at most a title between them."""
    if frame.height > 3 and not any(_row(frame, 1)) and not any(_row(frame, 3)):
        return None  # every other line is empty
    for above in range(at - 1, max(at - 2 - _TITLE_ROWS, 0), -1):
        if (filled := count_filled(_row(frame, above))) != 1:
            return None if filled else above
    return None
