"""Texts as normalised words: no case, accents, punctuation or spacing."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Bools, Ints
from heldout.contamination.matching import kernels
from heldout.contamination.reading.documents import Documents

Hashes = NDArray[np.uint64]

_CHARACTERS = 0x20000  # beyond these there are only ideographs
_STEM = 4  # letters: a crude stemmer, but one for any language
_LONGEST_SENTENCE = 40
_WORD = (1 << 64) - 1
_BASE = 0xD6E8FEB86659FD93  # not the one for runs, or "ab c" could hash like "a bc"
# Apostrophes, accents, soft hyphens, joiners and variation selectors vanish without ending a word.
_SILENT = re.compile("['\u2019\u02bc\u00ad\u0300-\u036f\u200b-\u200d\u2060\ufe00-\ufe0f\ufeff]")
# Chinese and Japanese have no spaces, so each character stands for a word.
_UNSPACED = ((0x3041, 0x30FB), (0x3400, 0xA000), (0xF900, 0xFB00))
_CLOSING = re.compile(rb"[.,;:!?%)\]\"]{0,4}")
_SPACE = re.compile(rb"\s*")
_GAP = re.compile(r"[\W_]*")


@dataclass(frozen=True)
class Words:
    documents: Documents
    hashes: Hashes
    ends: NDArray[np.uint32]  # the byte after each word
    firsts: Ints  # each document's first word, and the number of words

    @classmethod
    def split(cls, documents: Documents, *, stems: bool = False) -> Self:
        most = len(documents.data) // 2 + 2
        hashes, ends = np.empty(most, np.uint64), np.empty(most, np.uint32)
        firsts = np.empty(len(documents.bounds), np.int64)
        data = np.frombuffer(documents.data, np.uint8)
        kernels.split_words(
            data, documents.bounds, *_alphabet(), _STEM if stems else None, hashes, ends, firsts
        )
        return cls(documents, hashes[: firsts[-1]], ends[: firsts[-1]], firsts)

    @classmethod
    def of(cls, texts: Sequence[str], *, stems: bool = False) -> Self:
        return cls.split(Documents.of(texts), stems=stems)

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.firsts)

    @property
    def new(self) -> int:
        """How many of the words the block before did not have."""
        repeated = np.uint32(self.documents.repeated)
        return len(self.ends) - int(np.searchsorted(self.ends, repeated, "right"))

    @cached_property
    def owners(self) -> Ints:
        """Each word's document."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def is_number(self) -> Bools:
        return self._byte_after(-1) - ord("0") < 10

    def sentence_ends(self) -> Bools:
        """The words that end a sentence or a line. Text without punctuation is cut at even steps."""
        follows = self._byte_after(0)
        is_decimal = (follows == ord(".")) & (self._byte_after(1) - ord("0") < 10)
        ends = np.isin(follows, list(b".?!:;\r\n\xe3\xef")) & ~is_decimal  # the last two start 。and ？
        places = np.arange(len(ends))
        since = places - np.maximum.accumulate(np.where(ends, places, -1))
        cut: Bools = since % _LONGEST_SENTENCE == 0
        return cut

    def _byte_after(self, offset: int) -> NDArray[np.uint8]:
        return np.frombuffer(self.documents.data, np.uint8).take(
            self.ends.astype(np.int64) + offset, mode="clip"
        )

    def excerpts(self, starts: Ints, stops: Ints) -> tuple[list[str], Ints]:
        """The text of these ranges of words, with its own punctuation, and the byte at which each starts."""
        data, bounds = self.documents.data, self.documents.bounds
        owners = np.searchsorted(self.firsts, starts, "right") - 1
        lows = np.where(starts == self.firsts[owners], bounds[owners], self.ends[starts - 1])
        texts, offsets = [], []
        for low, high, bound in zip(
            lows.tolist(), self.ends[stops - 1].tolist(), bounds[owners].tolist(), strict=True
        ):
            low = _past(_SPACE, data, _past(_CLOSING, data, low) if low > bound else low)
            texts.append(data[low : _past(_CLOSING, data, high)].decode())
            offsets.append(low)
        return texts, np.array(offsets, np.int64)

    def pieces(self, document: int, marked: Bools) -> tuple[tuple[str, bool], ...]:
        """A document's text, cut where the marks on its words change."""
        data, bounds = self.documents.data, self.documents.bounds
        ends = self.ends[self.firsts[document] : self.firsts[document + 1]].tolist()
        pieces: list[tuple[str, bool]] = []

        def add(text: str, mark: bool) -> None:
            if pieces and pieces[-1][1] == mark:
                pieces[-1] = (pieces[-1][0] + text, mark)
            elif text:
                pieces.append((text, mark))

        start, previous = bounds[document], False
        for end, mark in zip(ends, marked.tolist(), strict=True):
            text = data[start:end].decode()
            gap = len(_GAP.findall(text)[0])
            add(text[:gap], previous and mark)
            add(text[gap:], mark)
            start, previous = end, mark
        add(data[start : bounds[document + 1] - 1].decode(), False)
        return tuple(pieces)


def _past(pattern: re.Pattern[bytes], data: bytes, at: int) -> int:
    return found.end() if (found := pattern.match(data, at)) else at


@cache
def _alphabet() -> tuple[Hashes, Hashes]:
    """What each character does to a word's hash. One that stands for several letters does what they would."""
    factors, terms = np.zeros(_CHARACTERS, np.uint64), np.zeros(_CHARACTERS, np.uint64)
    for low, high in _UNSPACED:
        factors[low:high] = kernels.ALONE
    for code in np.flatnonzero(factors == 0).tolist():
        character = chr(code)
        if unicodedata.category(character)[0] in "LMN" or _SILENT.match(character):
            factor, term = 1, 0
            for letter in _SILENT.sub("", unicodedata.normalize("NFKD", character).casefold()):
                factor, term = factor * _BASE & _WORD, (term * _BASE + _scrambled(ord(letter))) & _WORD
            factors[code], terms[code] = factor, term
    return factors, terms


def _scrambled(code: int) -> int:
    code = code * _BASE & _WORD
    return (code ^ code >> 32) * _BASE & _WORD
