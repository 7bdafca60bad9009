"""A script's score, and what a leak does to it."""

from heldout.rules.evidence import surely_above
from heldout.schema import words
from heldout.schema.base import Estimate, Record
from heldout.schema.findings import Place

MATTERS = 0.05
SIZE = "share of the honest score, or of its error, that is due to the leak"


class Damage(Record):
    honest: float  # the script's own metric without the leak
    hidden: Estimate  # the share of the honest error, its distance from a perfect score, that the leak hides
    is_bound: bool = False  # the honest score is no better than this, and may be worse
    moved: float = 0  # by how much the leak betters the score, as a share of the honest score

    @property
    def size(self) -> float:
        return max(self.hidden.value, self.moved)

    def matters(self, threshold: float = MATTERS, *, is_proved: bool) -> bool:
        """Whether it deserves an alarm.

        `is_proved` says that the test's answers are known to reach the model, so the size is enough. Otherwise
        the gain must also be beyond chance, since any change to a model flips a few rows.
        """
        return self.size >= threshold and (is_proved or surely_above(self.hidden, 0))


class ScriptScore(Record):
    metric: str  # as the script calls it
    reported: float
    honest: float | None = None  # None where that is not known
    is_bound: bool = False  # as in `Damage`
    higher_is_better: bool
    place: Place
    train_rows: int
    test_rows: int  # of all folds
    folds: int = 1
    is_own_metric: bool = True  # False where the script called no metric, and heldout chose one

    def told(self, damage: Damage) -> str:
        """Both figures, as a clause."""
        honest = words.number(damage.honest) + " at best" * damage.is_bound
        return f"{self.metric} is {words.number(self.reported)}, and without the leak {honest}"
