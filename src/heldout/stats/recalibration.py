"""A smooth correction of probabilities, and the test of whether they need one.

It is a multinomial logistic model of the label. A class's score is a shift of its own, plus three terms that all
classes share: the logarithm of its probability, the probability itself, and how deep in the tail it lies. A weak
prior draws the correction towards none.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, log_softmax

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, by_class
from heldout.stats.design import cross_folds, design_effect
from heldout.stats.intervals import Resampler

_TAIL = 0.002  # of a class's mean probability. Below it, one wrong label would pass for proof of a fault.
_TINY = 1e-15
_UNCHANGED = (1.0, 0.0, 0.0)
_PRECISIONS = (1.0, 0.25, 1.0)
_SHIFT_PRECISION = 0.1  # for each class that there is, since many shifts add up to much noise
_MOST_STEPS = 50
_SETTLED = 1e-3  # in log likelihood


class Recalibrated(NamedTuple):
    predicted: Floats  # each row's, by a correction that was fitted on other units
    chance: float  # the p-value of the probabilities as they were


def recalibrated(actual: Floats, predicted: Floats, resampler: Resampler) -> Recalibrated:
    """The test is of the likelihood ratio, scaled for groups and weights as by Rao and Scott."""
    rows = _Rows.of(actual, predicted, resampler.weights)
    fit, crossed = _fit(rows), np.empty_like(predicted)
    for train, test in cross_folds(resampler):
        crossed[test] = rows.at(test).predicted(_fit(rows.at(train), fit.coefficients).coefficients)
    along = as_columns((rows.predicted(fit.coefficients) - predicted) * (actual - crossed)).sum(axis=1)
    ratio = fit.ratio / design_effect(resampler, along)
    return Recalibrated(crossed, float(fdtrc(fit.freedom, resampler.unit_count - 1, ratio / fit.freedom)))


def corrected(actual: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    """By a correction that is fitted on these same rows."""
    rows = _Rows.of(actual, predicted, weights)
    return rows.predicted(_fit(rows).coefficients)


@dataclass(frozen=True)
class _Rows:
    """Rows are on the last axis, where sums over a few classes are quickest."""

    terms: Floats  # term, class, row
    labels: Floats  # class, row
    weights: Floats

    @staticmethod
    def of(actual: Floats, predicted: Floats, weights: Floats | None) -> "_Rows":
        labels, shares = (np.ascontiguousarray(by_class(each).T) for each in (actual, predicted))
        logs = np.log(shares + _TAIL * shares.mean(axis=1, keepdims=True) + _TINY)
        terms = np.stack([logs, shares, -np.log1p(logs - np.log(shares + _TINY))])
        return _Rows(terms, labels, np.ones(len(actual)) if weights is None else weights / weights.mean())

    def at(self, rows: Ints) -> "_Rows":
        return _Rows(self.terms.take(rows, axis=-1), self.labels.take(rows, axis=-1), self.weights[rows])

    def logs(self, coefficients: Floats) -> Floats:
        shared, shifts = np.split(coefficients, [len(self.terms)])
        return np.asarray(log_softmax(np.tensordot(shared, self.terms, 1) + shifts[:, None], axis=0))

    def predicted(self, coefficients: Floats) -> Floats:
        shares = np.exp(self.logs(coefficients))
        return np.asarray(shares[1] if len(shares) == 2 else shares.T)

    def slopes(self, shares: Floats) -> tuple[Floats, Floats]:
        """The gradient of the log likelihood, and the information."""
        centred = self.terms - np.einsum("tcr,cr->tr", self.terms, shares)[:, None]
        errors, mass = (self.labels - shares) * self.weights, shares * self.weights
        flat, weighed = centred.reshape(len(centred), -1), centred * mass
        across = weighed.sum(axis=2)
        information = np.block(
            [
                [weighed.reshape(flat.shape) @ flat.T, across],
                [across.T, np.diag(mass.sum(axis=1)) - mass @ shares.T],
            ]
        )
        return np.concatenate([flat @ errors.ravel(), errors.sum(axis=1)]), information


class _Fit(NamedTuple):
    coefficients: Floats
    ratio: float  # twice the log likelihood that it gains
    freedom: float  # how many coefficients the rows, and not the prior, decide


def _fit(rows: _Rows, start: Floats | None = None) -> _Fit:
    """By Newton's method, with steps halved until they gain."""
    classes = len(rows.labels)
    unchanged = np.concatenate([_UNCHANGED, np.zeros(classes)])
    prior = np.concatenate([_PRECISIONS, np.full(classes, _SHIFT_PRECISION * classes)])

    def merit(coefficients: Floats) -> tuple[float, Floats]:
        logs = rows.logs(coefficients)
        penalty = prior @ (coefficients - unchanged) ** 2 / 2
        return float(np.einsum("cr,cr->r", rows.labels, logs) @ rows.weights - penalty), logs

    found = unchanged if start is None else start
    reached, logs = merit(found)
    for _ in range(_MOST_STEPS):
        gradient, information = rows.slopes(np.exp(logs))
        gradient -= prior * (found - unchanged)
        inverse = np.linalg.inv(information + np.diag(prior))
        step = inverse @ gradient
        while step @ gradient > _SETTLED and (tried := merit(found + step))[0] < reached:
            step /= 2
        if not step @ gradient > _SETTLED:
            break
        found, (reached, logs) = found + step, tried
    gained = max(0.0, reached - merit(unchanged)[0])
    return _Fit(found, 2 * gained, max(1.0, float(np.trace(inverse @ information))))
