"""For each item, the few passages of a corpus that hold most of its rarer words, in any order."""

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.contamination.matching import kernels
from heldout.contamination.matching.passages import Passage, cut_passages
from heldout.contamination.matching.words import Words

LEADS = 12
_COMMON = (
    40  # a word in more items than this tells little and costs much, unless it is among an item's rarest
)
_RAREST = 6
_NUMBER = 2  # numbers outlast rephrasing, so they weigh more, and common ones are kept too
_LONG_WORD = 8  # bytes; a small benchmark cannot show which words are rare, but long ones tend to be
_SHORTEST_REACH = 12
_FADING = 2  # item lengths in which a word's weight falls to 1/e
_FLOOR = 0.05


class LeadIndex:
    """It takes items and texts that were split into stems."""

    def __init__(self, items: Words, is_boilerplate: Bools, tails: Ints) -> None:
        """`tails` are how many more words to keep after each item."""
        self._sizes, self._tails = items.sizes.clip(_SHORTEST_REACH), tails
        vocabulary, terms = np.unique(items.hashes, return_inverse=True)
        pairs, places = np.unique(terms * len(items.sizes) + items.owners, return_index=True)
        terms, owners = np.divmod(pairs, len(items.sizes))
        counts = np.bincount(terms)[terms]
        letters = np.diff(items.ends.astype(np.int64), prepend=-1)[places] - 1
        is_number = items.is_number[places]
        weights = np.log((len(items.sizes) + 1) / (counts - 0.5))
        weights *= np.where(is_number, _NUMBER, np.sqrt(letters.clip(1, _LONG_WORD) / _LONG_WORD))

        by_rarity = np.lexsort((counts, owners))
        ranks = np.empty_like(by_rarity)
        ranks[by_rarity] = np.arange(len(owners)) - np.searchsorted(owners[by_rarity], owners[by_rarity])
        kept = ((counts <= _COMMON * np.where(is_number, 10, 1)) & ~is_boilerplate[places]) | (
            ranks < _RAREST
        )
        terms, self._owners, weights = terms[kept], owners[kept], weights[kept]
        self._weights = weights / np.bincount(self._owners, weights)[self._owners]

        bits = len(vocabulary).bit_length() + 2
        self._shift = np.uint64(64 - bits)
        self._slots, self._spans = np.zeros(1 << bits, np.uint64), np.zeros((1 << bits, 2), np.int32)
        edges = np.searchsorted(terms, np.arange(len(vocabulary) + 1))
        for term in np.unique(terms).tolist():
            slot = int((vocabulary[term : term + 1] * kernels.BASE >> self._shift)[0])
            while self._slots[slot]:
                slot = (slot + 1) % len(self._slots)
            self._slots[slot], self._spans[slot] = vocabulary[term], edges[term : term + 2]
        steps = _FADING * kernels.DECAY_STEPS
        self._decay = np.append(np.exp(-np.arange(4 * steps) / steps), 0)

    def floors(self) -> Floats:
        return np.full(len(self._sizes), _FLOOR)

    def search(self, words: Words, file: int, floors: Floats) -> dict[int, list[Passage]]:
        """Items with passages that score at least their `floors`."""
        index = (self._slots, self._shift, self._spans, self._owners, self._weights, self._sizes, self._decay)
        scores, places = kernels.find_peaks(words.hashes, words.firsts, *index, floors, LEADS)
        items, ranks = np.nonzero(scores)
        peaks, sizes = places[items, ranks], self._sizes[items]
        owners = np.searchsorted(words.firsts, peaks, "right") - 1
        starts = np.maximum(peaks - 2 * sizes, words.firsts[owners])
        stops = np.minimum(peaks + sizes + self._tails[items], words.firsts[owners + 1])
        found: dict[int, list[Passage]] = {}
        passages = cut_passages(words, file, scores[items, ranks], starts, stops)
        for item, passage in zip(items.tolist(), passages, strict=True):
            found.setdefault(item, []).append(passage)
        return found
