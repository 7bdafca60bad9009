"""The wording that the rules on overlap share."""

from collections.abc import Sized

from heldout.contamination.overlap.record import Overlaps
from heldout.schema import words


def how_many(m: Overlaps, found: Sized, one: str, several: str) -> str:
    """A sentence's subject and verb: "3 of 200 items (1.5%) share"."""
    share, verb = words.percent(len(found) / len(m.items)), one if len(found) == 1 else several
    return f"{len(found):,} of {words.count(len(m.items), 'item')} ({share}) {verb}"
