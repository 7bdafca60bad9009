"""Texts as normalised words: no case, accents, punctuation or spacing."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Bools, Floats, Ints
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
# Chinese, Japanese and Yi have no spaces, so each character stands for a word.
_UNSPACED = ((0x3041, 0x30FB), (0x3400, 0xA48D), (0xF900, 0xFB00), (0xFF66, 0xFF9E))
# Nor have Thai, Lao, Burmese, Khmer, the Tai scripts, Balinese and Javanese, but there it takes several letters.
_UNSPACED_LETTERS = (
    *((0x0E00, 0x0F00), (0x1000, 0x10A0), (0x1780, 0x1800), (0x1950, 0x19E0)),
    *((0x1A20, 0x1AB0), (0x1B00, 0x1B80), (0xA980, 0xAA00), (0xAA60, 0xAAE0)),
)
_LETTERS_A_WORD, _AN_IDEOGRAPH = 4, 0.6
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

    @cached_property
    def is_letter(self) -> Bools:
        """The letters of a script without spaces, which stand in for its words."""
        return np.asarray(self._last_factors == kernels.LETTER)

    @cached_property
    def worths(self) -> Floats:
        """How much of a word each unit is."""
        return np.select(
            [self.is_letter, self._last_factors == kernels.ALONE], [1 / _LETTERS_A_WORD, _AN_IDEOGRAPH], 1
        )

    @cached_property
    def _last_factors(self) -> Hashes:
        """Of each word's last character if that takes three bytes, as those of the scripts without spaces do."""
        first, second, third = (self._byte_after(offset).astype(np.int64) for offset in (-3, -2, -1))
        return _alphabet()[0][
            np.where(first >> 4 == 0xE, (first & 0xF) << 12 | (second & 0x3F) << 6 | third & 0x3F, 0)
        ]

    @cached_property
    def paces(self) -> Floats:
        """For each document, how many of its units make a word: 1, unless they are letters."""
        letters = np.bincount(self.owners, self.is_letter, len(self.sizes))
        return np.asarray(self.sizes.clip(1) / (self.sizes - letters * (1 - 1 / _LETTERS_A_WORD)).clip(1))

    def sentence_ends(self) -> Bools:
        """The words that end a sentence or a line. Text without punctuation is cut at even steps."""
        follows = self._byte_after(0)
        is_decimal = (follows == ord(".")) & (self._byte_after(1) - ord("0") < 10)
        ends = np.isin(follows, list(b".?!:;\r\n\xe3\xef")) & ~is_decimal  # the last two start 。and ？
        ends |= (follows == ord(" ")) & self.is_letter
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

    def cut_ends(self, starts: Ints, stops: Ints) -> list[tuple[bool, bool]]:
        """Whether there is more before and after these ranges: in their document, or on their line of plain text."""
        data, owners = self.documents.data, np.searchsorted(self.firsts, starts, "right") - 1

        def goes_on(word: int, owner: int) -> bool:
            if word in (self.firsts[owner], self.firsts[owner + 1]):
                return False
            return not (self.documents.is_running and b"\n" in data[self.ends[word - 1] : self.ends[word]])

        ranges = zip(starts.tolist(), stops.tolist(), owners.tolist(), strict=True)
        return [(goes_on(start, owner), goes_on(stop, owner)) for start, stop, owner in ranges]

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
    for code in (code for low, high in _UNSPACED_LETTERS for code in range(low, high)):
        factors[code] = kernels.LETTER if unicodedata.category(chr(code))[0] in "LM" else 0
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
