"""A champion against a challenger, on the same rows."""

from typing import Literal

from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate, Record
from heldout.schema.data import ModelInfo, Period
from heldout.schema.findings import Judgement
from heldout.schema.score import MetricScore
from heldout.schema.settings import CompareSettings
from heldout.schema.slices import WorseSlice


class Standing(Record):
    """Both models in the quantity that decides: the verdict's metric, or the gross cost."""

    champion: Estimate
    challenger: Estimate
    margin: float  # by how much the challenger must be better


class PeriodStanding(Period):
    rows: int
    champion: float
    challenger: float


class Comparison(Measurements):
    """The audit's fields are the challenger's."""

    settings: CompareSettings
    champion: ModelInfo
    champion_metrics: dict[str, MetricScore]
    standing: Standing
    difference: Estimate  # challenger minus champion; paired
    rows_lost: int = 0  # that only the champion has a prediction for; they are not among the test rows
    worse_slices: tuple[WorseSlice, ...] = ()
    by_period: tuple[PeriodStanding, ...] = ()

    @property
    def quantity(self) -> str:
        return "cost" if self.settings.decide_by == "cost" else self.metric_label

    @property
    def direction(self) -> int:
        """1 if a higher figure is better, and -1 if a lower one is."""
        return 1 if self.settings.decide_by == "metric" and self.metric.higher_is_better else -1

    @property
    def wins(self) -> int:
        return sum(self.direction * (part.challenger - part.champion) > 0 for part in self.by_period)

    def figure(self, value: float) -> str:
        """A value of the quantity that decides."""
        return (
            words.amount(value, self.settings.cost_unit)
            if self.settings.decide_by == "cost"
            else self.score(value)
        )

    def span(self, estimate: Estimate) -> str:
        return self.metric.span(estimate) if self.settings.decide_by == "metric" else words.span(estimate)


class CompareRecord(Comparison, Judgement):
    kind: Literal["compare"] = "compare"
    decision: Literal["promote", "keep"]
    rows_needed: int | None = None  # to settle a difference that is too close to call
