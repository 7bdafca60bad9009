"""The wording that the rules on overlap share."""

from collections.abc import Sized

from heldout.contamination.overlap.record import Overlaps
from heldout.schema import words

LEAVE_OUT = "leave these items out of the score. It may still be flattered by items that the search missed."


def how_many(m: Overlaps, found: Sized, one: str, several: str) -> str:
    """A sentence's subject and verb: "3 of 200 items (1.5%) share"."""
    share, verb = words.percent(len(found) / len(m.items)), one if len(found) == 1 else several
    return f"{len(found):,} of {words.count(len(m.items), 'item')} ({share}) {verb}"


def miss_rate(m: Overlaps) -> str | None:
    """To the nearest 5%, since it is only carried over from other texts."""
    if m.rephrasing is None or m.rephrasing.miss_rate is None:
        return None
    return f"about {5 * min(19, max(1, round(20 * m.rephrasing.miss_rate)))}%"
