"""What the target of a row is likely to be, given its inputs and its prediction, as the reference shows it.

Likely targets are drawn for each row, so that any metric and any cost formula can be estimated in one way.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import softmax

from heldout._arrays import Floats, Ints
from heldout._rows import by_class, squares
from heldout.monitoring.forests import Learned, learn, trusted_slope

_NEIGHBOURS = 0.25  # of the reference: those whose errors are most alike in size
_FEWEST_NEIGHBOURS = 100
_LEAST_CHANCE = 1e-4


class Outcomes(ABC):
    """The first rows are the reference's, and have an `actual`. Each is judged by trees that have not seen it."""

    forest: Learned  # that tells hard rows from easy ones
    skill: float  # 0 if it cannot
    hardness: Floats  # each row's expected squared error

    @abstractmethod
    def draw(self, at: Ints, shares: Floats) -> Floats:
        """A target for each of the `shares`, which are evenly spread from 0 to 1 and have a column for each row."""


class Amounts(Outcomes):
    """An error is a lean, plus a size times one of the reference's own errors on that scale."""

    def __init__(self, features: Floats, actual: Floats, predicted: Floats, seed: int) -> None:
        known, errors = len(actual), actual - predicted[: len(actual)]
        leaning = learn(features, errors, seed).predicted
        leaning -= leaning[:known].mean()
        lean = errors.mean() + trusted_slope(leaning[:known], errors - errors.mean()) * leaning
        misses = errors - lean[:known]
        self.forest = learn(features, np.abs(misses), seed + 1)
        usual = float(np.abs(misses).mean()) or 1.0
        logs = np.log(self.forest.predicted.clip(min=0.01 * usual))
        logs -= logs[:known].mean()
        self.skill = _power(logs[:known], np.abs(misses) / usual)
        self._sizes, self._centres = np.exp(self.skill * logs), predicted + lean
        order = np.argsort(self._sizes[:known], kind="stable")
        self._scaled = (misses / self._sizes[:known])[order]
        self._width = (
            known if self.skill == 0 else min(known, max(_FEWEST_NEIGHBOURS, int(_NEIGHBOURS * known)))
        )
        starts = np.searchsorted(self._sizes[:known][order], self._sizes) - self._width // 2
        self._starts = starts.clip(0, known - self._width) // (step := 1 + self._width // 4) * step
        self._starts[starts >= known - self._width - step // 2] = known - self._width
        # A wild prediction does not bring a wild target with it.
        low, high = actual.min(), actual.max()
        self._ends = low if low >= 0 else low - (high - low) / 2, high + (high - low) / 2
        scatter = self._sizes**2 * np.mean(self._scaled**2)
        self.hardness = (self._centres.clip(*self._ends) - predicted) ** 2 + scatter

    def draw(self, at: Ints, shares: Floats) -> Floats:
        picks, scaled = (shares * self._width).astype(np.int64), np.empty(shares.shape)
        for start in np.unique(self._starts[at]):
            own = self._starts[at] == start
            scaled[:, own] = np.sort(self._scaled[start : start + self._width])[picks[:, own]]
        return np.asarray((self._centres[at] + self._sizes[at] * scaled).clip(*self._ends))


def _power(logs: Floats, misses: Floats) -> float:
    """To which the forest's sizes must be raised to fit the misses, by a few steps of a gamma regression."""
    power, slope = 0.0, 0.0
    for _ in range(6):
        ratios = misses * np.exp(-power * logs)
        working = power * logs + ratios / (ratios.mean() or 1) - 1
        power, slope = (
            float(np.clip(logs @ working / (logs @ logs or 1), 0, 1.5)),
            trusted_slope(logs, working),
        )
    return slope


class Chances(Outcomes):
    """The predictions, of any form, recalibrated: by a logistic regression, and then by the inputs."""

    def __init__(self, features: Floats, actual: Floats, predicted: Floats, seed: int, *, form: str) -> None:
        known = len(actual)
        chances = _recalibrated(by_class(actual), by_class(predicted), form)
        chances = chances[:, 1] if actual.ndim == 1 else chances
        errors = actual - chances[:known]
        self.forest = learn(features, errors, seed)
        leaning = self.forest.predicted - self.forest.predicted[:known].mean(axis=0)
        self.skill = trusted_slope(leaning[:known], errors)
        chances = by_class(chances + self.skill * leaning).clip(min=_LEAST_CHANCE / 10)
        self._chances, self._has_two = chances / chances.sum(axis=1, keepdims=True), actual.ndim == 1
        held = self._chances[:, 1] if self._has_two else self._chances
        self.hardness = squares(held - predicted) + np.reshape(held * (1 - held), (len(held), -1)).sum(axis=1)

    def draw(self, at: Ints, shares: Floats) -> Floats:
        classes = (shares[..., None] > self._chances[at].cumsum(axis=1)[:, :-1]).sum(axis=-1)
        return np.asarray(classes if self._has_two else np.eye(self._chances.shape[1])[classes], np.float64)


def _recalibrated(actual: Floats, predicted: Floats, form: str) -> Floats:
    """One slope for all classes, which a few rows can settle, and a level for each."""
    from scipy.optimize import minimize

    known = len(actual)
    if form == "scores":
        order = np.sort(predicted[:known], axis=0)
        ranks = [np.searchsorted(ours, theirs) for ours, theirs in zip(order.T, predicted.T, strict=True)]
        predicted = (np.column_stack(ranks) + 0.5) / (known + 1)
    # A forest's vote of 0 is no certainty, and the plain share tells it from a small chance better than its logarithm.
    terms = np.stack([np.log(predicted.clip(min=_LEAST_CHANCE)), 4 * predicted])
    start = np.append([1.0 * (form == "probabilities"), 0], np.zeros(actual.shape[1]))

    def chances(weights: Floats, rows: slice) -> Floats:
        return np.asarray(softmax(np.tensordot(weights[:2], terms[:, rows], 1) + weights[2:], axis=1))

    def loss(weights: Floats) -> tuple[float, Floats]:
        found, pull = chances(weights, slice(known)), weights - start
        slopes = np.append(np.tensordot(terms[:, :known], found - actual), (found - actual).sum(axis=0))
        return float(-(actual * np.log(found.clip(min=1e-300))).sum() + pull @ pull / 2), slopes + pull

    return chances(minimize(loss, start, jac=True, method="L-BFGS-B").x, slice(None))
