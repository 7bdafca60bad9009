"""The record of an audit: everything measured, and then everything judged."""

from typing import Literal

from pydantic import Field

from heldout.schema.base import Estimate
from heldout.schema.challenge import Challenge, Generalisation, Rematch
from heldout.schema.columns import CodeColumn, CollinearGroup, IdColumn
from heldout.schema.confirmation import Confirmation
from heldout.schema.conflicts import Conflicts
from heldout.schema.confusion import Confusion
from heldout.schema.cost import Cost
from heldout.schema.curves import Curve
from heldout.schema.cutoff import Cutoff
from heldout.schema.data import Data, ModelInfo, Sample, Sampled, SplitInfo
from heldout.schema.doubtful import DoubtfulLabels
from heldout.schema.drift import Drift, Extrapolation
from heldout.schema.errors import Calibration, Errors, PeriodError
from heldout.schema.exposure import Exposure
from heldout.schema.findings import Judgement, Measured
from heldout.schema.floor import Floor
from heldout.schema.forecast import Backtest, Forecast, LookAhead, Panel
from heldout.schema.honesty import Chronology, Inflation
from heldout.schema.leaks import Leak
from heldout.schema.learning import Effect, Importance, JointImportance, Shuffling
from heldout.schema.ledger import Ledger
from heldout.schema.piles import Cap, Spike
from heldout.schema.places import Neighbours
from heldout.schema.ranges import Coverage, Ranges
from heldout.schema.recipe import Recipe
from heldout.schema.reliability import Reliability
from heldout.schema.score import Baseline, FoldScore, MetricScore
from heldout.schema.settings import Settings
from heldout.schema.slices import ErrorGrowth, Slice, ThinSlice
from heldout.schema.terms import TERMS, Form, TaskName, Terms
from heldout.schema.trust import Trust
from heldout.schema.twins import Twins

_LEAKS_BETWEEN_ROWS = {"twins-across-split", "future-in-train", "neighbours-across-split", "trained-on-test"}


