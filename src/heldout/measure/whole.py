"""What is known of all the rows of partitioned data, beside the sample or the partition that a study holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from heldout._arrays import Floats
from heldout.schema.data import Period


class TwinCounts(NamedTuple):
    shared_groups: int
    test_rows: int
    groups: int
    repeated_rows: int
    largest_group: int


@dataclass(frozen=True)
class Whole:
    rows: int
    train_rows: int
    test_rows: int
    lost_rows: int
    dropped: Mapping[str, int]
    train_period: Period | None
    test_period: Period | None
    last_training_time: float
    test_mean: float | Floats
    stand_ins: Mapping[str, tuple[Floats, Floats]]  # by metric, for the training rows in its best constant
    twins: Mapping[tuple[str, tuple[str, ...]], TwinCounts]  # by their source and columns
    digest: str
    notes: tuple[str, ...] = ()
    settled: dict[str, Any] = field(default_factory=dict)  # see `once.settled`
    summaries: Mapping[Any, dict[Any, Any]] = field(
        default_factory=dict
    )  # of each `Summed`, once all are scored
