"""Find the table on a page of text or a sheet: its header and its first row of data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed
from heldout.schema.reading import Reading
from heldout.tables import limits
from heldout.tables.cells import listed, quoted
from heldout.tables.levels import levelled_header
from heldout.tables.shape import Row, Shape, count_filled, is_figure, is_remark, is_word
from heldout.tables.table import fold_name

HEAD_ROWS = 400


@dataclass(frozen=True)
class Layout:
    labels: list[str]  # the header as written, or `names`
    header_line: int | None
    first_line: int  # where the data start
    shape: Shape
    notes: list[str]


def find_layout(
    head: Sequence[Row], reading: Reading, target: str | None, source: str, unit: str, separator: str | None
) -> Layout:
    """Find the header and the first row of data among the first rows of a page."""
    rows = [(line, cells) for line, cells in head if any(cells)]
    if not rows:
        raise HeldoutError(f"{source} is empty. Give a table with a header and rows.")
    limits.check_columns(max(len(cells) for _, cells in rows), source)
    shape = Shape([row for row in rows if row[0] >= (reading.header_line or 0)] or rows, separator == " ")
    if shape.exact:
        rows = [(line, _without_label(cells, shape.width)) for line, cells in rows]
    header = _header(rows, shape, reading, target, source)
    levelled = (
        None
        if reading.header_line or (reading.names and header is None)
        else levelled_header(rows, header, shape)
    )
    notes = []
    if levelled:
        taken, labels = levelled
        header, skipped, start = taken.start, taken.start, taken.stop
        notes.append(f"Made one header of the {unit}s {rows[header][0]} to {rows[start - 1][0]}.")
    elif header is not None:
        skipped, start = header, header + 1
        labels = _header_labels(rows[header][1], shape)
        if _has_row_names(rows[header][1], rows[start:], shape, separator) and not reading.names:
            labels = ["", *labels]
            notes.append(
                "The header has one name too few, so each row's first field was taken for its label, as R "
                "writes them. `names` overrides this."
            )
    else:
        skipped = start = next((at for at, (_, cells) in enumerate(rows) if _may_be_data(cells, shape)), 0)
        labels = []
        if not reading.names:
            line, cells = rows[start]
            raise HeldoutError(
                f"{source} seems to have no header: {unit} {line} holds values ({revealed(listed(cells))}). "
                f"Give its {len(shape.used)} column names in `names`, or set `header_line` if it has one."
            )
    if skipped:
        what = f"{skipped} {unit}s above the table, from" if skipped > 1 else f"a {unit} above the table:"
        notes.append(f"Skipped {what} {revealed(quoted(' '.join(rows[0][1])))}.")
    if header is not None and start + 1 < len(rows) and _is_units(rows[start][1], shape):
        units = revealed(listed([*filter(None, rows[start][1])]))
        notes.append(f"Skipped a row of units: {unit} {rows[start][0]} ({units}).")
        start += 1
    if start == len(rows):
        raise HeldoutError(f"{source} has column names but no rows. Check the export.")
    if reading.names:
        labels = _given_labels(list(reading.names), shape, source)
        notes += [] if header is None else [f"`names` replaces the header on {unit} {rows[header][0]}."]
    return Layout(labels, None if header is None else rows[header][0], rows[start][0], shape, notes)


def _without_label(cells: list[str], width: int) -> list[str]:
    """A header such as '# x y' or 'Data: x y' without its first word."""
    labelled = len(cells) == width + 1 and (cells[0] in ("#", "%") or cells[0].endswith(":"))
    return cells[1:] if labelled and not any(map(is_figure, cells)) else cells


def _may_be_data(cells: list[str], shape: Shape) -> bool:
    fits = len(cells) == shape.width and count_filled(cells) > 1
    return shape.is_data(cells) or (fits and not is_remark(cells))


def _header(rows: list[Row], shape: Shape, reading: Reading, target: str | None, source: str) -> int | None:
    lines = [line for line, _ in rows]
    if reading.header_line:
        if reading.header_line not in lines:
            raise HeldoutError(
                f"`header_line` is {reading.header_line}, but {source} has no column names there. "
                f"It counts from 1 and can reach {HEAD_ROWS}."
            )
        return lines.index(reading.header_line)
    if not shape.numeric:
        return _header_among_words(rows, shape, reading)
    if shape.numeric == shape.used[:1] and not reading.names:
        corner = _header_among_words(rows, shape, reading)
        if corner is not None and _has_empty_corner(rows[corner][1], shape):
            return corner
    data = [shape.is_data(cells) for _, cells in rows] + [True]
    start = next((at for at in range(len(rows)) if data[at] and data[at + 1]), len(rows) - 1)
    spacing = min((after - before for before, after in pairwise(lines)), default=1)
    best, best_score = None, (0, False, False)
    for at, (_, cells) in enumerate(rows[:start]):
        # Where `names` says that there is no header, only a row of nothing but words is one after all.
        if not shape.may_be_header(cells) or (reading.names and not all(map(is_word, filter(None, cells)))):
            continue
        score = (shape.cover(cells), len(cells) == shape.width, not is_remark(cells))
        # Of two equal rows the second is a row of units, unless an empty line sets the first apart.
        if (
            best is None
            or score > best_score
            or (score == best_score and lines[at] - lines[best] > (at - best) * spacing)
        ):
            best, best_score = at, score
    if best is None and not reading.names and _names_despite_figures(rows[start][1], shape, target):
        return start
    return best


def _names_despite_figures(cells: list[str], shape: Shape, target: str | None) -> bool:
    """Headers such as 0,1,2 or country,2019,2020,2021 or octane,900,902."""
    if target and fold_name(target) in map(fold_name, cells):
        return True
    figures = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    counts_up = len(figures) >= 3 and all(after == before + 1 for before, after in pairwise(figures))
    return shape.figures_and_words(cells)[1] > 0 or (counts_up and (figures[0] == 0 or figures[0] > 1800))


def _header_among_words(rows: list[Row], shape: Shape, reading: Reading) -> int | None:
    fullest = max(
        range(len(rows)),
        key=lambda at: (
            shape.cover(rows[at][1]) >= min(shape.filled, max(2, len(shape.used) - 1))
            or _has_empty_corner(rows[at][1], shape),
            not is_remark(rows[at][1]),
        ),
    )
    cells = rows[fullest][1]
    if reading.names:
        return fullest if [*map(fold_name, cells)] == [*map(fold_name, reading.names)] else None
    # A name does not come again among the values beneath it.
    below = [other for _, other in rows[fullest + 1 :] if other != cells]
    recurs = any(cell and other[at : at + 1] == [cell] for other in below for at, cell in enumerate(cells))
    return None if recurs else fullest


def _has_empty_corner(cells: list[str], shape: Shape) -> bool:
    """Whether a row names every column but the first, as above a saved frame's index."""
    if len(cells) == shape.width - 1 > 1:  # R leaves even the empty cell out
        cells = ["", *cells]
    return (
        len(cells) == shape.width
        and not cells[shape.used[0]]
        and 0 < shape.cover(cells) == len(shape.used) - 1
    )


