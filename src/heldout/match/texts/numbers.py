"""The numbers in a text, which outlast its rephrasing."""

from functools import cache

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.match.texts.words import Hashes, Words

# "One" is left out, being as often a pronoun.
_SPELLED = {
    **dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 2)),
    **dict(enumerate(("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen"), 11)),
    17: "seventeen",
    18: "eighteen",
    19: "nineteen",
    20: "twenty",
    30: "thirty",
    40: "forty",
    50: "fifty",
    60: "sixty",
    70: "seventy",
    80: "eighty",
    90: "ninety",
    100: "hundred",
}


def in_figures(stems: Words) -> tuple[Hashes, Bools]:
    """The stems, with English number words as their figures, and which of them are numbers."""
    spelled, figures = _tables()
    whole = Words.split(stems.documents).hashes  # "seven" and "several" have one stem
    nearest = np.searchsorted(spelled, whole).clip(max=len(spelled) - 1)
    is_spelled = spelled[nearest] == whole
    return np.where(is_spelled, figures[nearest], stems.hashes), stems.is_number | is_spelled


def count_numbers(stems: Words, is_boilerplate: Bools) -> Ints:
    """How many different numbers each item has of its own."""
    hashes, is_number = in_figures(stems)
    own = is_number & ~is_boilerplate
    distinct = set(zip(stems.owners[own].tolist(), hashes[own].tolist(), strict=True))
    return np.bincount(np.array([item for item, _ in distinct], np.int64), minlength=len(stems.sizes))


@cache
def _tables() -> tuple[Hashes, Hashes]:
    spelled = Words.of(list(_SPELLED.values())).hashes
    order = np.argsort(spelled)
    return spelled[order], Words.of(list(map(str, _SPELLED)), stems=True).hashes[order]
