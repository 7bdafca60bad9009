"""Language models' scores on a public set of questions and on a fresh one."""

from typing import ClassVar, Literal

from pydantic import Field

from heldout.schema.base import Estimate, Record
from heldout.schema.findings import Judgement, Measured
from heldout.schema.gate import Gate
from heldout.schema.options import Text


class GapSettings(Gate):
    NOT_USED: ClassVar = ("limit",)

    public: Text | None = Field(None, description="The name of the public set, if it is not called public.")
    fresh: Text | None = Field(None, description="The name of the fresh set, if it is not called fresh.")
    loglikelihood: str | None = Field(
        None, description="A table of each model's log-likelihood of the public set."
    )
    score: str | None = Field(
        None,
        description="In lm-evaluation-harness logs, the metric to read, or METRIC,FILTER. Default: the first.",
    )


class ModelGap(Record):
    """Scores and drops are shares. A ready-made gap has only its `drop`."""

    model: str
    family: str
    drop: float  # public minus fresh
    low: float | None = None  # the intervals of all the models hold together 95% of the time
    high: float | None = None
    flagged: bool = False  # the drop is beyond chance
    public: float | None = None
    fresh: float | None = None
    excess: Estimate | None = None  # over the drop that the common one gives a model with this score
    loglikelihood: float | None = None


class Family(Record):
    family: str
    models: int
    drop: float  # their mean


class Correlation(Record):
    """Between the log-likelihood of the public set and the drop."""

    models: int
    spearman: float
    low: float
    high: float
    p_value: float


class Gaps(Measured):
    settings: GapSettings
    source: str
    notes: tuple[str, ...] = ()
    models: tuple[ModelGap, ...]  # the largest drop first
    families: tuple[Family, ...]
    common_drop: float | None = None  # the median, given three models or more
    smallest_drop: float | None = None  # that sets of this size show four times in five
    correlation: Correlation | None = None


class GapRecord(Gaps, Judgement):
    kind: Literal["gap"] = "gap"
