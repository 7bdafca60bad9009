"""The fields of every kind of report, for editors and type checkers. A test keeps them in step with the records."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from heldout.contamination.gap.record import Correlation, Family, ModelGap
    from heldout.contamination.overlap.record import Corpus, Item, Pair, Rephrasing, Scores
    from heldout.monitoring.record import (
        Change,
        EstimatorCheck,
        Move,
        NewRows,
        Outlook,
        Outside,
        ScoreEstimate,
    )
    from heldout.schema.audit import AuditRecord
    from heldout.schema.base import Estimate
    from heldout.schema.challenge import Challenge, Generalisation, Rematch
    from heldout.schema.columns import CodeColumn, CollinearGroup, IdColumn
    from heldout.schema.compare import AnswersGiven, PeriodStanding, Retrial, Standing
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
    from heldout.schema.findings import Finding, Stop, Verdict
    from heldout.schema.floor import Floor
    from heldout.schema.forecast import Backtest, Forecast, LookAhead, Panel
    from heldout.schema.honesty import Chronology, Inflation
    from heldout.schema.leaks import Leak
    from heldout.schema.learning import Effect, Importance, JointImportance, Shuffling
    from heldout.schema.ledger import Ledger
    from heldout.schema.own import OwnOutcome
    from heldout.schema.piles import Cap, Spike
    from heldout.schema.places import Neighbours
    from heldout.schema.ranges import Coverage, Ranges
    from heldout.schema.recipe import Recipe
    from heldout.schema.reliability import Reliability
    from heldout.schema.score import Baseline, FoldScore, MetricScore
    from heldout.schema.slices import ErrorGrowth, Slice, SliceScores, ThinSlice, WorseSlice
    from heldout.schema.terms import Form, TaskName
    from heldout.schema.trust import Trust
    from heldout.schema.twins import Twins
    from heldout.scripts.leaks.record import EarlySteps, Resampling, SeenRows
    from heldout.scripts.replay.record import Replay
    from heldout.scripts.score import ScriptScore
    from heldout.scripts.tuning.record import Tuning


class Fields:
    format: Literal[1]
    kind: str
    verdict: Verdict
    summary: str
    passed: bool
    reasons: tuple[str, ...]
    findings: tuple[Finding, ...]
    unused_acceptances: tuple[str, ...]
    stops: tuple[Stop, ...]
    not_checked: tuple[str, ...]
    stages: tuple[str, ...]
    skipped: dict[str, str]
    broken: dict[str, str]
    versions: dict[str, str]
    own_rules: tuple[OwnOutcome, ...]
    settings: Any
    data: Data
    model: ModelInfo
    split: SplitInfo
    task: TaskName
    classes: tuple[str, ...]
    positive: str | None
    form: Form | None
    has_two_values: bool
    forecast: Forecast | None
    panel: Panel | None
    look_ahead: LookAhead | None
    backtest: Backtest | None
    quantile_share: Coverage | None
    ranges: Ranges | None
    ledger: Ledger | None
    exposure: Exposure | None
    twins: Twins | None
    other_twins: tuple[Twins, ...]
    chronology: Chronology | None
    neighbours: Neighbours | None
    leaks: tuple[Leak, ...]
    inflation: tuple[Inflation, ...]
    ids: tuple[IdColumn, ...]
    thin_slices: tuple[ThinSlice, ...]
    spikes: tuple[Spike, ...]
    caps: tuple[Cap, ...]
    conflicts: Conflicts | None
    metrics: dict[str, MetricScore]
    baselines: tuple[Baseline, ...]
    folds: tuple[FoldScore, ...]
    challenge: Challenge | None
    rematches: tuple[Rematch, ...]
    generalisation: Generalisation | None
    floor: Floor | None
    errors: Errors | None
    calibration: Calibration | None
    doubtful_labels: DoubtfulLabels | None
    confusion: Confusion | None
    curves: tuple[Curve, ...]
    reliability: Reliability | None
    cutoff: Cutoff | None
    periods: tuple[PeriodError, ...]
    cost: Cost | None
    error_growth: ErrorGrowth | None
    slices: tuple[Slice, ...]
    named_slices: tuple[Slice, ...]
    importance: dict[str, Importance]
    effects: dict[str, Effect]
    joint_importance: tuple[JointImportance, ...]
    shuffling: Shuffling | None
    collinearity: tuple[CollinearGroup, ...]
    codes: tuple[CodeColumn, ...]
    drift: Drift | None
    extrapolation: Extrapolation | None
    confirmation: Confirmation | None
    sampled: Sampled | None
    samples: tuple[Sample, ...]
    r2_explanation: str | None
    trust: Trust | None
    recipe: Recipe | None

    # Of a comparison:
    champion: ModelInfo
    champion_metrics: dict[str, MetricScore]
    champion_answers: AnswersGiven | None
    challenger_answers: AnswersGiven | None
    standing: Standing
    difference: Estimate
    paired_rows: int | None
    rows_lost: int
    champion_exposure: Exposure | None
    retrials: tuple[Retrial, ...]
    slice_scores: tuple[SliceScores, ...]
    worse_slices: tuple[WorseSlice, ...]
    by_period: tuple[PeriodStanding, ...]
    decision: Literal["promote", "keep"]
    rows_needed: int | None

    # Of monitoring:
    new: NewRows
    estimate: ScoreEstimate
    changes: tuple[Change, ...]
    moves: tuple[Move, ...]
    outside: Outside | None
    estimator_check: EstimatorCheck | None
    outlook: Outlook | None
    outlook_by_period: tuple[Outlook, ...]
    outlook_of_latest: Outlook | None
    outlook_by_slice: tuple[Outlook, ...]

    # Of a trace:
    script: str
    arguments: tuple[str, ...]
    score: ScriptScore | None
    seen_rows: SeenRows | None
    early_steps: EarlySteps | None
    resampling: Resampling | None
    tuning: Tuning | None
    replay: Replay | None
    audit: AuditRecord | None

    # Of an overlap search:
    source: str
    corpus_sources: tuple[str, ...]
    corpus: Corpus
    notes: tuple[str, ...]
    items: tuple[Item, ...]
    pairs: tuple[Pair, ...]
    rephrasing: Rephrasing | None
    scores: tuple[Scores, ...]

    # Of a gap:
    models: tuple[ModelGap, ...]
    families: tuple[Family, ...]
    common_drop: float | None
    smallest_drop: float | None
    correlation: Correlation | None
