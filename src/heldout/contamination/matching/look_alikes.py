"""Signs that a passage asks something else than a short question does, though it has most of its words."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from heldout.contamination.matching.grammar import asks, function_words
from heldout.contamination.matching.words import Words


class Doubts(NamedTuple):
    # "The longest bone" and "the smallest bone" keep a frame and swap its filling. A rephrasing changes the frame.
    # The share of the words that are in the same order, squared, if a word that tells was swapped.
    swap: float
    lost_name: bool  # one that the item writes with a capital
    is_statement: bool  # A fact is no copy of a question about it.


def doubts(items: Sequence[str], passages: Sequence[str]) -> list[Doubts]:
    sides = zip(
        items,
        passages,
        _stems(items),
        _stems(passages),
        _stems([" ".join(_names(item)) for item in items]),
        strict=True,
    )
    found = []
    for item, passage, (own, told), (other, other_told), (names, _) in sides:
        in_order = sum(
            block.size for block in SequenceMatcher(None, own, other, autojunk=False).get_matching_blocks()
        )
        is_swap = told - {*other} and other_told - {*own}
        found.append(
            Doubts(
                swap=(in_order / max(len(own), len(other))) ** 2 if is_swap else 0,
                lost_name=not {*names} <= {*other},
                is_statement="?" in item and not asks(passage),
            )
        )
    return found


def _stems(texts: Sequence[str]) -> Iterator[tuple[list[int], set[int]]]:
    """Each text's, and those of them that tell what it is about."""
    stems, only_joins = Words.of(texts, stems=True), function_words(Words.of(texts))
    for first, end in pairwise(stems.firsts):
        yield stems.hashes[first:end].tolist(), {*stems.hashes[first:end][~only_joins[first:end]].tolist()}


def _names(text: str) -> list[str]:
    words = text.split("\n")[0].split()
    return [
        word
        for before, word in pairwise(words)
        if word[0].isupper() and len(word) > 1 and before[-1] not in ".?!:|"
    ]
