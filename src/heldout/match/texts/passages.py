"""A place in the corpus that may hold an item."""

from typing import NamedTuple

from heldout._arrays import Floats, Ints
from heldout.match.texts.words import Words


class Passage(NamedTuple):
    """The better of two sorts first, and of equals the earlier, so that no result depends on the order of work."""

    rank: float  # the score, negated
    file: int
    line: int
    text: str
    is_running: bool  # whether its newlines are lines of the file


def cut_passages(words: Words, file: int, scores: Floats | Ints, starts: Ints, stops: Ints) -> list[Passage]:
    if not len(scores):
        return []
    texts, offsets = words.excerpts(starts, stops)
    lines, is_running = words.documents.lines_at(offsets).tolist(), words.documents.is_running
    return [
        Passage(-score, file, line, text, is_running)
        for score, line, text in zip(scores.tolist(), lines, texts, strict=True)
    ]
