"""Figures of the one split, measured again on repeated folds of all rows."""

from pydantic import Field

from heldout.schema.base import Estimate, Record
from heldout.schema.challenge import Challenge
from heldout.schema.score import Baseline, MetricScore
from heldout.schema.slices import Slice


class Confirmation(Record):
    rows: int
    folds: int  # in each round
    rounds: int
    metrics: dict[str, MetricScore]
    baselines: tuple[Baseline, ...]
    bias: Estimate | None  # none with three classes or more
    bias_share: float  # of the mean squared error
    slices: tuple[Slice, ...] = ()  # the report's `slices`, in their order
    challenge: Challenge | None = None  # by the best challenger, if it won on the one split
    importance: dict[str, float] = Field(default_factory=dict)  # of the columns that seemed to do harm
