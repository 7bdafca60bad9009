"""Headers of several rows, as pandas writes columns that have levels.

A row for each level comes first. If the index has a name, a row that holds only that follows.
"""

from collections.abc import Sequence
from itertools import takewhile

from heldout.tables.shape import Row, Shape, count_filled, is_figure, is_word

_MOST_LEVELS = 4


def levelled_header(rows: Sequence[Row], header: int | None, shape: Shape) -> tuple[range, list[str]] | None:
    """Which of the rows such a header takes, and its names, if `header` is one of its levels."""
    if header is None and any(map(is_figure, rows[0][1])):
        return None
    # A top level of merged cells may be too empty to have passed for a header.
    header, left = header or 0, shape.used[0]
    grid = [[*cells, *[""] * shape.width][left : shape.used[-1] + 1] for _, cells in rows]
    below = range(header + 1, min(header + 1 + _MOST_LEVELS, len(rows) - 1))
    end = next((at for at in below if _names_only_an_index(grid[at])), None)
    if end is None:
        # With no name for the index, the corner is empty.
        corner = [*takewhile(lambda at: not grid[at][0], [header, *below])]
        if not corner or not all(cells[0] for cells in grid[corner[-1] + 1 :]):
            return None
        index, end, stop = [""], corner[-1] + 1, corner[-1] + 1
    else:
        index, stop = [*filter(None, grid[end])], end + 1
    # In a sheet the upper levels have merged cells, and so the fullest row may not be the first.
    first = header
    while (
        first
        and rows[first][0] - rows[first - 1][0] == 1
        and any(grid[first - 1][len(index) : len(index) + 1])
    ):
        first -= 1
    levels = [cells[len(index) :] for cells in grid[first:end]]
    if not 2 <= len(levels) <= _MOST_LEVELS or not all(levels[-1]):
        return None
    # Beneath plain names could as well stand units, or a first row of data.
    above_numbers = any(place >= left + len(index) for place in shape.numeric)
    all_words = above_numbers and all(is_word(cell) for level in levels for cell in level)
    names_an_index = stop > end and all_words and (left in shape.numeric or _repeats(levels[-1]))
    if not names_an_index and not _repeats(levels[0]):
        return None
    names = _joined([*map(_spread, levels)])
    if len(set(names)) < len(names):
        return None
    return range(first, stop), [*[""] * left, *index, *names, *[""] * (shape.width - 1 - shape.used[-1])]


def _names_only_an_index(cells: list[str]) -> bool:
    filled = count_filled(cells)
    return filled < len(cells) and all(map(is_word, cells[:filled]))


def _repeats(level: list[str]) -> bool:
    return "" in level or len(set(level)) < len(level)


def _spread(level: list[str]) -> list[str]:
    """A merged cell's value in each of its columns."""
    spread = level[:1]
    for cell in level[1:]:
        spread.append(cell or spread[-1])
    return spread


def _joined(levels: list[list[str]]) -> list[str]:
    """A lower level with one value for all columns, such as a ticker, tells none of them apart."""
    telling = [levels[0], *(level for level in levels[1:] if len(set(level)) > 1)]
    return [" ".join(parts) for parts in zip(*telling, strict=True)]
