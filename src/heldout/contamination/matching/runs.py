"""Items that a text holds whole, or shares a run of words with."""

from collections.abc import Sequence

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.contamination.matching import kernels
from heldout.contamination.matching.operators import same_operators
from heldout.contamination.matching.passages import Passage, cut_passages
from heldout.contamination.matching.words import Hashes, Words

# The lengths are those of the GPT-3 study of contamination.
RUN = 13
SHORTEST_RUN = 8
SHORTEST_INSIDE = 5  # any long text holds a shorter item by chance, so it must be a whole document
_CONTEXT = 12  # words shown on each side of a match


class RunIndex:
    def __init__(self, texts: Sequence[str], tails: Ints, variants: Sequence[tuple[int, str]] = ()) -> None:
        """`tails` are how many more words to keep after each item.

        `variants` are other ways to write some items. They are found only whole, under numbers after the items'.
        """
        self.texts = [*texts, *(text for _, text in variants)]
        self.rows: Ints = np.array([*range(len(texts)), *(row for row, _ in variants)])
        self.items = items = Words.of(self.texts)
        self._tails, own_words = tails[self.rows], boilerplate(Words.of(texts))
        self.is_boilerplate = np.append(own_words, np.zeros(len(items.hashes) - len(own_words), np.bool_))
        self.is_tiny: Bools = items.sizes < SHORTEST_INSIDE * items.paces
        self.own_sizes = np.bincount(items.owners, ~self.is_boilerplate).astype(np.int64)
        sizes, starts = items.sizes, items.firsts[:-1]
        self._anchor = int(sizes[sizes >= SHORTEST_INSIDE].min(initial=SHORTEST_RUN))

        ahead = _own_words_ahead(items, self.is_boilerplate)
        longest = np.maximum.reduceat(ahead, starts)
        self.lengths: Ints = np.ceil(
            (0.8 * longest).clip(SHORTEST_RUN * items.paces, RUN * items.paces)
        ).astype(np.int64)
        places = np.flatnonzero((ahead >= self.lengths[items.owners]) & (items.owners < len(texts)))
        owners, zeros = items.owners[places], np.zeros_like(places)
        # A whole item is looked up by its own words, since a template would lead to every item.
        own = np.where(ahead == longest[items.owners], np.arange(len(ahead)), len(ahead))
        leads = np.minimum(np.minimum.reduceat(own, starts) - starts, (sizes - self._anchor).clip(0))
        runs = np.concatenate(
            [
                np.column_stack([owners, places, self.lengths[owners], zeros, zeros]),
                np.column_stack([np.arange(len(sizes)), starts, sizes, leads, np.ones_like(sizes)]),
            ]
        )
        keys = kernels.hash_runs(items.hashes, runs[:, 1] + runs[:, 3], np.minimum(runs[:, 2], self._anchor))
        order = np.argsort(keys, kind="stable")
        self._keys, self._runs = keys[order], runs[order]

        bits = len(keys).bit_length() + 6  # so that about 1 word in 100 gets through by chance
        self._shift = np.uint64(64 - bits)
        self._sieve = np.zeros(1 << bits - 3, np.uint8)
        slots = keys >> self._shift
        np.bitwise_or.at(self._sieve, slots >> 3, (1 << (slots & 7)).astype(np.uint8))

    def search(self, words: Words, file: int) -> tuple[dict[int, Passage], Ints]:
        """Each item's best passage, scored by the words covered, and the number of places that share a run."""
        index = (self._anchor, self._sieve, self._shift, self._keys, self._runs)
        best = kernels.find_runs(words.hashes, words.firsts, *index, self.items.hashes, self.items.firsts)
        for row in np.flatnonzero(best[:, 0] > self.items.sizes).tolist():
            size, start = int(self.items.sizes[row]), self._true_copy(row, words, int(best[row, 1]))
            if start is None:
                # All the words, but another sum: a run, which any true copy outranks.
                best[row, 0] = size * self._may_stand(row, words, best[row, 1:2])[0]
            else:
                best[row, 1:3] = start, start + size
        found = np.flatnonzero(best[:, 0])
        covered, starts, stops, _ = best[found].T
        owners = np.searchsorted(words.firsts, starts, "right") - 1
        # A hit in plain text is located by where its passage starts, so that has no words before it.
        context = (_CONTEXT * self.items.paces[found]).astype(np.int64)
        before = 0 if words.documents.is_running else context
        starts = np.maximum(starts - before, words.firsts[owners])
        stops = np.minimum(stops + context + self._tails[found], words.firsts[owners + 1])
        return dict(
            zip(found.tolist(), cut_passages(words, file, covered, starts, stops), strict=True)
        ), best[:, 3]

    def _true_copy(self, row: int, words: Words, first: int) -> int | None:
        """Where the item stands with its own operators. The scan tells only the `first` place with its words."""
        items = self.items
        if self._may_stand(row, words, np.array([first]))[0] and same_operators(items, row, words, first):
            return first
        own = items.hashes[items.firsts[row] : items.firsts[row + 1]]
        starts = (
            first + 1 + np.flatnonzero(words.hashes[first + 1 : len(words.hashes) - len(own) + 1] == own[0])
        )
        for offset in range(1, len(own)):
            starts = starts[words.hashes[starts + offset] == own[offset]]
        starts = starts[self._may_stand(row, words, starts)]
        return next((at for at in starts.tolist() if same_operators(items, row, words, at)), None)

    def _may_stand(self, row: int, words: Words, starts: Ints) -> Bools:
        """Within one document, and if the item is tiny, as all of it."""
        owners, size = np.searchsorted(words.firsts, starts, "right") - 1, self.items.sizes[row]
        return np.asarray(
            words.sizes[owners] == size if self.is_tiny[row] else starts + size <= words.firsts[owners + 1]
        )


