"""A champion against a challenger, on the same rows."""

from typing import Literal

from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate, Record
from heldout.schema.data import ModelInfo, Period
from heldout.schema.exposure import Exposure
from heldout.schema.findings import Judgement
from heldout.schema.honesty import Inflation
from heldout.schema.score import MetricScore
from heldout.schema.settings import CompareSettings
from heldout.schema.slices import SliceScores, WorseSlice
from heldout.schema.terms import Form
from heldout.schema.trust import Trust


class Standing(Record):
    """Both models in the quantity that decides: the verdict's metric, or the gross cost."""

    champion: Estimate
    challenger: Estimate
    margin: float  # by how much the challenger must be better

    @property
    def rounding(self) -> float:
        return 1e-9 * abs(self.champion.value)


class PeriodStanding(Period):
    rows: int
    champion: float
    challenger: float


class Retrial(Record):
    """Both models again: refitted without a leak, or with every missing prediction counted against the challenger."""

    leak: tuple[
        Inflation, ...
    ] = ()  # its damage to each model that it reaches; empty for missing predictions
    rows: int
    standing: Standing | None = None  # None where a model cannot be refitted
    difference: Estimate | None = None


class AnswersGiven(Record):
    """What a classifier's predictions are."""

    form: Form
    cutoff: float | None = None  # with two classes, unless they are labels


class Comparison(Measurements):
    """The audit's fields are the challenger's."""

    settings: CompareSettings
    champion: ModelInfo
    champion_metrics: dict[str, MetricScore]
    champion_answers: AnswersGiven | None = None
    challenger_answers: AnswersGiven | None = None
    standing: Standing
    difference: Estimate  # challenger minus champion; paired
    paired_rows: int | None = None  # that both have a prediction for; `standing` and `difference` use these
    rows_lost: int = 0  # that only the champion has a prediction for; they are not among the test rows
    champion_exposure: Exposure | None = None
    retrials: tuple[Retrial, ...] = ()
    slice_scores: tuple[SliceScores, ...] = ()  # in the user's slices
    worse_slices: tuple[WorseSlice, ...] = ()
    by_period: tuple[PeriodStanding, ...] = ()

    @property
    def quantity(self) -> str:
        if self.settings.decide_by == "metric":
            return self.metric_label
        return "cost" if self.settings.volume == 1 else f"cost per {self.settings.volume:,.10g} cases"

    @property
    def quantity_name(self) -> str:
        """The same inside a sentence."""
        return self.metric_name if self.settings.decide_by == "metric" else self.quantity

    @property
    def who(self) -> str:
        return "the challenger"

    def in_total(self, scores: SliceScores) -> SliceScores:
        """As they are told: a slice's cost is its part of the total."""
        if self.settings.decide_by == "metric":
            return scores
        share = scores.row_share or scores.rows / (self.paired_rows or self.split.test_rows)
        difference = Estimate(**{name: end and end * share for name, end in scores.difference})
        sides = {"champion": scores.champion * share, "challenger": scores.challenger * share}
        return scores.model_copy(update={**sides, "difference": difference})

    @property
    def direction(self) -> int:
        """1 if a higher figure is better, and -1 if a lower one is."""
        return 1 if self.settings.decide_by == "metric" and self.metric.higher_is_better else -1

    @property
    def wins(self) -> int:
        return sum(self.direction * (part.challenger - part.champion) > 0 for part in self.by_period)

    def lead(self, difference: Estimate) -> tuple[float, float] | None:
        """The least and the most by which the challenger is better."""
        if difference.low is None or difference.high is None:
            return None
        ends = self.direction * difference.low, self.direction * difference.high
        return min(ends), max(ends)

    def is_better(self, standing: Standing, difference: Estimate) -> bool:
        """Whether the challenger is, by the margin and beyond chance."""
        lead = self.lead(difference)
        return lead is not None and lead[0] > standing.margin + standing.rounding

    def against(self, challenger: float, champion: float) -> str:
        return f"{self.quantity_name} {self.figure(challenger)} against {self.figure(champion)}"

    def figure(self, value: float) -> str:
        """A value of the quantity that decides."""
        return (
            words.amount(value, self.settings.cost_unit)
            if self.settings.decide_by == "cost"
            else self.score(value)
        )

    @property
    def differs_in_points(self) -> bool:
        return bool(self.classes) and self.settings.decide_by == "metric" and self.metric.scale == "share"

    def gap(self, value: float) -> str:
        """A difference between two such values."""
        return words.points(value) if self.differs_in_points else self.figure(value)

    def span(self, estimate: Estimate) -> str:
        """That of a difference."""
        if self.differs_in_points:
            return self.metric.span(estimate).replace("%", "")
        return self.metric.span(estimate) if self.settings.decide_by == "metric" else words.span(estimate)


class CompareRecord(Comparison, Judgement):
    kind: Literal["compare"] = "compare"
    trust: Trust | None = None
    decision: Literal["promote", "keep"]
    rows_needed: int | None = None  # to settle a difference that is too close to call
