"""The settings as keywords, for editors and type checkers. A test keeps them in step with the settings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

from heldout.api.files import PathLike
from heldout.schema.own import Metric

Column = str | int
Columns = Column | Iterable[Column]
Texts = str | Iterable[str]


class GateKeywords(TypedDict, total=False):
    fail_on: Literal["fail", "warn", "note", "never"] | None
    require: Texts | None
    accept: Mapping[str, str] | Texts | None
    threshold: Mapping[str, float] | Texts | None
    limit: Mapping[str, float | str] | Texts | None


class _SharedKeywords(GateKeywords, total=False):
    names: Texts | None
    missing: str | float | Iterable[str | float] | None
    categorical: Columns | None
    encoding: str | None
    date_format: str | None
    sheet: str | int | None
    separator: str | None
    decimal: Literal["point", "comma"] | None
    header_line: int | None

    seed: int | None
    time: Column | None
    same: Columns | None

    target: Column | None
    task: Literal["regression", "classification"] | None
    positive: str | int | float | bool | None
    cutoff: float | None
    quantile: float | str | None
    miss_cost: str | float | None
    false_alarm_cost: str | float | None
    unit: str | None
    title: str | None
    weight: Column | None
    trust_model: bool | None
    inputs: Columns | None
    drop: Columns | None
    metric: str | Metric | Callable[..., Any] | None
    rules: Sequence[str | Callable[..., Any]] | None
    prediction_scale: Literal["log", "log1p", "log2", "log10"] | None
    cost: str | None
    cost_unit: str | None
    volume: float | None
    slice: Columns | None
    examples: bool | None


class MonitorKeywords(_SharedKeywords, total=False):
    model: Any
    prediction: Column | None
    probability: Mapping[Any, Column] | Texts | None
    scheduler: str | None


class _SplitKeywords(_SharedKeywords, total=False):
    split: Any  # a name, a scikit-learn splitter, or pairs of positions
    test_size: float | None
    test_from: str | float | date | None
    gap: str | float | None
    series: Columns | None
    horizon: int | None
    close: Mapping[str, str | float] | Texts | None
    location: Columns | None
    area: float | None
    drop_missing: bool | None
    season: int | None
    origin: Column | None
    test: Any
    folds: int | None
    refit: bool | None
    baseline: Column | None


class AuditKeywords(_SplitKeywords, total=False):
    model: Any
    prediction: Any
    probability: Mapping[Any, Column] | Texts | None
    lower: Any
    upper: Any
    level: float | str | None
    repeats: int | None
    expect: Mapping[str, str] | Texts | None
    scheduler: str | None


class CompareKeywords(_SplitKeywords, total=False):
    champion: Any
    challenger: Any
    margin: str | float | None
    decide_by: Literal["metric", "cost"] | None


class TraceKeywords(GateKeywords, total=False):
    replay: bool | None
    target: Column | None
    audit: bool | None
    task: Literal["regression", "classification"] | None
    positive: str | int | float | bool | None
    unit: str | None
    title: str | None
    seed: int | None
    examples: bool | None


class GapKeywords(GateKeywords, total=False):
    public: str | None
    fresh: str | None
    loglikelihood: Any
    score: str | None


class OverlapKeywords(GateKeywords, total=False):
    field: Columns | None
    names: Columns | None
    choices: Columns | None
    answer: str | None
    corpus_field: Columns | None
    corpus_encoding: str | None
    rephrased: bool | None
    semantic: bool | None
    embedding_model: PathLike | None
    results: Any
    score: str | None
    clean: PathLike | None
    scheduler: str | None
    examples: bool | None
