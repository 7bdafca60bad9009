"""A metric that is only a function of all the rows. Its intervals come from calling it on resamples.

They are expanded percentile intervals: Hesterberg (2015), What teachers should know about the bootstrap.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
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
_ROUNDING = 1e-12
_ALIKE = 1e-6  # as a share of a score
_NUDGE = 1e-7  # as a share of the values' size


@dataclass(frozen=True, kw_only=True)
class FunctionMetric(Metric):
    function: Function  # fair to constant predictions
    given: Function

    def score(self, actual: Floats, predicted: Floats, by: Tallying) -> Score:
        assert isinstance(by, ByRow)
        return FunctionScore(by.tally(self.loss(actual, predicted)), self, actual, predicted)


def function_metric(
    name: str,
    given: Function,
    higher_is_better: bool,
    loss: Callable[[Floats, Floats], Floats],
    constant: Constant | None = None,
) -> Metric:
    """`loss` stands in where a figure for each row is needed. Without `constant`, the best number is searched for."""
    function = partial(_with_fair_ties, given)
    return FunctionMetric(
        name,
        f"Your own metric; {'higher' if higher_is_better else 'lower'} is better.",
        loss,
        constant
        or Constant("constant", _BestConstant(function, -1 if higher_is_better else 1), adds_up=False),
        FunctionScore,
        scale="plain",
        higher_is_better=higher_is_better,
        function=function,
        given=given,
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
        value = self.metric.function(self.actual, self.predicted, self.losses.by.weights)
        return 0.0 if abs(value) < _ROUNDING and abs(value) < _ROUNDING * abs(self._perfect) else value

    @property
    def error(self) -> float:
        """That of a total is taken for one row, so that sets of rows can be compared."""
        weights = self.losses.by.weights
        is_sum = is_total(self.metric.function, self.actual, self.predicted, weights)
        return self._shortfall / len(self.actual) if is_sum else self._shortfall

    @property
    def _shortfall(self) -> float:
        return abs(self.value - self._perfect)

    def interval(self) -> Interval:
        return self._around(self.value, self._resampled)

    def difference(self, other: Score) -> Interval:
        assert isinstance(other, FunctionScore)
        return self._around(self.value - other.value, self._resampled - other._resampled)

    def gain(self, rival: Score) -> Interval:
        assert isinstance(rival, FunctionScore)
        if rival._shortfall <= _ROUNDING * self._shortfall:
            return gain_on_flawless(self._shortfall)
        sign = 1 if self.metric.higher_is_better else -1
        gain = sign * (self.value - rival.value) / rival._shortfall
        with np.errstate(all="ignore"):
            gains = sign * (self._resampled - rival._resampled) / np.abs(rival._resampled - self._perfect)
        return self._around(gain, gains).clipped(highest=max(1, gain))

    @cached_property
    def _perfect(self) -> float:
        value = or_nan(self.metric.function, self.actual, self.actual, self.losses.by.weights)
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
        return or_nan(self.metric.function, *given)

    def _around(self, value: float, resampled: Floats) -> Interval:
        (used, count), deviations = self._pools, resampled[1:] - resampled[0]
        deviations = deviations[np.isfinite(deviations)]
        if used < 2 or len(deviations) < (1 - _MOST_UNDEFINED) * _DRAWS:
            return Interval(value)
        tail = ndtr(-np.sqrt(used / (used - 1)) * stdtrit(used - 1, 0.975))
        low, high = np.quantile(deviations, [tail, 1 - tail]) * np.sqrt(used / count)
        return Interval(value, value + min(low, 0), value + max(high, 0))


def or_nan(function: Function, actual: Floats, predicted: Floats, weights: Floats | None) -> float:
    try:
        return function(actual, predicted, weights)
    except UndefinedError:
        return np.nan


def is_total(function: Function, actual: Floats, predicted: Floats, weights: Floats | None) -> bool:
    """Whether twice the rows give twice the value."""
    doubled = (
        np.concatenate([actual] * 2),
        np.concatenate([predicted] * 2),
        None if weights is None else np.tile(weights, 2),
    )
    value = or_nan(function, actual, predicted, weights)
    return abs(or_nan(function, *doubled) - 2 * value) < _ALIKE * abs(value)


def nudges(values: Floats) -> Floats:
    """Steps that break every tie among the values, and are too small to matter otherwise."""
    steps = np.linspace(0, _NUDGE * (np.abs(values).max() or 1), len(values))
    return steps if values.ndim == 1 else steps[:, None]


def _with_fair_ties(function: Function, actual: Floats, predicted: Floats, weights: Floats | None) -> float:
    """A constant prediction ranks nothing, so it scores the mean of a random ranking and of its reverse.

    Otherwise a correlation would have no baseline, and a metric that sorts would rank by the order of the file.
    """
    if len(predicted) < 2 or np.ptp(predicted, axis=0).any():
        return function(actual, predicted, weights)
    order = np.random.default_rng(0).permutation(len(actual))

    def both_ways(given: Floats) -> float:
        ways = (order, order[::-1])
        return (
            sum(function(actual[way], given, None if weights is None else weights[way]) for way in ways) / 2
        )

    try:
        return both_ways(predicted)
    except UndefinedError:
        return both_ways(predicted + nudges(predicted))


@dataclass(eq=False)
class _BestConstant:
    function: Function
    sign: int
    # Where all constants score alike, every fold gets the same one. Their own means would rank the folds.
    _any: float | None = None

    def __call__(self, actual: Floats, weights: Floats | None) -> float:
        step = -(-len(actual) // _ROWS_FOR_CONSTANT)
        actual, weights = actual[::step], None if weights is None else weights[::step]

        from scipy.optimize import minimize_scalar

        def badness(constant: float) -> float:
            value = self.sign * or_nan(self.function, actual, np.full(len(actual), constant), weights)
            return np.inf if np.isnan(value) else value

        mean = weighted.mean(actual, weights)
        tried = np.unique([*weighted.quantiles(actual, np.linspace(0, 1, _CONSTANTS_TRIED), weights), mean])
        scores = np.array([badness(constant) for constant in tried])
        best = int(np.argmin(scores))
        if np.isinf(scores[best]):
            raise UndefinedError("The metric has no value for a constant prediction.")
        shortfall = scores[best] - self.sign * or_nan(self.function, actual, actual, weights)
        if np.ptp(scores) < _ALIKE * shortfall:
            self._any = mean if self._any is None else self._any
            return self._any
        near = tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)]
        refined = minimize_scalar(
            badness, bounds=near, options={"xatol": 1e-7 * (near[1] - near[0]) + 1e-300}
        )
        return float(min(tried[best], refined.x, key=badness))
