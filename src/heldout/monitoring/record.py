"""The record of monitoring. Its `metrics` and `cost` are the reference's, and are measured."""

from typing import Literal

from pydantic import Field

from heldout.monitoring.settings import MonitorSettings
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate, Record
from heldout.schema.findings import Judgement
from heldout.schema.slices import Condition

ChangeKind = Literal[
    "absent", "emptied", "type", "unit", "levels", "stuck", "placeholder", "unlinked", "model"
]

_NEARLY_ALL = 0.9

BLIND_SPOT = (
    "Whether the target still follows from the inputs as it did, in rows that have no label: "
    "such a change cannot be seen without labels."
)


class NewRows(Record):
    source: str
    rows: int
    examined: int  # all of them, or a random sample
    labelled: int
    notes: tuple[str, ...] = ()


class ScoreEstimate(Record):
    """The verdict's metric: measured on the reference, and only estimated on the new rows."""

    metric: str
    reference: float | None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    withheld: str | None = None  # why there is no value


class Labelled(Record):
    """The new rows whose labels have come, in the verdict's metric."""

    rows: int
    share: float  # of all the rows that have a prediction
    measured: Estimate
    others: dict[str, Estimate] = Field(default_factory=dict)  # the cost, and the metrics that have a limit
    estimated: Estimate | None  # for these same rows, without their labels
    gap: float  # the share by which the measured error exceeds the estimated one, or else the reference's
    is_sure: bool  # that there is a gap, beyond what chance gives over all periods
    rise: float = 0  # the share by which the measured error exceeds the reference's
    has_risen: bool = False  # surely, in the same way
    repeats_predictions: bool = False  # under half as many differ from their prediction as in the reference

    @property
    def is_complete(self) -> bool:
        """So that the measured score counts, and no longer the estimate."""
        return self.share >= _NEARLY_ALL


class Move(Record):
    """How one column differs between the reference and the new rows."""

    column: str
    size: float  # the largest gap in the share of rows below some value, or in some set of levels
    p_value: float  # corrected for the number of columns
    # The estimated rise in the error if it alone had moved, with what goes along with it.
    effect: float | None
    matters: bool  # to the predictions, or to their errors
    reference_mean: float | None = None
    new_mean: float | None = None
    reference_sd: float | None = None
    new_sd: float | None = None
    tells_time: bool = False  # so that it was bound to move

    @property
    def is_clear(self) -> bool:
        return self.p_value < 0.001 and self.size >= 0.05


class Outlook(Record):
    """What is expected of some new rows: all of them, a period or a slice."""

    label: str
    columns: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    named: str | None = None  # the entry of `slice` or `limit` that asked for it
    periods: int = 0  # how many it spans
    rows: int  # that were examined
    estimates: dict[str, Estimate] = Field(default_factory=dict)  # by metric, with `cost` and `net_cost`
    rise: float | None = None  # of the error in the verdict's metric, as a share of the reference's
    is_sure: bool = False  # that these rows are harder, beyond what chance gives over all periods
    cost_rise: float | None = None  # as a share too, if it is as sure
    outside: float = 0  # the share of rows that are unlike any in the reference
    withheld: str | None = None
    is_wild: bool = False  # where it is withheld: some predictions are far beyond any target of the reference
    unpriced: str | None = None  # why there is no cost
    labelled: Labelled | None = None
    unscored: str | None = None  # what is amiss with labels on which the metric is undefined
    moves: tuple[Move, ...] = ()  # of a period that is surely harder: those that explain it best


class Change(Record):
    """A sign that a column's feed is broken."""

    column: str
    kind: ChangeKind
    share: float = 1  # of the new rows, or of those in `periods`
    was: float | None = None  # the same share in the reference
    value: str | None = None  # the stuck one, the placeholder, a new level, or the new type
    factor: float | None = None  # of a unit: new = factor × old + offset
    offset: float = 0
    periods: tuple[str, ...] = ()  # empty if it shows in all, or only in the whole
    matters: bool = True
    is_out_of_range: bool = False  # of a placeholder
    may_be_real: bool = False  # the new rows may simply all be of one usual kind


class Outside(Record):
    """New rows that are unlike any in the reference."""

    share: float
    by_chance: float  # the share that rows like the reference's would have
    columns: dict[str, float]  # the share beyond each one's range, or with a level that it lacks
    combined: tuple[str, ...] = ()  # the columns in which other rows have unseen combinations
    combined_share: float = 0


class EstimatorCheck(Record):
    """The same method on parts of the reference, each row by trees that had not seen it."""

    parts: int
    typical_miss: float  # the median, as a share of the measured error
    beyond_chance: float  # the root mean square of the misses, less what chance gives; it widens the interval


class Monitored(Measurements):
    settings: MonitorSettings
    new: NewRows
    estimate: ScoreEstimate
    changes: tuple[Change, ...] = ()
    moves: tuple[Move, ...] = ()  # by their effect, the worst first
    outside: Outside | None = None
    estimator_check: EstimatorCheck | None = None
    outlook: Outlook | None = None
    outlook_by_period: tuple[Outlook, ...] = ()
    outlook_of_latest: Outlook | None = None  # the run of latest periods that looks hardest
    outlook_by_slice: tuple[Outlook, ...] = ()


class MonitorRecord(Monitored, Judgement):
    kind: Literal["monitor"] = "monitor"
