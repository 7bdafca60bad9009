"""How like an item a passage is, by TF-IDF of stems and by their numbers, and whether it is more like another item."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.contamination.matching import kernels
from heldout.contamination.matching.grammar import function_words
from heldout.contamination.matching.numbers import count_numbers, in_figures
from heldout.contamination.matching.passages import Passage
from heldout.contamination.matching.runs import boilerplate
from heldout.contamination.matching.words import Hashes, Words

FEWEST_WORDS, _FEWEST_TELLING = 5, 2
_FUNCTION_WORD = 0.5  # of the weight that its rarity gives it
_SIBLINGS_TRIED = 3
_PASSAGES_AT_ONCE = 256
_CLEARLY = 0.02  # more alike
_MOST_OF = 0.6  # of a span


class Wording:
    """One text for each item, such as its question, or its question and its choices."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts, self.stems, words = texts, Words.of(texts, stems=True), Words.of(texts)
        self.is_boilerplate = boilerplate(words)
        self.numbers = count_numbers(self.stems, self.is_boilerplate)
        own = words.worths * ~self.is_boilerplate
        self.lengths, self.telling = (
            np.bincount(words.owners, each, len(texts)) for each in (own, own * ~function_words(words))
        )
        self.can_be_judged: Bools = (self.lengths >= FEWEST_WORDS) & (self.telling >= _FEWEST_TELLING)

    def own_text(self, item: int) -> str:
        marks = self.is_boilerplate[self.stems.firsts[item] : self.stems.firsts[item + 1]]
        return "".join(text for text, is_marked in self.stems.pieces(item, marks) if not is_marked)


class Span(NamedTuple):
    """The sentences of a lead that are most like an item."""

    passage: Passage  # ranked by that similarity
    item: int
    lead: Passage
    words: range  # among the lead's

    @property
    def similarity(self) -> float:
        return -self.passage.rank


def better_item(wording: Wording, own: Span, rivals: Iterable[Span]) -> int | None:
    """The item of a rival that is clearly more alike, or as alike and with more of its words and signs in order."""
    rivals = [
        rival for rival in rivals if rival.item != own.item and rival.similarity >= own.similarity - _CLEARLY
    ]
    if not rivals:
        return None
    best, held = min(rivals, key=lambda rival: rival.passage), _neighbours(own.lead.text)
    if best.similarity > own.similarity + _CLEARLY:
        return best.item

    def fit(span: Span) -> float:
        pairs = _neighbours(wording.texts[span.item])
        return len(pairs & held) / max(len(pairs), 1)

    best = max(rivals, key=fit)
    return best.item if fit(best) > fit(own) else None


def _neighbours(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"\w+|[-+*/^=<>,]", text.casefold())))


