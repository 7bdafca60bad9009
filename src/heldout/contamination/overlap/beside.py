"""What stands beside an item in the corpus: its answer, only its choices, or neither."""

import re
from collections.abc import Sequence
from itertools import pairwise

from heldout.contamination.matching.words import Words
from heldout.contamination.overlap.record import Beside

_KEY = re.compile(
    r"(?i:answer|correct|key|solution|ans)\b\W{0,3}(?i:is|option|choice)?\W{0,4}([A-J])\b|\n([A-J])\W?\s*\Z"
)
_OPENING = 8  # words of a long answer that tell it


def beside(passage: str, question: str, choices: Sequence[str], answer: str) -> Beside | None:
    """None if the benchmark gives nothing to look for."""
    if not (choices or answer):
        return None
    # A worked solution ends in its result.
    ends = dict.fromkeys([answer, answer.strip().rpartition("\n")[2]])
    text, asked, *sought = _spelled([passage, question, *choices, *ends])
    offered, answers = sought[: len(choices)], sought[len(choices) :]

    def count(part: str) -> int:
        return (
            len(re.findall(f"(?={part})", text)) - len(re.findall(f"(?={part})", asked))
            if part.strip()
            else 0
        )

    is_listed = sum(count(choice) > 0 for choice in offered) > max(1, len(choices) / 2)
    listed = " ".join(offered) if is_listed else ""
    for each in answers:
        opening = " ".join(each.split(" ")[: _OPENING + 1]).rstrip() + " "
        if count(opening) > len(re.findall(f"(?={opening})", listed)):
            return "answer"
    if (
        is_listed
        and answer in choices
        and any(chr(ord("A") + choices.index(answer)) in key for key in _KEY.findall(passage))
    ):
        return "answer"
    return "choices" if is_listed else "neither"


def holds(passage: str, parts: Sequence[str]) -> bool:
    """Whether it has each of them word for word."""
    text, *sought = _spelled([passage, *parts])
    return all(part in text for part in sought)


def _spelled(texts: Sequence[str]) -> list[str]:
    """Each as its words' hashes between spaces, so that a search of text finds whole words in order."""
    words = Words.of(texts)
    hashes, firsts = list(map(str, words.hashes.tolist())), words.firsts.tolist()
    return [f" {' '.join(hashes[first:end])} " for first, end in pairwise(firsts)]