def in_shared_runs(first: Hashes, second: Hashes, length: int) -> tuple[Bools, Bools]:
    """The words of each that lie in a run of this length which the other has too."""
    keys = [_keys(side, np.arange(len(side) - length + 1), length) for side in (first, second)]
    return (
        _spread(np.flatnonzero(np.isin(keys[0], keys[1])), length, len(first)),
        _spread(np.flatnonzero(np.isin(keys[1], keys[0])), length, len(second)),
    )


def boilerplate(items: Words) -> Bools:
    """The words in runs that many different items have, such as an instruction."""
    wholes = kernels.hash_runs(items.hashes, items.firsts[:-1], items.sizes)
    length = SHORTEST_RUN * round(np.median(items.paces))
    starts = np.flatnonzero(np.arange(len(items.hashes)) + length <= items.firsts[items.owners + 1])
    keys, owners = _keys(items.hashes, starts, length), wholes[items.owners[starts]]
    order = np.lexsort((owners, keys))
    is_new = np.ones(len(order), np.bool_)
    is_new[1:] = (np.diff(keys[order]) != 0) | (np.diff(owners[order]) != 0)
    distinct, counts = np.unique(keys[order][is_new], return_counts=True)
    many = np.clip(len(wholes) // 20, 3, 10)
    return _spread(starts[np.isin(keys, distinct[counts >= many])], length, len(items.hashes))


def _own_words_ahead(items: Words, is_boilerplate: Bools) -> Ints:
    """From each word, how many there are before the next boilerplate or the item's end."""
    places = np.arange(len(is_boilerplate))
    stops = np.where(is_boilerplate, places, items.firsts[items.owners + 1])
    ahead: Ints = np.minimum.accumulate(stops[::-1])[::-1] - places
    return ahead


def _keys(words: Hashes, starts: Ints, length: int) -> Hashes:
    keys: Hashes = kernels.hash_runs(words, starts, np.full(len(starts), length))
    return keys


def _spread(starts: Ints, length: int, size: int) -> Bools:
    marked = np.zeros(size, np.bool_)
    marked[starts[:, None] + np.arange(length)] = True
    return marked
