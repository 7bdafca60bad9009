"""Which of a benchmark's items a log's `doc` is. A task may rename its fields, or wrap them in a prompt."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from heldout.contamination.reading.benchmark import Benchmark
from heldout.contamination.reading.nested_text import decoded, text_of

_TOKEN = re.compile(r"\w+|[-+*/^=<>×÷−≤≥≠]")
_TAG = re.compile(r"\[[a-z]{4,}\]")  # such as [title], which tasks take out
_MOST_ADDED = 4  # words, such as "Question" and "Answer"
_SHORTEST_INSIDE = 5  # words; a shorter item must be a whole field


class Fit(NamedTuple):
    """How many characters of a row's cells are in a doc. It tells apart rows with the same question."""

    inside: int
    whole: int  # as fields of their own


class ItemFinder:
    def __init__(self, benchmark: Benchmark) -> None:
        self._frame, self._field = benchmark.cells.frame, benchmark.fields[0]
        self._needed = [_needed_lines(text) for text in benchmark.texts]
        self._parts_of = cache(self._row_parts)
        item_words = [set("".join(lines).split()) for lines in self._needed]
        counts = Counter(word for each in item_words for word in each)
        self._by_rarest_word: dict[str, list[int]] = {}
        for row, each in enumerate(item_words):
            if each:
                self._by_rarest_word.setdefault(min(sorted(each), key=counts.__getitem__), []).append(row)

    def find(self, doc: Any) -> tuple[Fit, list[int]]:
        """The rows whose text is in the doc and whose cells fit it best. Several are duplicates."""
        parts = set(_parts(doc))
        text = "\n".join(parts)
        fits = {
            row: self._fit(row, parts, text)
            for word in set(text.split())
            for row in self._by_rarest_word.get(word, ())
            if self._is_in(row, parts, text) and not self._asks_more(row, doc)
        }
        best = max(fits.values(), default=Fit(0, 0))
        return best, sorted(row for row, fit in fits.items() if fit == best)

    def _is_in(self, row: int, parts: set[str], text: str) -> bool:
        lines = self._needed[row]
        return all(line in text for line in lines) and (
            sum(line.count(" ") - 1 for line in lines) >= _SHORTEST_INSIDE
            or parts.issuperset(lines)
            or _normal("".join(lines)) in parts
        )

    def _asks_more(self, row: int, doc: Any) -> bool:
        """A benchmark that was made from this one may quote its item, and put another question in the same field."""
        asked = doc.get(self._field) if isinstance(doc, dict) else None
        if not isinstance(asked, str):
            return False
        words, own = set(_normal(asked).split()), set(" ".join(self._parts_of(row)).split())
        first_line = self._needed[row][0]
        return first_line not in _normal(asked) or sum(len(word) > 1 for word in words - own) > _MOST_ADDED

    def _fit(self, row: int, parts: set[str], text: str) -> Fit:
        own = self._parts_of(row)
        return Fit(sum(len(part) for part in own if part in text), sum(map(len, own & parts)))

    def _row_parts(self, row: int) -> set[str]:
        return {part for cell in self._frame.row(row) for part in _parts(cell)}


def _normal(text: str) -> str:
    """Words and operators, with a space at each end so that only whole words are found in it."""
    tokens = _TOKEN.findall(_TAG.sub(" ", unicodedata.normalize("NFKC", text)).casefold())
    return f" {' '.join(tokens)} " if tokens else ""


def _needed_lines(text: str) -> list[str]:
    """A line of one character is a label, such as the answer B, which a task may turn into 1."""
    lines = list(filter(None, map(_normal, text.split("\n"))))
    return [line for line in lines if len(line.strip()) > 1] or lines


def _parts(value: Any) -> Iterator[str]:
    """Each text in a value, and each list as a whole too, since the order of choices counts."""
    if isinstance(value, str) and (inner := decoded(value)) is not value:
        yield _normal(value)
        value = inner
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)
    if not isinstance(value, dict | bytes):
        yield _normal(text_of(value))
