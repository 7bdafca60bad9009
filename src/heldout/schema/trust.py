"""Whether the score can be trusted, and if not, the one to plan with."""

from typing import Literal

from heldout.schema.base import Estimate, Record


class HonestScore(Record):
    """The score with the leak taken out. It is from other test rows than the headline's, and so is its baseline."""

    score: Estimate
    test: str  # as it ends the phrase "RMSE is 12.8 ..."
    cause: str  # the rule that tells of the leak
    baseline: float | None = None
    practice: str | None = None  # the column that is the baseline; without one, it is the best constant
    naive: str | None = None  # in place of either, what a forecast's own past is called
    standing: str | None = None  # against the baseline, as it follows "it": "does worse than guessing"
    beats_baseline: bool | None = None
    stand_in: str | None = None  # the model that was refitted, if the user's could not be
    leaks: tuple[int, ...] = ()  # the positions in `inflation` of all that flatter the score, worst first
    champion: Estimate | None = None  # in a comparison, where `score` is the challenger's
    difference: Estimate | None = None  # challenger minus champion; paired

    @property
    def rival(self) -> str:
        return f"today's practice ({self.practice})" if self.practice else self.naive or "guessing"


class Trust(Record):
    answer: Literal["yes", "partly", "no", "unknown"]
    sentence: str
    is_flattered: bool = False  # the headline score is, or may be, better than it will be in use
    honest: HonestScore | None = None

    @property
    def is_void(self) -> bool:
        """Whether the headline figures hold under no condition."""
        return self.is_flattered and self.answer == "no"
