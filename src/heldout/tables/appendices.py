"""Leave out what an empty row sets apart at the end, with no header of words: statistics, a key, a pivot table."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from heldout._arrays import Ints
from heldout.schema.privacy import revealed
from heldout.tables.cells import Cells, as_text, quoted
from heldout.tables.shape import count_filled, is_figure, is_word

STATISTIC = (
    r"average|avg|mean|median|min|minimum|max|maximum|count|variance|sd|st(?:d|d?\.? ?dev|andard deviation)"
)

_LABEL = re.compile(rf"(?:{STATISTIC}|sum|total|n|\d\d%):?", re.IGNORECASE)
_ROWS_LOOKED_AT = 200
_FEWEST_ROWS = 3  # of a table that shows what its data look like
_FEWEST_HEADINGS = 3

_Rows = list[list[str]]


def without_appendices(cells: Cells, block_starts: Ints) -> Cells:
    """`block_starts` are the lines that follow an empty one. Blocks go from the last, until one may be data."""
    height = cells.frame.height
    starts = [
        int(at) for at in np.unique(np.searchsorted(cells.places.number, block_starts)) if 0 < at < height
    ]
    if not starts or starts[0] < _FEWEST_ROWS:
        return cells
    table, end = _rows(cells.frame.head(starts[0])), height
    for start in reversed(starts):
        if not _is_appendix(_rows(cells.frame.slice(start, end - start)), table):
            break
        end = start
    if end == height:
        return cells
    first = revealed(quoted(next(filter(None, _rows(cells.frame.slice(end, 1))[0]), "")))
    kept = replace(cells, frame=cells.frame.head(end), places=cells.places.take(np.arange(end)))
    return kept.noting(
        f"Skipped what stands apart beneath the table: {height - end:,} rows from "
        f"{cells.places.describe(end)} ({first})."
    )


def _rows(frame: pl.DataFrame) -> _Rows:
    columns = (as_text(column.alias("").head(_ROWS_LOOKED_AT)) for column in frame)
    return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]


def _is_appendix(block: _Rows, table: _Rows) -> bool:
    numeric = [
        place
        for place, column in enumerate(zip(*table, strict=True))
        if any(map(is_figure, column)) and not any(map(is_word, column))
    ]
    found = [row[place] for row in block for place in numeric]
    is_wordy = any(map(is_word, found)) and not any(map(is_figure, found))
    tests = (_are_statistics, _is_list, _is_pivot)
    return len(block) > 1 and (is_wordy or any(test(block, table) for test in tests))


def _are_statistics(block: _Rows, table: _Rows) -> bool:
    labels = {next(filter(None, row), "") for row in block} - {cell for row in table for cell in row}
    return sum(bool(_LABEL.fullmatch(label)) for label in labels) * 2 > len(block)


def _is_list(block: _Rows, table: _Rows) -> bool:
    """Names and their values, in two columns of a table that always fills more."""
    are_pairs = not any(cell for row in block for cell in row[2:])
    is_named = is_word(block[0][0]) and all(row[0] != block[0][0] for row in table)
    return are_pairs and is_named and all(count_filled(row) > 2 for row in table)


def _is_pivot(block: _Rows, table: _Rows) -> bool:
    """Its header counts up, as years do."""
    header = next((row for row in block if count_filled(row) > 1), block[0])
    is_new = not is_figure(header[0]) and all(row[0] != header[0] for row in table)
    return is_new and _counts_up(header) and not any(map(_counts_up, table))


def _counts_up(row: list[str]) -> bool:
    numbers = [re.fullmatch(r"(\d{1,4})(?:\.0+)?", cell) for cell in row[1:] if cell]
    steps = np.diff([int(number[1]) for number in numbers if number])
    return len(numbers) >= _FEWEST_HEADINGS and all(numbers) and bool((steps == 1).all())
