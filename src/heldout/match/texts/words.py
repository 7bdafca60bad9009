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
from heldout.match.texts import kernels
from heldout.tables.documents import Documents

Hashes = NDArray[np.uint64]

_CHARACTERS = 0x20000  # beyond these there are only ideographs
_WORD = (1 << 64) - 1
_BASE = 0xD6E8FEB86659FD93  # not the one for runs, or "ab c" could hash like "a bc"
# Apostrophes, accents, soft hyphens, joiners and variation selectors vanish without ending a word.
_SILENT = re.compile("['\u2019\u02bc\u00ad\u0300-\u036f\u200b-\u200d\u2060\ufe00-\ufe0f\ufeff]")
# Chinese and Japanese have no spaces, so each character stands for a word.
_UNSPACED = ((0x3041, 0x30FB), (0x3400, 0xA000), (0xF900, 0xFB00))
_GAP = re.compile(r"[\W_]*")


@dataclass(frozen=True)
class Words:
    documents: Documents
    hashes: Hashes
    ends: NDArray[np.uint32]  # the byte after each word
    firsts: Ints  # each document's first word, and the number of words

    @classmethod
    def split(cls, documents: Documents) -> Self:
        most = len(documents.data) // 2 + 2
        hashes, ends = np.empty(most, np.uint64), np.empty(most, np.uint32)
        firsts = np.empty(len(documents.bounds), np.int64)
        data = np.frombuffer(documents.data, np.uint8)
        kernels.split_words(data, documents.bounds, *_alphabet(), hashes, ends, firsts)
        return cls(documents, hashes[: firsts[-1]], ends[: firsts[-1]], firsts)

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls.split(Documents.of(texts))

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.firsts)

    @cached_property
    def owners(self) -> Ints:
        """Each word's document."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def byte_after(self, offset: int) -> NDArray[np.uint8]:
        """For each word, the byte that far from its end."""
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
            low = _CLOSING.match(data, low).end() if low > bound else low  # type: ignore[union-attr]
            low = _SPACE.match(data, low).end()  # type: ignore[union-attr]
            texts.append(data[low : _CLOSING.match(data, high).end()].decode())  # type: ignore[union-attr]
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


_CLOSING = re.compile(rb"[.,;:!?%)\]\"]{0,4}")
_SPACE = re.compile(rb"\s*")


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
