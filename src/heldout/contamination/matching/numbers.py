"""The numbers in a text, which outlast its rephrasing."""

from functools import cache

import numpy as np

from heldout._arrays import Bools, Ints
from heldout.contamination.matching.words import Hashes, Words

# "One" is left out, being as often a pronoun.
_UNITS = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_SPELLED = {
    **{
        word: number for number, word in enumerate(f"{_UNITS} sixteen seventeen eighteen nineteen".split(), 2)
    },
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)},
    **dict.fromkeys(("twice", "double"), 2),
    **dict.fromkeys(("thrice", "triple"), 3),
    "dozen": 12,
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
    spelled = Words.of(list(_SPELLED)).hashes
    order = np.argsort(spelled)
    return spelled[order], Words.of(list(map(str, _SPELLED.values())), stems=True).hashes[order]