class Measurements(Measured):
    KNOWN_TO_ALL = ("task", "classes", "positive", "form", "forecast")

    settings: Settings
    data: Data
    model: ModelInfo
    split: SplitInfo
    task: TaskName = "regression"
    classes: tuple[str, ...] = ()
    positive: str | None = None  # of two classes
    form: Form | None = None  # of a classifier's predictions
    has_two_values: bool = False  # a target of numbers, which may well be classes
    forecast: Forecast | None = None
    recipe: Recipe | None = None

    ledger: Ledger | None = None
    exposure: Exposure | None = None
    twins: Twins | None = None
    other_twins: tuple[Twins, ...] = ()

    chronology: Chronology | None = None
    neighbours: Neighbours | None = None
    panel: Panel | None = None
    look_ahead: LookAhead | None = None
    leaks: tuple[Leak, ...] = ()
    inflation: tuple[Inflation, ...] = ()
    ids: tuple[IdColumn, ...] = ()
    thin_slices: tuple[ThinSlice, ...] = ()
    spikes: tuple[Spike, ...] = ()
    caps: tuple[Cap, ...] = ()
    conflicts: Conflicts | None = None
    metrics: dict[str, MetricScore] = Field(default_factory=dict)
    baselines: tuple[Baseline, ...] = ()
    folds: tuple[FoldScore, ...] = ()
    backtest: Backtest | None = None

    challenge: Challenge | None = None
    rematches: tuple[Rematch, ...] = ()
    generalisation: Generalisation | None = None
    floor: Floor | None = None
    errors: Errors | None = None

    calibration: Calibration | None = None
    quantile_share: Coverage | None = None
    ranges: Ranges | None = None
    doubtful_labels: DoubtfulLabels | None = None
    confusion: Confusion | None = None
    curves: tuple[Curve, ...] = ()
    reliability: Reliability | None = None
    cutoff: Cutoff | None = None
    periods: tuple[PeriodError, ...] = ()
    cost: Cost | None = None
    error_growth: ErrorGrowth | None = None
    slices: tuple[Slice, ...] = ()
    named_slices: tuple[Slice, ...] = ()
    importance: dict[str, Importance] = Field(default_factory=dict)
    effects: dict[str, Effect] = Field(default_factory=dict)
    joint_importance: tuple[JointImportance, ...] = ()
    shuffling: Shuffling | None = None
    collinearity: tuple[CollinearGroup, ...] = ()
    codes: tuple[CodeColumn, ...] = ()
    drift: Drift | None = None
    extrapolation: Extrapolation | None = None
    confirmation: Confirmation | None = None

    sampled: Sampled | None = None
    samples: tuple[Sample, ...] = ()

    @property
    def target(self) -> str:
        return self.settings.target or "the target"

    @property
    def who(self) -> str:
        return "the model"

    @property
    def terms(self) -> Terms:
        return TERMS[self.task](self.settings.unit)

    @property
    def rmse(self) -> float | None:
        """The root of the model's mean squared error, in any task."""
        score = self.metrics.get(self.terms.yardstick)
        return None if score is None or score.value is None else self.terms.to_root(score.value)

    @property
    def metric(self) -> MetricScore:
        """The one that verdicts use."""
        return self.metrics.get(self.settings.metric) or MetricScore(value=None, label=self.settings.metric)

    @property
    def has_score(self) -> bool:
        return "model" not in self.broken and bool(self.metrics)

    @property
    def metric_label(self) -> str:
        return self.metric.label

    @property
    def metric_name(self) -> str:
        """The label inside a sentence. That of the user's own metric is its key, and stays as typed."""
        is_raised = self.classes and self.metric_label != self.settings.metric
        return self.metric.in_sentence if is_raised else self.metric_label

    @property
    def baseline(self) -> Baseline | None:
        """The one that headlines use: today's practice, a forecast's own past, or else the training constant."""
        constant = next((b for b in self.baselines if b.kind == "constant"), None)
        return next((b for b in self.baselines if b.kind == "column" or b.is_headline), constant)

    @property
    def naive(self) -> str | None:
        """What that baseline is called, if it is a forecast's own past."""
        return self.forecast.baseline if self.forecast and not self.settings.baseline else None

    @property
    def flat_line(self) -> Baseline | None:
        return next((b for b in self.baselines if b.kind == "flat"), None)

    @property
    def is_forecast(self) -> bool:
        return self.chronology is not None and self.chronology.is_forecast

    @property
    def is_exact(self) -> bool:
        """Whether the errors are mere rounding, in which no pattern means anything."""
        return self.flat_line is not None and self.flat_line.gain.value > 1 - 1e-6

    def amount(self, value: float) -> str:
        """A quantity of the target, with its unit."""
        return self.terms.amount(value)

    def score(self, value: float) -> str:
        """A value of the verdict's metric, with its unit."""
        return self.metric.shown(value, self.settings.unit)

    def score_range(self, estimate: Estimate) -> str:
        """The same, followed by its interval."""
        span = self.metric.span(estimate)
        return f"{self.score(estimate.value)} ({span})" if span else self.score(estimate.value)


class AuditRecord(Measurements, Judgement):
    kind: Literal["audit"] = "audit"
    r2_explanation: str | None = None
    trust: Trust | None = None

    @property
    def slices_to_tell(self) -> tuple[Slice, ...]:
        is_withheld = any(finding.rule == "weak-slice" and finding.is_withheld for finding in self.findings)
        return () if is_withheld else self.slices

    @property
    def floor_to_tell(self) -> Floor | None:
        """A classifier's floor is measured on the split as given, so a leak between rows flatters it too."""
        if not (self.classes and self.trust and self.trust.is_flattered):
            return self.floor
        causes = {finding.rule for finding in self.findings if finding.is_alarm}
        causes |= {self.inflation[at].cause for at in (self.trust.honest.leaks if self.trust.honest else ())}
        return None if causes & _LEAKS_BETWEEN_ROWS else self.floor
