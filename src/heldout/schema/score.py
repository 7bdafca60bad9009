"""The score, and what it is set against."""

from typing import Literal

from heldout.schema.base import Estimate, Record


class MetricScore(Record):
    value: float | None
    low: float | None = None
    high: float | None = None
    baseline: float | None = None
    reason: str | None = None  # why the value is null, or which rows it leaves out
    rows_left_out: int = 0

    @property
    def estimate(self) -> Estimate | None:
        return None if self.value is None else Estimate(value=self.value, low=self.low, high=self.high)


class Baseline(Record):
    """A way to predict without the model, scored on the test rows in the verdict's metric."""

    kind: Literal["column", "constant", "last", "flat"]
    label: str
    score: float
    rmse: float
    gain: Estimate  # the share of this baseline's error that the model removes; paired
    constant: float | None = None
