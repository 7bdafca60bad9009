"""Inputs that come close to giving the target away."""

from collections.abc import Iterable
from typing import Literal

from heldout.schema.base import Estimate, Record
from heldout.schema.forecast import Reach
from heldout.schema.gate import Gate

# How the columns and the target are related.
Relation = Literal[
    "formula",
    "monotone",
    "curve",
    "lookup",
    "derived",
    "bands",
    "missing",
    "mean",
    "mean of others",
    "marks",
    "predictions",
    "look-ahead",
]
# The rows that a column marks: those where it has a value or none, its usual one (such as 0) or another, or one level.
Mark = Literal["filled", "empty", "usual", "unusual", "value"]
MEANS = {"mean", "mean of others"}  # of the target in a group, with the row's own or without

# The most that a leak leaves unexplained: about what noise of 6% of the target's spread would.
UNEXPLAINED = 0.004
# A sound model of several inputs is often very good, so together they must be this many times closer.
_STRICTER_TOGETHER = 25
# Bands that tell less of the target's order than this only mark a special case, such as a day of closure.
_BANDS_UNEXPLAINED = 0.8
# A near copy may leave this many times as much unexplained.
_LOOSER_IF_NEAR = 25
# A group's mean matters if it hides this share of the error, or if groups are so small that new ones will come.
_MEAN_HIDES, _SMALL_GROUP = 0.05, 15


class Loss(Record):
    """A quick model's score with a column and without it."""

    metric: str  # its label
    with_it: float
    without: float


class ClassClue(Record):
    """What is known of a leak of the class."""

    classes: tuple[str, ...] = ()  # those that it tells from the rest; none if it tells them all
    is_certain: bool = False  # if it is exact, it was made from the class, or the class from it
    mark: Mark | None = None
    value: str | None = None  # the usual or marking one, unless `examples` is off
    marked_rows: int | None = None
    # Of a quick model of the other inputs, where it does far worse.
    others_unexplained: float | None = None
    others_right: float | None = None  # the share of rows; of marked rows, the probability of their class
    losses: tuple[Loss, ...] = ()  # of a column that raises no alarm


class Leak(Record):
    columns: tuple[str, ...]
    kind: Relation
    unexplained: (
        float  # like 1 − R², but out of sample and without the worst twentieth of rows; or 1 − Brier skill
    )
    coverage: float = 1  # the share of rows in which the columns have values
    typical_miss: float | None = None  # the median, in the target's unit
    formula: str | None = None  # the right-hand side
    exact_share: float | None = (
        None  # of the covered rows, those that follow the formula or lie in their band
    )
    bands: int | None = None
    missing_side: Literal["low", "high"] | None = None  # the targets at which the column is missing
    # A harmless reason for so close a fit.
    innocent: Literal["persistence", "special case", "clumps", "thing", "easy"] | None = None
    # Single columns, the likeliest first, whose loss breaks the formula. The parts of a total have none.
    breakers: tuple[str, ...] = ()
    is_product: bool = False  # so that what is left of it, once broken, does not give the answer
    advantage: float | None = None  # of a near copy: the other inputs' error, in a quick refit, over its own
    group_rows: int | None = None  # of a mean: the size of a typical row's group
    # Of a mean: the share of the error that it hides, in a quick refit against one made from the training rows.
    hidden: Estimate | None = None
    clue: ClassClue | None = None
    reach: Reach | None = None  # of a look-ahead

    @property
    def to_drop(self) -> tuple[str, ...]:
        return self.breakers[:1] if self.is_product else self.columns

    @property
    def has_small_groups(self) -> bool:
        return self.group_rows is not None and self.group_rows <= _SMALL_GROUP

    @property
    def hides_error(self) -> bool:
        return self.hidden is not None and self.hidden.value >= _MEAN_HIDES and (self.hidden.low or 0) > 0

    def is_alarming(self, threshold: float) -> bool:
        """Whether it gives the answer, or comes so near that the user must say that it is known in time."""
        if self.kind in MEANS:
            return threshold > 0 and (self.hides_error or self.has_small_groups)
        if self.clue:
            stands_out = self.clue.others_unexplained is not None or self.kind == "formula"
            is_asked = threshold > 0 and stands_out and bool(self.columns) and not self.innocent
            return is_asked or self.gives_answer(threshold)
        return self.gives_answer(threshold) or (self.advantage is not None and self.is_near(threshold))

    def is_near(self, threshold: float) -> bool:
        return not self.innocent and self.unexplained <= _LOOSER_IF_NEAR * threshold

    def gives_answer(self, threshold: float) -> bool:
        if self.reach:
            return True
        if self.innocent or self.kind in MEANS:
            return False
        if self.clue:
            return bool(self.columns) and self.clue.is_certain and self.unexplained <= threshold
        if self.kind in {"bands", "missing"}:
            return self.unexplained <= _BANDS_UNEXPLAINED
        return self.unexplained <= threshold / (1 if len(self.columns) == 1 else _STRICTER_TOGETHER)


def columns_to_drop(leaks: Iterable[Leak]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for leak in leaks for name in leak.to_drop))


def leak_threshold(gate: Gate) -> float:
    return gate.threshold_of("target-leak", UNEXPLAINED)
