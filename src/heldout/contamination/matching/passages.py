"""A place in the corpus that may hold an item."""

from typing import NamedTuple

from heldout._arrays import Floats, Ints
from heldout.contamination.matching.words import Words

_OPENING = 24  # characters


class Passage(NamedTuple):
    """The better of two sorts first, and of equals the earlier, so that no result depends on the order of work."""

    rank: float  # the score, negated
    file: int
    line: int
    text: str
    is_running: bool  # whether its newlines are lines of the file
    is_cut: tuple[bool, bool] = (False, False)  # at its start, and at its end

    def overlaps(self, other: "Passage") -> bool:
        """Whether the two are cuts of one stretch of text."""
        lines = max(self.text.count("\n"), other.text.count("\n")) if self.is_running else 0
        if self.file != other.file or abs(self.line - other.line) > lines:
            return False
        return self.text[:_OPENING] in other.text or other.text[:_OPENING] in self.text


def cut_passages(words: Words, file: int, scores: Floats | Ints, starts: Ints, stops: Ints) -> list[Passage]:
    if not len(scores):
        return []
    texts, offsets = words.excerpts(starts, stops)
    lines, is_running = words.documents.lines_at(offsets).tolist(), words.documents.is_running
    found = zip(scores.tolist(), lines, texts, words.cut_ends(starts, stops), strict=True)
    return [Passage(-score, file, line, text, is_running, is_cut) for score, line, text, is_cut in found]
