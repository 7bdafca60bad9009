"""Leave out what lies among and beneath the data: empty rows, repeated headers, totals and remarks."""

import re
from dataclasses import replace

import polars as pl

from heldout.schema.privacy import revealed
from heldout.tables.appendices import STATISTIC, without_appendices
from heldout.tables.cells import Cells, as_text, column_names, listed, quoted
from heldout.tables.layout import Layout
from heldout.tables.numbers import read_numbers
from heldout.tables.other_tables import is_blank, without_table_beneath, without_table_beside
from heldout.tables.shape import Shape, count_filled, is_figure, is_remark, is_word

_FOOT_ROWS = 20
_SUMMARY = re.compile(
    r"(grand |overall )?(total[es]?|totaal|sum|summe|gesamt)\b.{0,20}"
    rf"|({STATISTIC}):?",
    re.IGNORECASE,
)
# With fewer rows, small whole numbers add up by chance.
_ROWS_FOR_A_BARE_TOTAL = 12


def tidied(cells: Cells, layout: Layout, target: str | None) -> Cells:
    """Name the columns, and leave out empty ones and the rows that are not data."""
    names, notes = column_names(layout.labels)
    frame = cells.frame.rename(dict(zip(cells.frame.columns, names, strict=True)))
    cells = replace(cells, frame=frame, has_header=layout.header_line is not None)
    cells = without_table_beneath(cells.noting(*layout.notes, *notes), layout.labels)
    unnamed = [name for name, label in zip(names, layout.labels, strict=True) if not label]
    empty = [name for name in unnamed if is_blank(cells.frame[name]).all()]
    cells = without_table_beside(cells, unnamed, empty, target)
    cells = replace(cells, frame=pl.DataFrame([column for column in cells.frame if column.name not in empty]))
    if empty:
        cells = cells.noting(f"Skipped empty columns with no name: {len(empty)}.")
    if nameless := [name for name in unnamed if name in cells.frame.columns]:
        cells = cells.noting(f"Columns with no name were named by position: {listed(nameless)}.")
    empty_rows = _all_columns(cells.frame, None)
    block_starts = cells.places.number[
        (empty_rows.shift(fill_value=False) & ~empty_rows).arg_true().to_numpy()
    ]
    cells = cells.without(empty_rows, "empty rows")
    labels = dict(zip(names, layout.labels, strict=True))
    cells = cells.without(_all_columns(cells.frame, labels), "repeats of the header")
    if cells.frame.is_empty():
        return cells
    cells = _without_foot(cells, names, layout.shape)
    if (shorter := without_appendices(cells, block_starts)) is not cells:
        cells = _without_foot(shorter, names, layout.shape)
    first = cells.frame.to_series()
    if first.dtype == pl.String:
        cells = _without_subtotals(cells, has_total=any("row of totals" in note for note in cells.notes))
    if first.name in (*nameless, "Unnamed: 0") and _is_index(cells.frame.to_series()):
        cells = replace(cells, row_labels=first.name)
    return cells


def _without_subtotals(cells: Cells, has_total: bool) -> Cells:
    """A pivot table calls them 'East Total', and ends in a grand total."""
    pattern = r"(?i)^\s*sub-?\s?total\b" + (r"|\S total\s*$" if has_total else "")
    cells = cells.without(cells.frame.to_series().alias("").str.contains(pattern), "subtotals")
    labelled = cells.frame.to_series().alias("").str.contains(r"(?i)^\s*(?:grand )?totals?:?\s*$").arg_true()
    if labelled.is_empty():
        return cells
    first = cells.places.describe(labelled[0])
    return cells.noting(f"Rows labelled as a total were kept as data: {len(labelled):,}, from {first}.")


def _is_index(column: pl.Series) -> bool:
    return as_text(column).str.contains(r"^\s*\d+\s*$").all() and column.n_unique() == len(column)


def _all_columns(frame: pl.DataFrame, labels: dict[str, str] | None) -> pl.Series:
    """The rows in which every cell is its column's label, or with no labels, blank."""
    found = pl.repeat(True, frame.height, eager=True)
    for column in sorted(frame, key=lambda column: column.dtype == pl.String):
        if labels is None or not labels[column.name]:
            found &= is_blank(column)
        elif column.dtype == pl.String:
            found &= column.alias("").str.strip_chars(" \ufeff").eq_missing(labels[column.name])
        else:
            found &= is_blank(column)
        if not found.any():
            break
    return found


