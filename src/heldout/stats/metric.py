"""A metric is a loss for each row, a kind of score that sums the losses up, and the words to show it with."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import centre
from heldout.stats import weighted
from heldout.stats.intervals import Interval, Resampler
from heldout.stats.scores import Score, Undefined, UndefinedError
from heldout.stats.tally import ByPool, ByRow, Tallying

_NEXT_TO_NOTHING = 1e-300


@dataclass(frozen=True)
class Constant:
    """The one prediction for all rows that scores best."""

    name: str
    best: Callable[[Floats, Floats | None], float | Floats]  # with many classes, a number for each
    adds_up: bool = True  # that of several tables follows from each one's constant, extremes and weight
    is_shared: bool = False  # by all folds: constants that differ would rank the folds, or call them apart
    of_classes: bool = False  # so that it follows from their shares alone
    phrase: str | None = None  # for one that no rows are needed to find

    def of_folds(self, folds: Iterable[tuple[Floats, Floats | None]]) -> list[float | Floats]:
        """Given the target and the weights of each fold's training rows. Use it where folds are scored together."""
        found = [self.best(*rows) for rows in folds]
        return found[-1:] * len(found) if self.is_shared else found

    def stand_ins(self, actual: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        """A few values and weights that can take the place of these rows, if it adds up."""
        weight = len(actual) if weights is None else weights.sum()
        if self.of_classes:
            return centre(actual, weights)[None] if weight else actual[:1], np.array([weight], np.float64)
        values, counts = [actual.min(), actual.max()], [_NEXT_TO_NOTHING] * 2
        try:
            values.append(self.best(actual, weights))
        except UndefinedError:  # The extremes will show that again.
            return np.array(values), np.array(counts)
        return np.array(values), np.array([*counts, weight])


MEAN = Constant("mean", weighted.mean)
MEDIAN = Constant("median", weighted.median, adds_up=False)


@dataclass(frozen=True)
class Metric:
    label: str
    meaning: str  # a sentence with a place for the value
    loss: Callable[[Floats, Floats], Floats]  # NaN leaves its row out
    constant: Constant
    kind: type[Score] = Score
    scale: Literal["target", "squared", "share", "plain"] = "target"
    higher_is_better: bool = False
    is_in_squares: bool = False  # so that errors half as large give a quarter of it
    ranks_as: "Metric | None" = None  # where "20% better" makes no sense, a metric in which it does
    highest: float | None = None  # that it can be, if there is a bound
    unavailable: str | None = None  # why predictions of this form can have no value
    punishes_certainty: bool = False  # so that labels, held as certainties, would be too easy to beat
    is_gameable: bool = False  # so that its own value says little, and sentences give that of `ranks_as`

    @property
    def for_gains(self) -> "Metric":
        return self.ranks_as or self

    @property
    def description(self) -> dict[str, Any]:
        """What a report stores of it."""
        stored = {
            name: getattr(self, name) for name in ("label", "higher_is_better", "scale", "meaning", "highest")
        }
        return stored | {"best_constant": self.constant.name}

    def on(self, rows: Ints) -> "Metric":
        """For scoring these rows of the table, in this order. Few metrics need to know which they are."""
        return self

    def summarise(self, actual: Floats, predicted: Floats, by: Tallying) -> Score | None:
        """The score of one partition, or None if scores of this kind do not add up."""
        return None if isinstance(by, ByPool) and not self.kind.adds_up else self.score(actual, predicted, by)

    def score(self, actual: Floats, predicted: Floats, by: Tallying) -> Score:
        try:
            return self.kind.of(self.loss(actual, predicted), actual, by)
        except UndefinedError as reason:
            return Undefined(str(reason))

    def value(self, actual: Floats, predicted: Floats, weights: Floats | None = None) -> float:
        return self.score(actual, predicted, ByRow(weights)).value

    def interval(self, actual: Floats, predicted: Floats, resampler: Resampler) -> Interval:
        return self.score(actual, predicted, ByRow(resampler.weights, resampler)).interval()

    def difference(self, actual: Floats, first: Floats, second: Floats, resampler: Resampler) -> Interval:
        """The first predictions' value minus the second's, with a paired interval."""
        by = ByRow(resampler.weights, resampler)
        return self.score(actual, first, by).difference(self.score(actual, second, by))

    def gain(self, actual: Floats, predicted: Floats, rival: Floats, resampler: Resampler) -> Interval:
        """The share of the rival's error that the predictions remove, with a paired interval."""
        by, metric = ByRow(resampler.weights, resampler), self.for_gains
        return metric.score(actual, predicted, by).gain(metric.score(actual, rival, by))


def _distance(first: Floats, second: Floats) -> Floats:
    return np.abs(first - second)


# Against zero, it scores any amounts by their mean size.
MEAN_DISTANCE = Metric("MAE", "The average miss is {}.", _distance, MEDIAN)
