"""How like each item its best passage is, and by how much that beats the runners-up.

In a large corpus, or one on the benchmark's own topic, some passage is always rather like an item. A rephrasing
stands out from those.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools
from heldout.contamination.matching import kernels
from heldout.contamination.matching.embeddings import Embedder
from heldout.contamination.matching.leads import LEADS
from heldout.contamination.matching.numbers import count_numbers, in_figures
from heldout.contamination.matching.passages import Passage, cut_passages
from heldout.contamination.matching.words import Words

NUMBERED = 2  # different numbers, from which an item is judged by them too
_ITEMS_AT_ONCE = 256


class Bar(NamedTuple):
    least_margin: float  # from `benchmarks/rephrasing.py calibrate`; run it after any change to the method
    # The runners-up count as no less alike than this, since a small corpus has no close ones,
    least_background: float
    # and as no more alike than this, since they may all be rephrasings too.
    most_background: float


class Method(NamedTuple):
    prose: Bar
    numbered: Bar


LEXICAL = Method(Bar(0.32, 0.1, 0.6), Bar(0.34, 0.1, 0.4))
SEMANTIC = Method(Bar(0.27, 0.4, 0.7), Bar(0.19, 0.4, 0.55))


class Likeness(NamedTuple):
    passage: Passage
    similarity: float
    margin: float
    is_enough: bool


class Rephrasings:
    """It takes items that were split into stems."""

    def __init__(self, items: Words, is_boilerplate: Bools) -> None:
        self._items, self._own = items, ~is_boilerplate
        self._numbers = count_numbers(items, is_boilerplate)

    def narrowed(self, leads: Mapping[int, Sequence[Passage]]) -> dict[int, list[Passage]]:
        """Each lead cut to the sentences most like its item, and ranked by TF-IDF of stems and numbers."""
        pairs = [(item, lead) for item in sorted(leads) for lead in leads[item]]
        found: dict[int, dict[str, Passage]] = {}
        for (item, _), passage in zip(pairs, self._compared(pairs), strict=True):
            distinct = found.setdefault(item, {})
            distinct[passage.text] = min(passage, distinct.get(passage.text, passage))
        return {item: sorted(distinct.values()) for item, distinct in found.items()}

    def by_words(self, passages: Mapping[int, Sequence[Passage]]) -> dict[int, Likeness]:
        return {item: self._likeness(item, ranked, LEXICAL) for item, ranked in passages.items()}

    def by_meaning(
        self, items: Mapping[int, str], passages: Sequence[Passage], embedder: Embedder
    ) -> dict[int, Likeness]:
        """Every item is compared with every passage."""
        pairs = list(_nearest(items, passages, embedder))
        found: dict[int, list[Passage]] = {}
        for (item, passage), worded in zip(pairs, self._compared(pairs), strict=True):
            # An embedding hardly tells one number from another.
            rank = (passage.rank + worded.rank) / 2 if self._numbers[item] >= NUMBERED else passage.rank
            found.setdefault(item, []).append(passage._replace(rank=rank))
        return {item: self._likeness(item, sorted(near), SEMANTIC) for item, near in found.items()}

    def _compared(self, pairs: Sequence[tuple[int, Passage]]) -> Iterator[Passage]:
        if not pairs:
            return
        items, own, words = self._items, self._own, Words.of([lead.text for _, lead in pairs], stems=True)
        hashes, are_numbers = map(np.concatenate, zip(in_figures(items), in_figures(words), strict=True))
        vocabulary, terms = np.unique(hashes, return_inverse=True)
        holders = np.concatenate([items.owners, words.owners + len(items.sizes)])
        counts = np.bincount(np.unique(holders * len(vocabulary) + terms) % len(vocabulary))
        weights = (1 + np.log((len(items.sizes) + len(pairs) + 1) / (counts + 1))) ** 1.5
        is_number = np.zeros(len(vocabulary), np.bool_)
        is_number[terms] = are_numbers

        similarities, spans = kernels.best_spans(
            *(terms[len(own) :], words.firsts, words.sentence_ends(), np.array([item for item, _ in pairs])),
            *(terms[: len(own)][own], np.append(0, np.cumsum(own))[items.firsts], weights, is_number),
            self._numbers / (self._numbers + 1),  # the more numbers an item has, the more they tell
        )
        texts, offsets = words.excerpts(spans[:, 0], spans[:, 1])
        data, bounds = words.documents.data, words.documents.bounds
        for at, (_, lead) in enumerate(pairs):
            skipped = data.count(b"\n", bounds[at], offsets[at]) if lead.is_running else 0
            yield lead._replace(rank=-float(similarities[at]), line=lead.line + skipped, text=texts[at])

    def _likeness(self, item: int, ranked: Sequence[Passage], method: Method) -> Likeness:
        bar, best = method.numbered if self._numbers[item] >= NUMBERED else method.prose, ranked[0]
        # The second runner-up, since the first may be another rephrasing.
        others = [-passage.rank for passage in ranked[1:] if not passage.overlaps(best)]
        background = min(max(others[1] if len(others) > 1 else 0, bar.least_background), bar.most_background)
        margin = -best.rank - background
        return Likeness(best, -best.rank, margin, margin >= bar.least_margin)


def _nearest(
    items: Mapping[int, str], passages: Sequence[Passage], embedder: Embedder
) -> Iterator[tuple[int, Passage]]:
    """Each item's closest passages, ranked by the cosine of their embeddings."""
    latest_first = sorted(passages, key=lambda passage: (passage.file, passage.line), reverse=True)
    distinct = list({passage.text: passage for passage in latest_first}.values())
    if not items or not distinct:
        return
    rows, vectors = list(items), embedder.embed([*items.values(), *(passage.text for passage in distinct)])
    for start in range(0, len(rows), _ITEMS_AT_ONCE):
        batch = rows[start : start + _ITEMS_AT_ONCE]
        for row, cosines in zip(
            batch, vectors[start : start + len(batch)] @ vectors[len(rows) :].T, strict=True
        ):
            for at in np.argsort(-cosines, kind="stable")[:LEADS].tolist():
                yield row, distinct[at]._replace(rank=-float(cosines[at]))


def sentence_windows(words: Words, file: int, size: int) -> list[Passage]:
    """All of a text, as passages of whole sentences with about `size` words, each half over the last."""
    stops = np.union1d(np.flatnonzero(words.sentence_ends()) + 1, words.firsts)

    def spans() -> Iterator[tuple[int, int]]:
        for start, end in zip(words.firsts[:-1], words.firsts[1:], strict=True):
            while end - start > 2 * size:
                yield start, stops[np.searchsorted(stops, start + 0.8 * size)]
                start = stops[np.searchsorted(stops, start + 0.4 * size)]
            if start < end:
                yield start, end

    starts, ends = np.array(list(spans()), np.int64).reshape(-1, 2).T
    return cut_passages(words, file, np.zeros(len(starts)), starts, ends)
