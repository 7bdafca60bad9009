"""The score of rows without labels: that of their likely targets, corrected on the reference."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.measure.wrong.cost import costs_of, gross
from heldout.monitoring.features import features_of
from heldout.monitoring.forests import likeness_weights
from heldout.monitoring.outcomes import Amounts, Chances, Outcomes
from heldout.monitoring.watch import Watch
from heldout.schema.base import Estimate
from heldout.schema.gate import COSTS
from heldout.stats.intervals import Resampler
from heldout.stats.metric import MEAN, Metric
from heldout.stats.scores import Score
from heldout.stats.tally import ByRow

_CELLS_DRAWN, _FEWEST_DRAWS, _MOST_DRAWS = 150_000, 2, 32
_COST = Metric("Cost", "", lambda _, costs: costs, MEAN)  # with costs in the place of predictions
_Z = 1.96
_OF_A_CHANGE = 0.15  # how far off an estimated change itself may be, as a share of it


class Figure(NamedTuple):
    """A score, and its standard errors."""

    value: float
    by_rows: float  # had other such rows come
    by_labels: float  # had these rows had other likely targets


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows of the table, each with one or more targets: the true one, or several likely ones."""

    watch: Watch
    rows: Ints
    actual: Floats  # with a first axis for the draws

    def figure(self, quantity: str, at: Ints, stand_for: Floats | None = None) -> Figure:
        """In a metric or a cost, at these positions. `stand_for` weighs them besides the user's weights."""
        score, weights = self._score(quantity, at, stand_for)
        value, shares = score.value, score.shares
        if shares is None:
            return Figure(value, 0, 0)
        shares, weights = shares.reshape(-1, len(at)), weights / weights.sum()
        means = shares.mean(axis=0)
        units = np.unique(self.watch.units(self.rows[at]), return_inverse=True)[1]
        by_rows = np.linalg.norm(np.bincount(units, weights * (means - weights @ means)))
        by_labels = np.sqrt(weights**2 @ shares.var(axis=0, ddof=1)) if len(shares) > 1 else 0
        return Figure(value, float(by_rows), float(by_labels))

    def parts(self, quantity: str) -> Floats:
        """Each row's part in the score of all."""
        shares = self._score(quantity, np.arange(len(self.rows)), None)[0].shares
        return np.zeros(len(self.rows)) if shares is None else shares.reshape(-1, len(self.rows)).mean(axis=0)

    def _score(self, quantity: str, at: Ints, stand_for: Floats | None) -> tuple[Score, Floats]:
        study, rows, draws = self.watch.both, self.rows[at], len(self.actual)
        given = study.weights(rows)
        weights = (np.ones(len(at)) if given is None else given) * (1 if stand_for is None else stand_for)
        tiled = None if given is None and stand_for is None else np.tile(weights, draws)
        by = ByRow(tiled, Resampler(np.tile(np.arange(len(at)), draws), tiled))
        if quantity in COSTS:
            costs = self._costs[:, at].ravel()
            costs = study.settings.volume * (gross(study, costs) if quantity == "cost" else costs)
            return _COST.score(costs, costs, by), weights
        actual, predicted = (
            np.concatenate(self.actual[:, at]),
            np.concatenate([self.watch.predicted[rows]] * draws),
        )
        return study.task.metrics[quantity].score(actual, predicted, by), weights

    @cached_property
    def _costs(self) -> Floats:
        predicted = self.watch.predicted[self.rows]
        return np.array(
            [costs_of(self._as_if(each).tested_on(self.rows, predicted), predicted) for each in self.actual]
        )

    def _as_if(self, actual: Floats) -> Study:
        """The study in which these were the targets, since a formula may call the target by its name."""
        study, classes = self.watch.both, self.watch.both.task.classes
        position = np.zeros(len(study.table), np.int64)
        position[self.rows] = np.arange(len(self.rows))
        column = pl.Series(study.target, (classes.labels(actual) if classes else actual)[position])
        column = column.cast(pl.Float64 if study.table.types[study.target] == "number" else pl.String)
        return replace(study, table=replace(study.table, frame=study.table.frame.with_columns(column)))


class Scale(NamedTuple):
    """Errors are compared by their ratios, where a quantity has a perfect value to measure them from."""

    perfect: float | None
    sign: int  # 1 if higher is worse

    def of(self, figure: Figure) -> Figure:
        if self.perfect is None:
            return Figure(self.sign * figure.value, *figure[1:])
        error = max(self.sign * (figure.value - self.perfect), 1e-12)
        return Figure(float(np.log(error)), min(figure.by_rows / error, 2), min(figure.by_labels / error, 2))

    def back(self, value: float) -> float:
        return self.sign * value if self.perfect is None else self.perfect + self.sign * float(np.exp(value))

    def rise(self, value: float, reference: float) -> float:
        """Of the error, as a share. Both are on this scale."""
        return (
            (value - reference) / (abs(reference) or 1)
            if self.perfect is None
            else float(np.expm1(value - reference))
        )