def _header_labels(cells: list[str], shape: Shape) -> list[str]:
    labels = [re.sub(r"^# (?=\w+$)(?=[a-z])", "", cells[0]), *cells[1:]]
    return labels + [""] * (shape.width - len(labels) if shape.used[-1] < len(labels) else 0)


def _has_row_names(header: list[str], body: list[Row], shape: Shape, separator: str | None) -> bool:
    """R writes no name above its row names, which are all different."""
    named = max(place for place, cell in enumerate(header, 1) if cell)
    if len(header) != shape.width - 1 or named not in shape.used:
        return False
    if separator in (" ", "\t"):
        return True
    # An unquoted decimal comma also makes a field too many.
    firsts = [cells[0] for _, cells in body if len(cells) == shape.width]
    are_names = all(cell.removesuffix(".0").isdecimal() or is_word(cell) for cell in firsts)
    return are_names and len(header) > 1 and len(set(firsts)) == len(firsts) >= max(3, 0.9 * len(body))


def _given_labels(names: list[str], shape: Shape, source: str) -> list[str]:
    if len(names) == len(shape.used):
        by_place = dict(zip(shape.used, names, strict=True))
        return [by_place.get(place, "") for place in range(shape.width)]
    if not shape.used[-1] < len(names) <= shape.width:
        raise HeldoutError(
            f"`names` has {len(names)} names, but {source} has {shape.used[-1] + 1} columns. "
            "Give one name for each, or set `separator` if the columns were told apart wrongly."
        )
    return names + [""] * (shape.width - len(names))


def _is_units(cells: list[str], shape: Shape) -> bool:
    figures, words = shape.figures_and_words(cells)
    elsewhere = sum(map(is_word, cells)) - words
    bracketed = any(cell.startswith(("(", "[")) for cell in cells)
    return words > 1 + 2 * figures or (words > 0 and not figures and (bracketed or not elsewhere))
