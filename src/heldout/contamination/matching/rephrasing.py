"""By how much each item's best passage beats the runners-up, and whether that is enough.

In a large corpus, or one on the benchmark's own topic, some passage is always rather like an item. A rephrasing
stands out from those.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from heldout.contamination.matching.embeddings import Embedder
from heldout.contamination.matching.grammar import asks
from heldout.contamination.matching.leads import LEADS
from heldout.contamination.matching.look_alikes import doubts
from heldout.contamination.matching.passages import Passage, cut_passages
from heldout.contamination.matching.similarity import Comparison, Span, Wording, better_item
from heldout.contamination.matching.words import Words

NUMBERED = 2  # different numbers, from which an item is judged by them too
SHORT = 16  # words, under which one swapped word makes another question
_ITEMS_AT_ONCE = 256
_TRIED = 6  # of an item's passages, since the first may be its siblings'
_ALIKE_IN_WORDS = 0.5  # from which a sibling's words overrule an embedding


class Bar(NamedTuple):
    # No less than `python -m benchmarks.rephrasing calibrate` gives. Run that after any change to the method.
    least_margin: float
    # The runners-up count as no less alike than this, since a small corpus has no close ones,
    least_background: float
    # and as no more alike than this, since they may all be rephrasings too.
    most_background: float
    rephrased: NormalDist  # how alike true rephrasings are in those texts, or with numbers in GSM8K


class Method(NamedTuple):
    prose: Bar
    numbered: Bar
    question: Bar  # a short one
    phrase: Bar  # any other short item
    # The share of a short item's similarity that each of the `Doubts` takes.
    costs: tuple[float, float, float]

    def kind(self, wording: Wording, item: int) -> str:
        if wording.numbers[item] >= NUMBERED:
            return "numbered"
        if wording.lengths[item] >= SHORT:
            return "prose"
        return "question" if asks(wording.texts[item]) else "phrase"

    def bar(self, wording: Wording, item: int) -> Bar:
        found: Bar = getattr(self, self.kind(wording, item))
        return found


LEXICAL = Method(
    prose=Bar(0.33, 0.1, 0.6, NormalDist(0.7, 0.15)),
    numbered=Bar(0.34, 0.1, 0.4, NormalDist(0.7, 0.14)),
    question=Bar(0.23, 0.2, 0.6, NormalDist(0.49, 0.18)),
    phrase=Bar(0.33, 0.2, 0.6, NormalDist(0.49, 0.18)),
    costs=(0.9, 0.25, 0.4),
)
SEMANTIC = Method(
    prose=Bar(0.27, 0.4, 0.7, NormalDist(0.85, 0.09)),
    numbered=Bar(0.19, 0.4, 0.55, NormalDist(0.85, 0.09)),
    question=Bar(0.19, 0.55, 0.68, NormalDist(0.85, 0.11)),
    phrase=Bar(0.23, 0.55, 0.68, NormalDist(0.85, 0.11)),
    costs=(0.25, 0.05, 0.2),
)


class Likeness(NamedTuple):
    """Of an item's best passage that is no sibling's."""

    span: Span | None  # None if no passage stands out
    margin: float
    miss: float  # the chance that a rephrasing would not have stood out
    sibling: int | None  # the item that a passage which did stand out is more like


def by_words(wording: Wording, comparison: Comparison, rows: Collection[int]) -> dict[int, Likeness]:
    standing, backgrounds = _standing_out(wording, comparison.spans, rows, LEXICAL)
    return _likenesses(wording, standing, comparison.better_items(standing), backgrounds, LEXICAL)


def by_meaning(
    wording: Wording, rows: Collection[int], passages: Sequence[Passage], embedder: Embedder
) -> dict[int, Likeness]:
    """Every item is compared with every passage."""
    pairs, spans = list(_nearest(wording, passages, embedder)), []
    comparison, blends = Comparison(wording, pairs), defaultdict[str, dict[int, Span]](dict)
    for (item, passage), span in zip(pairs, comparison.spans, strict=True):
        # An embedding hardly tells one number from another, or one sibling from another.
        blend = span._replace(passage=passage._replace(rank=(passage.rank + span.passage.rank) / 2))
        blends[passage.text][item] = blend
        spans.append(blend if wording.numbers[item] >= NUMBERED else span._replace(passage=passage))
    standing, backgrounds = _standing_out(wording, spans, rows, SEMANTIC)
    siblings = comparison.better_items(standing, least=_ALIKE_IN_WORDS)
    for at, span in enumerate(standing):
        rivals = blends[span.passage.text]
        if siblings[at] is None:
            siblings[at] = better_item(wording, rivals[span.item], rivals.values())
    return _likenesses(wording, standing, siblings, backgrounds, SEMANTIC)


def _ranked(wording: Wording, spans: list[Span], method: Method) -> dict[int, list[Span]]:
    """By item: its distinct passages, the best first."""
    # Without spaces there are no words to swap.
    is_short = (wording.lengths < SHORT) & (wording.stems.paces == 1)
    short = [
        at
        for at, span in enumerate(spans)
        if is_short[span.item] and span.similarity > method.question.least_background
    ]
    found = doubts([wording.texts[spans[at].item] for at in short], [spans[at].passage.text for at in short])
    for at, each in zip(short, found, strict=True):
        passage, kept = spans[at].passage, np.prod(1 - np.multiply(each, method.costs))
        spans[at] = spans[at]._replace(passage=passage._replace(rank=passage.rank * float(kept)))
    ranked: dict[int, dict[str, Span]] = {}
    for span in sorted(spans, key=lambda span: span.passage):
        ranked.setdefault(span.item, {}).setdefault(span.passage.text, span)
    return {item: list(distinct.values()) for item, distinct in ranked.items()}


def _background(ranked: Sequence[Span], bar: Bar) -> float:
    """The second runner-up, since the first may be another rephrasing."""
    others = [span.similarity for span in ranked[1:] if not span.passage.overlaps(ranked[0].passage)]
    return min(max(others[1] if len(others) > 1 else 0, bar.least_background), bar.most_background)


def _standing_out(
    wording: Wording, spans: Sequence[Span], rows: Collection[int], method: Method
) -> tuple[list[Span], dict[int, float]]:
    """Those of these items' spans that beat the background by enough, and each item's background."""
    ranked = _ranked(wording, [span for span in spans if span.item in rows], method)
    backgrounds = {row: _background(ranked.get(row, ()), method.bar(wording, row)) for row in rows}
    standing = [
        span
        for item, own in ranked.items()
        for span in own[:_TRIED]
        if span.similarity - backgrounds[item] >= method.bar(wording, item).least_margin
    ]
    return standing, backgrounds


def _likenesses(
    wording: Wording,
    standing: Sequence[Span],
    siblings: Sequence[int | None],
    backgrounds: Mapping[int, float],
    method: Method,
) -> dict[int, Likeness]:
    found = {}
    for item, background in backgrounds.items():
        bar = method.bar(wording, item)
        found[item] = Likeness(None, 0, bar.rephrased.cdf(background + bar.least_margin), None)
    for span, sibling in reversed(list(zip(standing, siblings, strict=True))):
        fields = (
            {"sibling": sibling}
            if sibling is not None
            else {"span": span, "margin": span.similarity - backgrounds[span.item]}
        )
        found[span.item] = found[span.item]._replace(**fields)
    return found


def _nearest(
    wording: Wording, passages: Sequence[Passage], embedder: Embedder
) -> Iterator[tuple[int, Passage]]:
    """Each item's closest passages, ranked by the cosine of their embeddings."""
    latest_first = sorted(passages, key=lambda passage: (passage.file, passage.line), reverse=True)
    distinct, count = list({passage.text: passage for passage in latest_first}.values()), len(wording.texts)
    if not distinct:
        return
    vectors = embedder.embed([*map(wording.own_text, range(count)), *(passage.text for passage in distinct)])
    for start in range(0, count, _ITEMS_AT_ONCE):
        for row, cosines in enumerate(
            vectors[start : min(start + _ITEMS_AT_ONCE, count)] @ vectors[count:].T, start
        ):
            for at in np.argsort(-cosines, kind="stable")[:LEADS].tolist():
                yield row, distinct[at]._replace(rank=-float(cosines[at]))


def sentence_windows(words: Words, file: int, size: int) -> list[Passage]:
    """All of a text, as passages of whole sentences with about `size` words, each half over the last."""
    stops = np.union1d(np.flatnonzero(words.sentence_ends()) + 1, words.firsts)
    whole = size if size < SHORT else 2 * size  # A short question would drown in what follows it.

    def spans() -> Iterator[tuple[int, int]]:
        for start, end in zip(words.firsts[:-1], words.firsts[1:], strict=True):
            while end - start > whole:
                yield start, stops[np.searchsorted(stops, start + (0.5 if size < SHORT else 0.8) * size)]
                start = stops[np.searchsorted(stops, start + 0.4 * size)]
            if start < end:
                yield start, end

    starts, ends = np.array(list(spans()), np.int64).reshape(-1, 2).T
    return cut_passages(words, file, np.zeros(len(starts)), starts, ends)