def _without_foot(cells: Cells, names: list[str], shape: Shape) -> Cells:
    """Leave out the totals and remarks beneath the data."""
    height = cells.frame.height
    tail = pl.DataFrame([as_text(column) for column in cells.frame.tail(min(_FOOT_ROWS, height - 1))])
    lines = cells.places.number
    double_spaced = lines[min(2, height - 1)] - lines[0] > 3
    end, found = height, []
    for at, row in zip(range(height - 1, 0, -1), reversed(tail.rows(named=True)), strict=False):
        values = [(row.get(name) or "").strip() for name in names]
        what = "a row of totals"
        if _is_total(cells.frame.head(at + 1), values, shape):
            end = at
        elif _is_footnote(values, shape, apart=lines[at] - lines[at - 1] > 1 and not double_spaced):
            end, what = at, "a remark beneath the table"
        elif _summary_label(values) is None:  # a mean beneath a total goes if that total does
            break
        first = revealed(quoted(next(filter(None, values), "")))
        found.append(f"Skipped {what}: {cells.places.describe(at)} ({first}).")
    cells = cells.noting(*reversed(found[: height - end]))
    places = replace(cells.places, source=cells.places.source[:end], number=lines[:end])
    return replace(cells, frame=cells.frame.head(end), places=places)


def _is_footnote(values: list[str], shape: Shape, apart: bool) -> bool:
    first = next(filter(None, values), "")
    if shape.is_data(values) or not is_word(first) or len(shape.used) < 2:
        return False
    if is_remark(values):
        return apart or shape.cover(values) < len(shape.used) or shape.figures_and_words(values)[1] > 0
    # In a table of names and one number, a name alone is a row whose number is missing.
    odd = len(shape.used) > 2 or shape.used[0] in shape.numeric or len(first.split()) > 2
    alone = count_filled(values) == 1 and bool(values[shape.used[0]])
    return bool(shape.numeric) and (apart or (alone and odd))


def _summary_label(values: list[str]) -> int | None:
    """Where a row's only word stands, if it is one such as Total or Mean."""
    words = [place for place, cell in enumerate(values) if is_word(cell)]
    return words[0] if len(words) == 1 and _SUMMARY.fullmatch(values[words[0]]) else None


def _is_total(frame: pl.DataFrame, values: list[str], shape: Shape) -> bool:
    """Whether the last row sums up the others. A label alone is not enough: Total is also a brand."""
    figures = [column.alias("") for column in frame if is_figure(str(column[-1]).strip())]
    label = _summary_label(values)
    # A row of data would not have a word among numbers, nor leave all its other labels out.
    others = [values[place] for place in shape.used if place not in (label, *shape.numeric)]
    unlike_data = label in shape.numeric or (bool(others) and not any(others))
    if label is None:
        telling = len(figures) > (0 if unlike_data else 1) and (
            unlike_data or frame.height > _ROWS_FOR_A_BARE_TOTAL
        )
        return telling and all(_sums_up(column, mean=False) for column in figures)
    if unlike_data or any(_sums_up(column, mean=False) for column in figures):
        return True
    return bool(figures) and all(_sums_up(column, mean=True) for column in figures)


def _sums_up(column: pl.Series, mean: bool) -> bool:
    """Whether the last value is the sum, or the mean, of those above it, allowing for rounding."""
    candidates = [column] if column.dtype.is_numeric() else []
    if column.dtype == pl.String and (readings := read_numbers(column.str.strip_chars())):
        candidates = [readings.under("point"), readings.under("comma")]
    for numbers in candidates:
        last, above = numbers[-1], numbers.head(-1).cast(pl.Float64).drop_nulls().drop_nans()
        if last and (above != 0).sum() > 1:
            expected = float(above.sum()) / (len(above) if mean else 1)
            if abs(last - expected) <= (1e-2 if mean else 1e-3) * abs(last):
                return True
    return False