class Expected(NamedTuple):
    """On a `Scale`."""

    value: float
    error: float  # standard, about the score that these very rows will have
    change: float  # of the likely targets' score from the reference's, before any correction
    change_error: float  # standard, were the rows drawn as the reference's were
    by_labels: float


class Estimator:
    """Positions are among `watch.arrived`."""

    def __init__(self, watch: Watch) -> None:
        self.watch, study, known = watch, watch.both, len(watch.old)
        rows = np.concatenate([watch.old, watch.arrived])
        self.features, actual = features_of(watch, rows, known), watch.reference.actual[watch.old]
        given = self.features.matrix, actual, watch.predicted[rows], study.settings.seed % 2**31
        answers = study.task.answers
        self.outcomes: Outcomes = Chances(*given, form=answers.form) if answers else Amounts(*given)
        self.measured = Rows(watch, watch.old, actual[None])
        self.old, self.new = (self._drawn(rows, at) for at in np.split(np.arange(len(rows)), [known]))
        self.everywhere = np.arange(known)
        self._scales: dict[str, Scale] = {}
        self._references: dict[str, tuple[Figure, Figure]] = {}

    def _drawn(self, rows: Ints, at: Ints) -> Rows:
        """Each row's draws are spread evenly over its distribution, and come in random order."""
        random = self.watch.both.sampler.random("likely targets")
        draws = int(
            np.clip(_CELLS_DRAWN // max(1, self.watch.predicted[rows[at]].size), _FEWEST_DRAWS, _MOST_DRAWS)
        )
        shares = (np.arange(draws)[:, None] + random.random(len(at))) / draws
        return Rows(self.watch, rows[at], self.outcomes.draw(at, random.permuted(shares, axis=0)))

    def scale(self, quantity: str) -> Scale:
        if quantity not in self._scales:
            self._scales[quantity] = self._scale(quantity)
        return self._scales[quantity]

    def _scale(self, quantity: str) -> Scale:
        metric = self.watch.both.task.metrics.get(quantity)
        sign = -1 if metric and metric.higher_is_better else 1
        perfect = None if quantity == "net_cost" else 1.0 if sign < 0 else 0.0
        is_ratio = (
            perfect is not None
            and sign * (self.measured.figure(quantity, self.everywhere).value - perfect) > 0
        )
        return Scale(perfect if is_ratio else None, sign)

    def reference(self, quantity: str) -> tuple[Figure, Figure]:
        """Measured, and with likely targets; both on the quantity's scale."""
        if quantity not in self._references:
            measured, likely = (rows.figure(quantity, self.everywhere) for rows in (self.measured, self.old))
            self._references[quantity] = self.scale(quantity).of(measured), self.scale(quantity).of(likely)
        return self._references[quantity]

    def stand_for(self, at: Ints) -> Floats:
        """Weights that make the reference like these new rows."""
        known = len(self.watch.old)
        return likeness_weights(self.outcomes.forest.leaves, known, known + at)

    def expected(self, quantity: str, at: Ints, stand_for: Floats, doubt: float = 0) -> Expected:
        """`doubt` is a further standard error, as a share."""
        scale, (whole, whole_likely) = self.scale(quantity), self.reference(quantity)
        likely = scale.of(self.new.figure(quantity, at))
        measured, alike = (
            scale.of(rows.figure(quantity, self.everywhere, stand_for)) for rows in (self.measured, self.old)
        )
        change = likely.value - whole_likely.value
        doubt *= 1 if scale.perfect is not None else abs(whole.value)
        error = np.linalg.norm(
            [max(measured.by_rows, alike.by_labels), likely.by_labels, _OF_A_CHANGE * change, doubt]
        )
        chance = whole_likely.by_rows * np.sqrt(1 + len(self.everywhere) / len(at))
        change_error = max(chance, np.hypot(likely.by_rows, whole_likely.by_rows))
        value = likely.value + measured.value - alike.value
        return Expected(value, float(error), change, float(change_error), likely.by_labels)

    def as_estimate(self, quantity: str, expected: Expected, worse: float = 0) -> Estimate:
        """The error may be `worse` by this share besides."""
        scale, reach = self.scale(quantity), _Z * expected.error
        worse = float(np.log1p(worse)) if scale.perfect is not None else worse * abs(expected.value)
        low, high = sorted(scale.back(expected.value + by) for by in (-reach, reach + worse))
        metric = self.watch.both.task.metrics.get(quantity)
        if metric and metric.highest is not None:
            low, high = max(low, -1 if quantity == "mcc" else 0), min(high, metric.highest)
        return Estimate(value=float(np.clip(scale.back(expected.value), low, high)), low=low, high=high)
