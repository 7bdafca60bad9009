"""What a leak is worth, from predictions for the same test rows that were made without it."""

from collections.abc import Sequence
from typing import Any

from heldout.scripts.case import Case
from heldout.scripts.score import Damage


def damage_of(case: Case, honest: Sequence[Any], *, is_bound: bool = False) -> Damage:
    """`honest` holds each trial's predictions, as the metric takes them. The interval is paired."""
    raise NotImplementedError
