"""What little English grammar helps. In another language, only a word's rarity tells how much it says."""

import re
from functools import cache

import numpy as np

from heldout._arrays import Bools
from heldout.contamination.matching.words import Hashes, Words

_ASKING = "what which who whom whose when where why how"
_BIDDING = "name identify explain describe state give tell list define find choose select specify provide"
_JOINING = (
    "a an the of in on at to for from by with as into is are was were be been being do does did has have had that "
    "this these those it its you your we our they their he his she her i my me one can could will would should may "
    "might must if and or but so there"
)
# Those with which one question is put in many ways.
_FILLING = (
    "name named term word called known kind kinds type types sort reason purpose cause causes result results happen "
    "happens number many much way make makes made get gets use uses used someone something person people thing "
    "usually typically generally about any some all up out than then"
)


def function_words(words: Words) -> Bools:
    """Those that hold a sentence together, and say nothing of what it is about. `words` are whole, and no stems."""
    return np.isin(words.hashes, _hashes(f"{_ASKING} {_JOINING} {_FILLING}"))


def points_at_choices(text: str) -> bool:
    return bool(re.search(r"(?i)\b(following|these|below|above)\b", text))


def asks(text: str) -> bool:
    """Whether it is a question, or a request such as "Name the…"."""
    opening = text.rpartition(":")[2].split(maxsplit=1)[:1]
    return (
        any(mark in text for mark in "?\uff1f\u061f")
        or "".join(opening).lower() in f"{_ASKING} {_BIDDING}".split()
    )


@cache
def _hashes(text: str) -> Hashes:
    return Words.of([text]).hashes
