"""The model against plain rivals, and against its own training rows. Scores are in the verdict's metric."""

from typing import Literal

from heldout.schema.base import Estimate, Record
from heldout.schema.honesty import Inflation

ChallengerKind = Literal["linear", "boosting"]
_LEAST_ADDED_SKILL = 0.05


class Challenger(Record):
    kind: ChallengerKind
    score: float
    gain: Estimate  # the share of the model's error that this challenger removes; paired
    # For classes, the same as a share of a flat guess's error. Half of next to nothing is no gain.
    added_skill: Estimate | None = None

    @property
    def adds_enough(self) -> bool:
        return self.added_skill is None or self.added_skill.value >= _LEAST_ADDED_SKILL


class Challenge(Record):
    test_rows: int
    model_score: float  # on those test rows
    challengers: tuple[Challenger, ...]

    @property
    def best(self) -> Challenger:
        return max(self.challengers, key=lambda challenger: challenger.gain.value)


class Rematch(Record):
    """The winning challenger and the model, both refitted without a leak."""

    leak: Inflation  # what it does for the challenger
    challenge: Challenge


class Generalisation(Record):
    train: float
    test: float
    refit: float | None = None  # on training rows held out of a refit, which drift cannot reach
    gap: float  # the share of the error on unseen rows that is absent on the training rows
    may_be_drift: bool  # the test rows may differ from the training rows, and no refit tells how much
    skill: float | None = (
        None  # for classes, the share of a flat guess's error that the model lacks on the test rows
    )
