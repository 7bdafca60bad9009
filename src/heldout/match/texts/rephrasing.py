"""How like each item its best passage is, and by how much that beats the runners-up.

In a large corpus, or one on the benchmark's own topic, some passage is always rather like an item. A rephrasing
stands out from those.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats
from heldout.match.texts import kernels
from heldout.match.texts.embeddings import Embedder
from heldout.match.texts.leads import LEADS
from heldout.match.texts.passages import Passage, cut_passages
from heldout.match.texts.words import Words

_ITEMS_AT_ONCE = 256


class Method(NamedTuple):
    """These figures were fixed on development text; see docs/overlap.md."""

    least_margin: float
    # The runners-up count as no less alike than this, since a small corpus has no close ones,
    least_background: float
    # and as no more alike than this, since they may all be rephrasings too.
    most_background: float


LEXICAL = Method(0.25, 0.05, 0.3)
SEMANTIC = Method(0.5, 0.0, 0.4)


class Likeness(NamedTuple):
    passage: Passage
    similarity: float
    margin: float


def narrowed(
    items: Words, is_boilerplate: Bools, leads: Mapping[int, Sequence[Passage]]
) -> dict[int, list[Passage]]:
    """Each lead cut to the sentences most like its item, and ranked by TF-IDF of stems and numbers."""
    pairs = [(item, lead) for item in sorted(leads) for lead in leads[item]]
    if not pairs:
        return {}
    words, own = Words.of([lead.text for _, lead in pairs], stems=True), ~is_boilerplate
    vocabulary, terms = np.unique(np.concatenate([items.hashes, words.hashes]), return_inverse=True)
    holders = np.concatenate([items.owners, words.owners + len(items.sizes)])
    counts = np.bincount(np.unique(holders * len(vocabulary) + terms) % len(vocabulary))
    weights = (1 + np.log((len(items.sizes) + len(pairs) + 1) / (counts + 1))) ** 1.5
    is_number = np.zeros(len(vocabulary), np.bool_)
    is_number[terms] = np.concatenate([items.is_number, words.is_number])

    item_terms, passage_terms = terms[: len(own)], terms[len(own) :]
    numbered = np.unique((items.owners * len(vocabulary) + item_terms)[items.is_number & own])
    numbers = np.bincount(numbered // len(vocabulary), minlength=len(items.sizes))
    similarities, spans = kernels.best_spans(
        *(passage_terms, words.firsts, words.sentence_ends(), np.array([item for item, _ in pairs])),
        *(item_terms[own], np.append(0, np.cumsum(own))[items.firsts], weights, is_number),
        numbers / (numbers + 1),  # the more numbers an item has, the more they tell
    )
    texts, offsets = words.excerpts(spans[:, 0], spans[:, 1])
    found: dict[int, dict[str, Passage]] = {}
    for at, (item, lead) in enumerate(pairs):
        skipped = (
            words.documents.data.count(b"\n", words.documents.bounds[at], offsets[at])
            if lead.is_running
            else 0
        )
        passage = lead._replace(rank=-float(similarities[at]), line=lead.line + skipped, text=texts[at])
        distinct = found.setdefault(item, {})
        distinct[passage.text] = min(passage, distinct.get(passage.text, passage))
    return {item: sorted(distinct.values()) for item, distinct in found.items()}


def by_words(passages: Mapping[int, Sequence[Passage]]) -> dict[int, Likeness]:
    return {
        item: _likeness(ranked[0], -np.array([passage.rank for passage in ranked]), LEXICAL)
        for item, ranked in passages.items()
    }


def by_meaning(
    items: Mapping[int, str], passages: Sequence[Passage], embedder: Embedder
) -> dict[int, Likeness]:
    """Every item is compared with every passage."""
    latest_first = sorted(passages, key=lambda passage: (passage.file, passage.line), reverse=True)
    distinct = list({passage.text: passage for passage in latest_first}.values())
    if not items or not distinct:
        return {}
    rows, vectors = list(items), embedder.embed([*items.values(), *(passage.text for passage in distinct)])
    found = {}
    for start in range(0, len(rows), _ITEMS_AT_ONCE):
        batch = rows[start : start + _ITEMS_AT_ONCE]
        for row, cosines in zip(
            batch, vectors[start : start + len(batch)] @ vectors[len(rows) :].T, strict=True
        ):
            found[row] = _likeness(distinct[cosines.argmax()], np.sort(cosines)[::-1][:LEADS], SEMANTIC)
    return found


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


def _likeness(best: Passage, similarities: Floats, method: Method) -> Likeness:
    # The median holds even where the corpus has a few rephrasings of one item.
    runners_up = np.median(np.append(similarities[1:], np.zeros(LEADS - len(similarities))))
    similarity = float(similarities[0])
    return Likeness(
        best,
        similarity,
        similarity - float(np.clip(runners_up, method.least_background, method.most_background)),
    )
