"""A split table with its target, its model and the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import as_series, blank, in_every_column, squares
from heldout.measure.past import Past
from heldout.measure.split_table import SplitTable
from heldout.measure.task import Measuring
from heldout.models.builtin import builtin_model
from heldout.models.model import Model
from heldout.schema.base import Estimate
from heldout.schema.exceptions import CannotMeasureError
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.stats.intervals import Interval, Resampler, forecast_units, time_blocks
from heldout.stats.metric import Metric
from heldout.stats.tally import ByPool, ByRow, Tallying
from heldout.tables.table import Table

_AS_GOOD_AS_INFINITE = 1e70  # the interval of a squared error takes fourth powers, which would overflow


def can_be_scored(predicted: Floats) -> Bools:
    return in_every_column(np.abs(predicted) < _AS_GOOD_AS_INFINITE)


@dataclass(frozen=True)
class Scored:
    """The test rows with their predictions. Every array has one entry for each of `rows`."""

    rows: Ints
    actual: Floats
    predicted: Floats
    weights: Floats | None
    resampler: Resampler

    @cached_property
    def errors(self) -> Floats:
        return self.actual - self.predicted

    @cached_property
    def squares(self) -> Floats:
        return squares(self.errors)


@dataclass(frozen=True, kw_only=True)
class Study(SplitTable):
    task: Measuring
    model: Model | None = None  # fitted; with folds, it sends each row to the model that did not see it
    column: str | None = None  # of predictions, in place of a model
    predicted: Floats | None = None  # for split.test
    failure: str | None = None  # why there are no predictions
    infinite: int = 0  # how many of the lost rows have an infinite prediction
    is_fitted_here: bool = False  # so that it cannot have seen the test rows
    is_cleared: bool = False  # its inputs are known to hold no leak
    past: Past | None = None  # of a forecast
    pools: Ints | None = None  # in a partition, the pool of each row

    @property
    def target(self) -> str:
        assert self.settings.target is not None
        return self.settings.target

    @cached_property
    def actual(self) -> Floats:
        """The target, for every row of the table."""
        return self.task.target(self.table, self.target)

    @cached_property
    def strata(self) -> Ints | None:
        return self.task.strata(self.table, self.target)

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
            self.resampler(rows, actual - self.predicted)
            if self.pools is None
            else Resampler(self.pools[rows])
        )
        return Scored(rows, actual, self.predicted, self.weights(rows), resampler)

    @cached_property
    def tallying(self) -> Tallying:
        """How values of the test rows are summed up."""
        weights = self.scored.weights
        return (
            ByRow(weights, self.scored.resampler)
            if self.pools is None
            else ByPool(self.pools[self.split.test], weights)
        )

    @cached_property
    def last_fold(self) -> "Study":
        """The study of `holdout` alone, for measurements that set training rows against test rows."""
        if len(self.split.folds) == 1:
            return self
        predicted = None if self.predicted is None else self.predicted[-len(self.holdout.test) :]
        return replace(
            self, split=Split(self.split.kind, (self.holdout,)), with_lost=None, predicted=predicted
        )

    def with_predictions(self, predicted: Floats) -> "Study":
        """Given one for each test row. A row whose prediction is not finite is lost, and is not scored."""
        known = can_be_scored(predicted)
        if known.all():
            return replace(self, predicted=predicted)
        ends = np.cumsum([len(fold.test) for fold in self.split.folds])
        folds = (
            Fold(train, test[kept])
            for (train, test), kept in zip(self.split.folds, np.split(known, ends[:-1]), strict=True)
        )
        return replace(
            self,
            split=replace(self.split, folds=tuple(folds)),
            with_lost=self.planned,
            predicted=predicted[known],
            infinite=int((~known & in_every_column(~np.isnan(predicted))).sum()),
        )

    def predictions_at(self, rows: Ints) -> Floats:
        """NaN for a row that was not scored."""
        everywhere = blank(len(self.table), self.actual)
        everywhere[self.split.test] = self.predicted
        return everywhere[rows]

    def tested_on(self, rows: Ints, predicted: Floats) -> "Study":
        """The study of other predictions, for any rows."""
        split = Split(self.split.kind, (Fold(self.split.train, rows),))
        return replace(self, split=split, with_lost=None, predicted=predicted)

    def plain_model(self, kind: str, columns: Sequence[str], table: Table | None = None) -> Model:
        """A quick built-in model for this task, not yet fitted."""
        return builtin_model(
            kind,
            table or self.table,
            columns,
            seed=self.settings.seed,
            quick=True,
            classes=self.task.classes,
            quantile=self.settings.quantile,
        )

    def fit(self, model: Model, rows: Ints, without: Sequence[str] = ()) -> Model:
        return model.fit(rows, self.actual[rows], self.weights(rows), without)

    def resampler(self, rows: Ints, errors: Floats) -> Resampler:
        """Draws whole groups, areas or blocks of time, whichever the errors hang together by the most."""
        errors, losses = as_series(errors), squares(errors)
        units = [labels[rows] for labels in (self.groups, self.areas) if labels is not None]
        if self.past:
            line = self.past.timeline
            units += forecast_units(line.series[rows], line.steps[rows], line.known_until[rows], errors)
        elif self.settings.time:
            classes = None if self.strata is None else as_series(self.actual[rows])
            units.append(time_blocks(self.table.numbers(self.settings.time)[rows], errors, classes))
        weights, seed = self.weights(rows), self.settings.seed
        choices = [Resampler(labels, weights, seed) for labels in units or [np.arange(len(rows))]]
        return max(choices, key=lambda choice: choice.standard_error(errors) * choice.standard_error(losses))


def estimate(interval: Interval) -> Estimate:
    return Estimate(value=interval.value, low=interval.low, high=interval.high)


def ends(name: str, interval: Interval) -> dict[str, Any]:
    """An interval as three fields of a record."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
