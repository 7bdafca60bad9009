"""A metric that is only a function of all the rows. Its intervals come from calling it on resamples.

They are expanded percentile intervals: Hesterberg (2015), What teachers should know about the bootstrap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import ndtr, stdtrit

from heldout._arrays import Floats, Ints
from heldout.stats import weighted
from heldout.stats.intervals import Interval
from heldout.stats.metric import Constant, Metric
from heldout.stats.scores import Score, UndefinedError, gain_on_flawless
from heldout.stats.tally import ByRow, RowTally, Tallying

# Of actual values, predictions and weights. It raises UndefinedError where it has no value.
Function = Callable[[Floats, Floats, Floats | None], float]

_DRAWS = 400
# Larger tests are resampled in part, and the interval is narrowed to suit the whole.
_ROWS_RESAMPLED, _FEWEST_POOLS = 5000, 50
_MOST_UNDEFINED = 0.1  # of the resamples
_ROWS_FOR_CONSTANT = 20_000
_CONSTANTS_TRIED = 21


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(Metric):
    function: Function

    def score(self, actual: Floats, predicted: Floats, by: Tallying) -> Score:
        assert isinstance(by, ByRow)
        return FunctionScore(by.tally(self.loss(actual, predicted)), self, actual, predicted)


def function_metric(
    name: str, function: Function, higher_is_better: bool, loss: Callable[[Floats, Floats], Floats]
) -> Metric:
    """`loss` stands in where a figure for each row is needed."""
    return FunctionMetric(
        name,
        f"Your own metric; {'higher' if higher_is_better else 'lower'} is better.",
        loss,
        Constant("constant", partial(_best_constant, function, -1 if higher_is_better else 1), adds_up=False),
        FunctionScore,
        scale="plain",
        higher_is_better=higher_is_better,
        function=function,
    )


@dataclass(frozen=True)
class FunctionScore(Score):
    adds_up = False

    losses: RowTally
    metric: FunctionMetric
    actual: Floats
    predicted: Floats

    @cached_property
    def value(self) -> float:
        return self.metric.function(self.actual, self.predicted, self.losses.by.weights)

    @property
    def error(self) -> float:
        return abs(self.value - self._perfect)

    def interval(self) -> Interval:
        return self._around(self.value, self._resampled)

    def difference(self, other: Score) -> Interval:
        assert isinstance(other, FunctionScore)
        return self._around(self.value - other.value, self._resampled - other._resampled)

    def gain(self, rival: Score) -> Interval:
        assert isinstance(rival, FunctionScore)
        if rival.error <= 1e-12 * self.error or rival.error == 0:
            return gain_on_flawless(self.error)
        sign = 1 if self.metric.higher_is_better else -1
        gain = sign * (self.value - rival.value) / rival.error
        with np.errstate(all="ignore"):
            gains = sign * (self._resampled - rival._resampled) / np.abs(rival._resampled - self._perfect)
        return self._around(gain, gains).clipped(highest=max(1, gain))

    @cached_property
    def _perfect(self) -> float:
        value = _or_nan(self.metric.function, self.actual, self.actual, self.losses.by.weights)
        return 0.0 if np.isnan(value) else value

    @cached_property
    def _pools(self) -> tuple[int, int]:
        """How many are resampled, and how many there are. Pools are filled at random, so the first will do."""
        count = int(self.losses.resampler.pools.max()) + 1
        return min(count, max(_FEWEST_POOLS, count * _ROWS_RESAMPLED // len(self.actual))), count

    @cached_property
    def _resampled(self) -> Floats:
        """The value on the pools that are used, and then on each resample. Scores of the same rows draw alike."""
        used, pools = self._pools[0], self.losses.resampler.pools
        rows, random = np.flatnonzero(pools < used), np.random.default_rng(self.losses.resampler.seed)
        counts = random.multinomial(used, np.full(used, 1 / used), size=_DRAWS)
        return np.array([self._on(rows), *(self._on(rows.repeat(each[pools[rows]])) for each in counts)])

    def _on(self, rows: Ints) -> float:
        weights = self.losses.by.weights
        given = self.actual[rows], self.predicted[rows], None if weights is None else weights[rows]
        return _or_nan(self.metric.function, *given)

    def _around(self, value: float, resampled: Floats) -> Interval:
        (used, count), deviations = self._pools, resampled[1:] - resampled[0]
        deviations = deviations[np.isfinite(deviations)]
        if used < 2 or len(deviations) < (1 - _MOST_UNDEFINED) * _DRAWS:
            return Interval(value)
        tail = ndtr(-np.sqrt(used / (used - 1)) * stdtrit(used - 1, 0.975))
        low, high = np.quantile(deviations, [tail, 1 - tail]) * np.sqrt(used / count)
        return Interval(value, value + min(low, 0), value + max(high, 0))


def _or_nan(function: Function, actual: Floats, predicted: Floats, weights: Floats | None) -> float:
    try:
        return function(actual, predicted, weights)
    except UndefinedError:
        return np.nan


def _best_constant(function: Function, sign: int, actual: Floats, weights: Floats | None) -> float:
    step = -(-len(actual) // _ROWS_FOR_CONSTANT)
    actual, weights = actual[::step], None if weights is None else weights[::step]

    def badness(constant: float) -> float:
        value = sign * _or_nan(function, actual, np.full(len(actual), constant), weights)
        return np.inf if np.isnan(value) else value

    quantiles = weighted.quantiles(actual, np.linspace(0, 1, _CONSTANTS_TRIED), weights)
    tried = np.unique([*quantiles, weighted.mean(actual, weights)])
    best = int(np.argmin([badness(constant) for constant in tried]))
    if np.isinf(badness(tried[best])):
        raise UndefinedError("It has no value for a constant prediction.")
    near = tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)]
    refined = minimize_scalar(badness, bounds=near, options={"xatol": 1e-7 * (near[1] - near[0]) + 1e-300})
    return float(min(tried[best], refined.x, key=badness))
