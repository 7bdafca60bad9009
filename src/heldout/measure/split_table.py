"""What a measurement may look at if it needs no target."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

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
    areas: Ints | None = None  # for each row, its area of the map, if the split keeps those whole
    positions: Ints | None = None  # of each row in the table that the user gave it in
    dropped: Mapping[str, int] = field(default_factory=dict)  # the rows that are not in the table, by reason
    with_lost: Split | None = None  # the split before test rows with no prediction were taken out of it
    whole: Whole | None = None  # where `table` is only a sample or a partition
    spread: ClusterMap | None = None

    @property
    def planned(self) -> Split:
        """Checks of the split itself use this, so that withholding predictions hides nothing from them."""
        return self.with_lost or self.split

    @cached_property
    def lost(self) -> Ints:
        """The test rows with no prediction."""
        return np.setdiff1d(self.with_lost.test, self.split.test) if self.with_lost else np.arange(0)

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
