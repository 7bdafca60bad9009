"""A split table with its target, its model and the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.split_table import SplitTable
from heldout.measure.task import Measuring
from heldout.models.model import Model
from heldout.schema.base import Estimate
from heldout.schema.exceptions import CannotMeasureError
from heldout.split.plan import Split
from heldout.stats.intervals import Interval, Resampler, time_blocks
from heldout.stats.metric import Metric
from heldout.stats.tally import ByPool, ByRow, Tallying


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


@dataclass(frozen=True, kw_only=True)
class Study(SplitTable):
    task: Measuring
    model: Model | None = None  # fitted; with folds, it sends each row to the model that did not see it
    predicted: Floats | None = None  # for split.test
    failure: str | None = None  # why there are no predictions
    pools: Ints | None = None  # in a partition, the pool of each test row

    @property
    def target(self) -> str:
        assert self.settings.target is not None
        return self.settings.target

    @property
    def actual(self) -> Floats:
        """The target, for every row of the table."""
        return self.task.target(self.table, self.target)

    @property
    def metric(self) -> Metric:
        return self.task.metrics[self.settings.metric]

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
        resampler = (
            self.resampler(rows, actual - self.predicted) if self.pools is None else Resampler(self.pools)
        )
        return Scored(rows, actual, self.predicted, self.weights(rows), resampler)

    @cached_property
    def tallying(self) -> Tallying:
        """How values of the test rows are summed up."""
        weights = self.scored.weights
        return ByRow(weights, self.scored.resampler) if self.pools is None else ByPool(self.pools, weights)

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


def estimate(interval: Interval) -> Estimate:
    return Estimate(value=interval.value, low=interval.low, high=interval.high)


def ends(name: str, interval: Interval) -> dict[str, Any]:
    """An interval as three fields of a record."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
