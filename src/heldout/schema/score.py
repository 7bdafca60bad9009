"""The score, and what it is set against."""

from typing import Literal

from heldout.schema import words
from heldout.schema.base import Estimate, Record

PREVIOUS_LABEL = "the previous label"
BaselineKind = Literal["column", "constant", "last", "seasonal", "average", "flat"]


def mid_sentence(label: str) -> str:
    """A built-in metric's label, away from the start of a sentence."""
    return label if label.isupper() or label.startswith("Brier") else label.lower()


class MetricScore(Record):
    """A metric's value, and all that it takes to show it without the code that made it."""

    value: float | None
    low: float | None = None
    high: float | None = None
    baseline: float | None = None
    reason: str | None = None  # why the value is null, or which rows it leaves out
    rows_left_out: int = 0
    label: str = ""
    higher_is_better: bool = False
    scale: Literal["target", "squared", "share", "plain"] = "plain"
    meaning: str = ""  # a sentence with a place for the value
    best_constant: str = "constant"  # which one `baseline` scores, unless a baseline column was given
    highest: float | None = None  # that it can be, if there is a bound

    @property
    def estimate(self) -> Estimate | None:
        return None if self.value is None else Estimate(value=self.value, low=self.low, high=self.high)

    @property
    def in_sentence(self) -> str:
        return mid_sentence(self.label)

    def shown(self, value: float, unit: str | None = None) -> str:
        """Any value of this metric."""
        value = 0 if self.is_rounding(value) else value
        if self.scale == "share":
            return f"{words.number(100 * value)}%"
        return words.amount(value, unit if self.scale == "target" else None)

    def is_rounding(self, value: float) -> bool:
        """Whether it is all that arithmetic leaves of no error at all."""
        return abs(value) < 1e-9 * abs(self.baseline or 0) and not self.higher_is_better

    def is_worse(self, value: float, other: float) -> bool:
        return value < other if self.higher_is_better else value > other

    def span(self, estimate: Estimate | None) -> str:
        if estimate is None or all(self.is_rounding(end or 0) for end in (estimate.low, estimate.high)):
            return ""
        return words.span(estimate, share=self.scale == "share")


class BaselineGaps(Record):
    """Test rows in which a baseline has no value. Its figures are from the others."""

    rows: int
    model_score: float  # on the others
    gain_if_exact: Estimate  # on all test rows, had the baseline been right in these
    model_is_worse_there: bool


class Baseline(Record):
    """A way to predict without the model, scored on the test rows in the verdict's metric."""

    kind: BaselineKind
    label: str
    score: float
    rmse: float
    gain: Estimate  # the share of this baseline's error that the model removes; paired
    constant: float | None = None
    capped_gain: Estimate | None = None  # in RMSE with the largest misses capped, which no outlier can sway
    gaps: BaselineGaps | None = None
    # What `gain` is in, with the model's value and this baseline's, where the verdict's metric can be gamed.
    ranked_by: MetricScore | None = None
    is_headline: bool = False  # of a forecast: the better of its last and its seasonal value

    @property
    def is_one_step_ahead(self) -> bool:
        """Whether it uses the answers of earlier test rows, which only some users have in time."""
        return self.kind == "last" and self.label == PREVIOUS_LABEL


class FoldScore(Record):
    """The verdict's metric on one fold's test rows."""

    fold: int
    train_rows: int
    test_rows: int
    score: float | None
