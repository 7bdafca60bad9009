"""Which items are in the corpus in other words, and which runs of words belong to another item."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from heldout.contamination.matching import rephrasing
from heldout.contamination.matching.embeddings import Embedder
from heldout.contamination.matching.passages import Passage
from heldout.contamination.matching.rephrasing import Likeness
from heldout.contamination.matching.similarity import Comparison, Wording
from heldout.contamination.matching.words import Words
from heldout.contamination.overlap.sought import Sought
from heldout.contamination.reading.corpus import CorpusFile
from heldout.contamination.reading.corpus_blocks import CorpusReading, read_blocks

WORDS_EMBEDDED = 1_000_000  # some minutes' work; beyond it, only what the scan picked is embedded
_SHORTEST_WINDOW = 8


class Rewordings:
    def __init__(
        self, sought: Sought, leads: Mapping[int, Sequence[Passage]], runs: Mapping[int, Passage]
    ) -> None:
        """`runs` are the passages that share a run of words with an item, and are no copy of it."""
        self._sought, self._wording = sought, sought.wording
        self._leads, self._runs = [(row, lead) for row in sorted(leads) for lead in leads[row]], runs

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison(self._wording, [*self._leads, *self._runs.items()])

    def siblings_runs(self) -> dict[int, int]:
        """By item: the other item that its run's passage is more like."""
        spans = self._comparison.spans[len(self._leads) :]
        found = zip(self._runs, self._comparison.better_items(spans), strict=True)
        return {row: sibling for row, sibling in found if sibling is not None}

    def by_words(self, rows: Collection[int]) -> dict[int, Likeness]:
        found = rephrasing.by_words(self._wording, self._comparison, rows)
        for wording in self._sought.fuller_wordings():
            left = {row for row in _unfound(found) if self._may_gain(row, wording)}
            comparison = Comparison(wording, [pair for pair in self._leads if pair[0] in left])
            found = _merged(found, rephrasing.by_words(wording, comparison, left), is_likelier=False)
        return found

    def _may_gain(self, row: int, fuller: Wording) -> bool:
        """If it is short, and was sought by its question alone."""
        is_alone = self._wording.texts[row] == self._sought.quiz.questions[row] != fuller.texts[row]
        return bool(is_alone and self._wording.lengths[row] < 2 * rephrasing.SHORT)

    def by_meaning(
        self, found: Mapping[int, Likeness], embedder: Embedder, corpus: Sequence[Passage] | None
    ) -> dict[int, Likeness]:
        """Embeddings miss some light rewordings among texts of one style, so they only add to what was `found`."""
        rows = _unfound(found)
        spans = sorted(
            (span for span in self._comparison.spans if span.item in rows),
            key=lambda span: span.passage,
            reverse=True,
        )
        closest = {span.item: span for span in spans}.values() if corpus else spans
        passages = [*(span.passage for span in closest), *(corpus or ())]
        return _merged(
            found,
            rephrasing.by_meaning(self._wording, rows, passages, embedder) if rows else {},
            is_likelier=True,
        )


def _unfound(found: Mapping[int, Likeness]) -> set[int]:
    return {row for row, likeness in found.items() if likeness.span is None}


def _merged(
    first: Mapping[int, Likeness], second: Mapping[int, Likeness], *, is_likelier: bool
) -> dict[int, Likeness]:
    """The corpus may lack the choices, so having looked with them makes a miss no less likely."""
    merged = dict(first)
    for row, later in second.items():
        miss = min(first[row].miss, later.miss) if is_likelier else first[row].miss
        merged[row] = later._replace(
            miss=miss, sibling=later.sibling if first[row].sibling is None else first[row].sibling
        )
    return merged


def whole_corpus(files: Sequence[CorpusFile], reading: CorpusReading, wording: Wording) -> list[Passage]:
    size = max(int(np.median(wording.stems.sizes)), _SHORTEST_WINDOW)
    return [
        passage
        for number, file in enumerate(files)
        for block in read_blocks(file, reading, set(), {})
        for passage in rephrasing.sentence_windows(Words.split(block()), number, size)
    ]
