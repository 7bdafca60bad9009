"""What a row of data looks like, as against a header, a title or a remark."""

import re
from collections.abc import Sequence
from statistics import median, mode

from heldout.tables.markers import AMONG_NUMBERS

_FIGURE = re.compile(r"[-+−(\s$€£¥]*[.,]?\d[-+\d.,:/'’\sTZeE]*[%$€£)]*|[-+]?inf", re.IGNORECASE)

Row = tuple[int, list[str]]  # the line that it starts on, and its stripped cells


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date, which a column name seldom does."""
    return len(cell) < 64 and _FIGURE.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_figure(cell) and cell.lower() not in AMONG_NUMBERS


def count_filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def is_remark(cells: list[str]) -> bool:
    first = next(filter(None, cells), "")
    return first.endswith(":") or first.startswith(("# ", "//"))


class Shape:
    """What a row of data looks like, learned from the later of the first rows."""

    def __init__(self, rows: Sequence[Row], exact: bool) -> None:
        body = [cells for _, cells in rows if count_filled(cells) > 1] or [cells for _, cells in rows]
        body = body[len(body) // 2 :]
        self.exact = exact  # white space cannot show an empty cell, so every row has the same width
        self.width = mode(map(len, body))
        body = [cells for cells in body if len(cells) == self.width]
        columns = list(zip(*body, strict=True))
        self.filled = median(map(count_filled, body))
        self.used = [place for place, cells in enumerate(columns) if any(cells)]
        self.numeric = [
            place
            for place in self.used
            if sum(map(is_figure, columns[place][:50])) >= max(1, sum(map(is_word, columns[place][:50])))
        ]

    def figures_and_words(self, cells: list[str]) -> tuple[int, int]:
        """How many of each a row has in the number columns."""
        found = [cells[place] for place in self.numeric if place < len(cells)]
        return sum(map(is_figure, found)), sum(map(is_word, found))

    def cover(self, cells: list[str]) -> int:
        return sum(bool(cells[place]) for place in self.used if place < len(cells))

    def is_data(self, cells: list[str]) -> bool:
        if is_remark(cells) or (self.exact and len(cells) != self.width):
            return False
        figures, words = self.figures_and_words(cells)
        return count_filled(cells) * 2 > self.filled and (figures > words or not self.numeric)

    def may_be_header(self, cells: list[str]) -> bool:
        if self.exact and len(cells) not in (self.width, self.width - 1):
            return False
        if len(self.used) > 1 and not any(cells[self.used[0] + 1 :]):
            return False
        return self.cover(cells) * 2 >= len(self.used) and (
            self.figures_and_words(cells)[1] > 0 or not self.numeric
        )
