"""What was chosen by looking at the final test."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.findings import Place
from heldout.scripts.score import Damage


class Choice(Record):
    # `search` saw the test rows among others; `best_score` is a cross-validation that both chose and scored.
    how: Literal["early_stopping", "candidates", "splits", "search", "best_score"]
    place: Place
    name: str  # of the estimator or the function that was called there
    candidates: int | None = None  # None for early stopping
    damage: Damage | None = None  # None if it could not be measured


class Tuning(Record):
    choices: tuple[Choice, ...] = ()
    damage: Damage | None = None  # the greatest, if any flatters the score
