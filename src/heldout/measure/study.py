"""Everything that a measurement may look at."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Model
from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.schema.data import ExampleRow, Sample
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.settings import Settings
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.stats.intervals import Interval, Resampler, time_blocks
from heldout.stats.metric import Metric
from heldout.stats.regression import REGRESSION_METRICS
from heldout.tables.table import Table

T = TypeVar("T")

_EXAMPLE_COLUMNS = 12
_EXAMPLE_CHARACTERS = 120


@dataclass(frozen=True)
class Scored:
    """The test rows with their predictions. Every array has one value for each of `rows`."""

    rows: Ints
    actual: Floats
    predicted: Floats
    weights: Floats | None
    resampler: Resampler

    @cached_property
    def errors(self) -> Floats:
        return self.actual - self.predicted


@dataclass(frozen=True)
class Study:
    settings: Settings  # its column names are the table's own
    table: Table
    split: Split
    inputs: tuple[str, ...]  # what the model reads; with only predictions, every column that it might have
    groups: Ints | None = None  # for each row, its group of declared twins
    model: Model | None = None  # fitted; with folds, it sends each row to the model that did not see it
    predicted: Floats | None = None  # for split.test
    failure: str | None = None  # why there are no predictions
    spread: Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]] | None = None  # a cluster's map
    samples: dict[str, Sample] = field(default_factory=dict)
    _shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def target(self) -> str:
        assert self.settings.target is not None
        return self.settings.target

    @property
    def actual(self) -> Floats:
        """The target, for every row of the table."""
        return self.table.numbers(self.target)

    @property
    def metric(self) -> Metric:
        return REGRESSION_METRICS[self.settings.metric]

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
    def holdout(self) -> Fold:
        """Training and test rows that do not overlap: the split, or its last fold."""
        if not len(self.split.train):
            raise CannotMeasureError("No training rows were given.")
        return self.split.folds[-1]

    @property
    def fitted(self) -> Model:
        if self.model is None or self.failure:
            raise CannotMeasureError(self.failure or "Only predictions were given, not the model.")
        return self.model

    @cached_property
    def scored(self) -> Scored:
        if self.predicted is None:
            raise CannotMeasureError(self.failure)
        rows = self.split.test
        actual = self.actual[rows]
        resampler = self.resampler(rows, actual - self.predicted)
        return Scored(rows, actual, self.predicted, self.weights(rows), resampler)

    @cached_property
    def last_fold(self) -> "Study":
        """The study of `holdout` alone, for measurements that set training rows against test rows."""
        if len(self.split.folds) == 1:
            return self
        predicted = None if self.predicted is None else self.predicted[-len(self.holdout.test) :]
        return replace(self, split=Split(self.split.kind, (self.holdout,)), predicted=predicted)

    def fit(self, model: Model, rows: Ints, without: Sequence[str] = ()) -> Model:
        return model.fit(rows, self.actual[rows], self.weights(rows), without)

    def resampler(self, rows: Ints, errors: Floats) -> Resampler:
        """Draws whole groups or blocks of time, whichever the errors hang together by the more."""
        units = [] if self.groups is None else [self.groups[rows]]
        if self.settings.time:
            units.append(time_blocks(self.table.numbers(self.settings.time)[rows], errors))
        weights, seed = self.weights(rows), self.settings.seed
        choices = [Resampler(labels, weights, seed) for labels in units or [np.arange(len(rows))]]
        return max(
            choices, key=lambda choice: choice.standard_error(errors) * choice.standard_error(errors**2)
        )

    def once(self, work: Callable[["Study"], T]) -> T:
        """The result of `work`, computed one time for all the measurements that need it."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return cast(T, self._shared[work])

    def random(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that one measurement never shifts another's draws."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def sample(self, rows: Ints, most: int, purpose: str) -> Ints:
        """At most `most` of `rows`, in their order. The report lists every sample by its purpose."""
        if len(rows) <= most:
            return rows
        self.note_sample(purpose, most, len(rows))
        return rows[np.sort(self.random(purpose).choice(len(rows), most, replace=False))]

    def note_sample(self, purpose: str, rows: int, of: int) -> None:
        self.samples[purpose] = Sample(purpose=purpose, rows=rows, of=of)

    def examples(self, rows: Sequence[int] | Ints, first: Sequence[str] = ()) -> list[ExampleRow]:
        """Rows to show, with the `first` columns leading. None at all when the data is private."""
        if not self.settings.examples:
            return []
        labels = [name for name, kind in self.table.types.items() if kind in {"text", "time"}][:2]
        columns = list(dict.fromkeys([*first, *labels, *self.inputs]))[:_EXAMPLE_COLUMNS]
        return [
            ExampleRow(
                place=self.table.places.describe(row), values={name: self.cell(row, name) for name in columns}
            )
            for row in map(int, rows)
        ]

    def cell(self, row: int, column: str) -> str:
        """One value, as a report shows it."""
        value = self.table.frame[column][int(row)]
        text = "" if value is None else words.exact(value) if isinstance(value, float) else str(value)
        return text if len(text) <= _EXAMPLE_CHARACTERS else text[: _EXAMPLE_CHARACTERS - 1] + "…"


def estimate(interval: Interval) -> Estimate:
    return Estimate(value=interval.value, low=interval.low, high=interval.high)
