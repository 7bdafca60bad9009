"""What became of every row that was read."""

from pydantic import Field

from heldout.schema.base import Record
from heldout.schema.slices import Condition


class LostSlice(Record):
    """Test rows of one kind, far more of which have no prediction than chance explains."""

    columns: tuple[str, ...]
    label: str
    rows: int
    lost: int
    conditions: tuple[Condition, ...] = ()
    named: str | None = None  # the entry of the setting `slice` that asked for it


class Ledger(Record):
    """`read` is the sum of `dropped`, `unused`, `training`, `scored` and `lost`."""

    read: int
    dropped: dict[str, int]  # before the split, by reason
    dropped_with_target: int  # those among them that could have been scored
    unused: int  # on neither side, as in the gap of a time split
    training: int  # and never tested
    scored: int
    lost: int  # test rows with no finite prediction
    infinite: int  # those among them with an infinite one
    lost_weight: float | None = None  # their share of the test rows' weight, where rows are weighted
    slices: tuple[LostSlice, ...] = ()
    split_column: str | None = None  # one that says train in the lost rows and test in the others
    # Metrics and costs, with the lost rows counted against the model.
    at_worst: dict[str, float | None] = Field(default_factory=dict)

    @property
    def lost_share(self) -> float:
        return self.lost / (self.lost + self.scored)