class Comparison:
    """A word counts for more the rarer it is among the items and these leads."""

    def __init__(self, wording: Wording, pairs: Sequence[tuple[int, Passage]]) -> None:
        self._wording, items = wording, wording.stems
        words = Words.of([lead.text for _, lead in pairs], stems=True)
        hashes, are_numbers, only_join = map(np.concatenate, zip(_terms(items), _terms(words), strict=True))
        self._vocabulary: Hashes
        self._vocabulary, terms = np.unique(hashes, return_inverse=True)
        holders, size = np.concatenate([items.owners, words.owners + len(items.sizes)]), len(self._vocabulary)
        held = np.sort(holders * size + terms)  # Sorting is many times faster than `unique`'s hashing.
        counts = np.bincount(held[np.diff(held, prepend=-1) > 0] % size)
        self._weights = (1 + np.log((len(items.sizes) + len(pairs) + 1) / (counts + 1))) ** 1.5
        self._weights[terms[only_join.astype(np.bool_)]] *= _FUNCTION_WORD
        self._is_number = np.zeros(size, np.bool_)
        self._is_number[terms] = are_numbers
        own = ~wording.is_boilerplate
        self._item_terms, self._item_firsts = (
            terms[: len(own)][own],
            np.append(0, np.cumsum(own))[items.firsts],
        )
        self.spans = self._spans(pairs, words, terms[len(own) :])

    def better_items(self, spans: Sequence[Span], least: float = 0) -> list[int | None]:
        """For each span, the item that explains its words better than its own does, and at `least` so well."""
        if not spans:
            return []
        pairs = [
            (sibling, span.lead)
            for span, siblings in zip(spans, self._nearest_items(spans), strict=True)
            for sibling in (span.item, *siblings.tolist())
        ]
        words = Words.of([lead.text for _, lead in pairs], stems=True)
        rivals, each = self._spans(pairs, words, self._known(words)), len(pairs) // len(spans)

        def better(span: Span, others: list[Span]) -> int | None:
            own, *rivals = others  # The span's own similarity may have been lowered by doubts.
            there = (
                rival for rival in rivals if len({*span.words} & {*rival.words}) >= _MOST_OF * len(span.words)
            )
            return better_item(self._wording, own, (rival for rival in there if rival.similarity >= least))

        return [better(span, rivals[at * each : (at + 1) * each]) for at, span in enumerate(spans)]

    def _known(self, words: Words) -> Ints:
        """Of text that is a part of the leads. A cut may leave a stem that they lack, which is taken for another."""
        return np.searchsorted(self._vocabulary, _terms(words)[0]).clip(max=len(self._vocabulary) - 1)

    def _nearest_items(self, spans: Sequence[Span]) -> Ints:
        from scipy.sparse import csr_array

        def matrix(terms: Ints, firsts: Ints) -> csr_array:
            held = csr_array(
                (np.ones(len(terms)), terms, firsts), (len(firsts) - 1, len(self._weights)), copy=True
            )
            held.sum_duplicates()
            held.data = self._weights[held.indices] ** 0.5
            return held

        words = Words.of([span.passage.text for span in spans], stems=True)
        items, passages = (
            matrix(self._item_terms, self._item_firsts),
            matrix(self._known(words), words.firsts),
        )
        sizes, kept = np.sqrt((items**2).sum(axis=1)).clip(1e-9), min(_SIBLINGS_TRIED + 1, items.shape[0])
        return np.concatenate(
            [
                np.argpartition(
                    -(passages[at : at + _PASSAGES_AT_ONCE] @ items.T).toarray() / sizes, kept - 1
                )[:, :kept]
                for at in range(0, len(spans), _PASSAGES_AT_ONCE)
            ]
        )

    def _spans(self, pairs: Sequence[tuple[int, Passage]], words: Words, terms: Ints) -> list[Span]:
        if not pairs:
            return []
        numbers = self._wording.numbers
        similarities, spans = kernels.best_spans(
            *(terms, words.firsts, words.sentence_ends(), np.array([item for item, _ in pairs])),
            *(self._item_terms, self._item_firsts, self._weights, self._is_number),
            numbers / (numbers + 1),  # the more numbers an item has, the more they tell
        )
        texts, offsets = words.excerpts(spans[:, 0], spans[:, 1])
        data, bounds, found = words.documents.data, words.documents.bounds.tolist(), []
        places = (spans - words.firsts[:-1, None]).tolist()
        for at, ((item, lead), (start, stop), size) in enumerate(
            zip(pairs, places, words.sizes.tolist(), strict=True)
        ):
            skipped = data.count(b"\n", bounds[at], offsets[at]) if lead.is_running else 0
            passage = Passage(
                *(-float(similarities[at]), lead.file, lead.line + skipped, texts[at], lead.is_running),
                is_cut=(lead.is_cut[0] or start > 0, lead.is_cut[1] or stop < size),
            )
            found.append(Span(passage, item, lead, range(start, stop)))
        return found


def _terms(stems: Words) -> tuple[Hashes, Bools, Bools]:
    """Hashes, and which are numbers or function words. The last stay whole, or "should" would be "shoulder"."""
    words = Words.split(stems.documents)
    (hashes, is_number), only_joins = in_figures(stems), function_words(words)
    return np.where(only_joins, ~words.hashes, hashes), is_number, only_joins
