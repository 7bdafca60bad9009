"""What a measurement may look at if it needs no target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from heldout._arrays import Floats, Ints
from heldout.measure.sampler import Sampler
from heldout.measure.whole import Whole
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.settings import Settings
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.tables.table import Table

ClusterMap = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


@dataclass(frozen=True, kw_only=True)
class SplitTable:
    settings: Settings  # its column names are the table's own
    table: Table
    split: Split
    inputs: tuple[str, ...]  # what the model reads; with only predictions, every column that it might have
    sampler: Sampler
    groups: Ints | None = None  # for each row, its group of declared twins
    positions: Ints | None = None  # of each row in the table that the user gave it in
    whole: Whole | None = None  # where `table` is only a sample or a partition
    spread: ClusterMap | None = None

    def weights(self, rows: Ints) -> Floats | None:
        return self.table.numbers(self.settings.weight)[rows] if self.settings.weight else None

    @property
    def descriptive(self) -> list[str]:
        """The columns that describe a row, whether or not the model reads them."""
        reserved = self.settings.reserved
        return [name for name in self.table.types if name not in reserved]

    def inputs_of(self, *types: str) -> list[str]:
        return [name for name in self.inputs if self.table.types[name] in types]

    @property
    def train_rows(self) -> int:
        """In all the data."""
        return self.whole.train_rows if self.whole else len(self.split.train)

    @property
    def holdout(self) -> Fold:
        """Training and test rows that do not overlap: the split, or its last fold."""
        if not len(self.split.train):
            raise CannotMeasureError("No training rows were given.")
        return self.split.folds[-1]
