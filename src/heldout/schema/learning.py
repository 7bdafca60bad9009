"""What the model learned."""

from typing import Literal

from heldout.schema.base import Estimate, Record

Shape = Literal["up", "down", "flat", "mixed"]


class Importance(Record):
    """The drop in R², or a classifier's in Brier skill, on the test rows when a column is shuffled."""

    mean: float
    std: float  # between shuffles
    low: float | None = None  # the 95% interval, over test rows and shuffles
    high: float | None = None
    train: float | None = None  # the same drop on training rows

    @property
    def estimate(self) -> Estimate:
        return Estimate(value=self.mean, low=self.low, high=self.high)


class JointImportance(Importance):
    """The same for related columns, shuffled as one."""

    columns: tuple[str, ...]


class Shuffling(Record):
    """How the importances were computed."""

    path: str  # the shortcut that the model allowed, or the general way
    rows: int
    train_rows: int
    repeats: int


class EffectPoint(Record):
    """Rows with like values of a column, and how far it moves their predictions from the average."""

    value: float | None = None  # their mean; for a time, in days since 1970; None for a category
    label: str | None = None  # the level, or the date
    effect: float
    share: float  # of the rows


class Effect(Record):
    """A column's accumulated local effect, in the target's unit or in the probability of a class."""

    # The change in the prediction for one training standard deviation. For a category, `spread`.
    per_sd: float
    coefficient: float | None = None
    shape: Shape = "flat"  # a category is flat or mixed
    is_ordered: bool = True  # false for a category, which has no direction
    spread: float = 0  # the effect's standard deviation over the rows, whatever its shape
    target_sd: float = 0  # in training
    chance: float = 0  # the standard error that `per_sd` would have if the column overlapped with no other
    correlation: float | None = None  # of the column alone with the target, in training
    spread_ratio: float | None = None  # the column's test standard deviation over its training one
    vif: float | None = None  # None also where `partners` give the column exactly
    partners: tuple[str, ...] = ()  # the inputs that it overlaps with
    curve: tuple[EffectPoint, ...] = ()  # only for the most important and the expected columns
    of_class: str | None = None  # the positive one of two; of more, the one that the column moves most

    @property
    def yardstick(self) -> float:
        """The target's standard deviation. For a class it is what 2 in log odds come to at its usual share.

        The two agree for a class that has half of the rows. A rare one is moved by fewer points.
        """
        return self.target_sd if self.of_class is None else 2 * self.target_sd**2

    @property
    def is_rounding(self) -> bool:
        """Whether it is all that arithmetic leaves of no effect."""
        return max(abs(self.per_sd), self.spread) < 1e-9 * self.target_sd

    def relative(self, amount: float) -> float:
        """An amount of the target, as a share of the `yardstick`."""
        return amount / self.yardstick if self.target_sd else 0.0
