"""A script's score, and what a leak does to it."""

from heldout.schema import words
from heldout.schema.base import Estimate, Record
from heldout.schema.findings import Place


class Damage(Record):
    honest: float  # the script's own metric without the leak
    hidden: Estimate  # the share of the honest error, its distance from a perfect score, that the leak hides
    is_bound: bool = False  # the honest score is no better than this, and may be worse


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
        bound = " at best" * damage.is_bound
        return f"{self.metric} is {words.number(self.reported)}, and without the leak {words.number(damage.honest)}{bound}"
