"""Scores of the classes that rows are called. Each is a formula of three counts for each class, which add up."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import likeliest
from heldout.stats.bounded import BoundedScore
from heldout.stats.intervals import POOLS
from heldout.stats.metric import Metric
from heldout.stats.scores import Score, UndefinedError
from heldout.stats.tally import ByPool, Tally, Tallying

_STEP = 1e-5  # of a count, to find a formula's slope


@dataclass(frozen=True)
class _RowCounts:
    places: Ints  # for each row, where in the flattened counts its hit, its class and its call belong
    is_hit: Floats
    counts: Floats  # the weight of each class's hits, actual rows and calls: 3 by classes

    def means(self, values: Floats) -> Floats:
        """Given a value for each count, each row's sum over those that it is in."""
        hit, actual, called = values.ravel()[self.places]
        return np.asarray(hit * self.is_hit + actual + called)


@dataclass(frozen=True)
class _PoolCounts:
    by_pool: Floats  # pools by 3 by classes

    def __add__(self, other: "_PoolCounts") -> "_PoolCounts":
        return _PoolCounts(self.by_pool + other.by_pool)

    @cached_property
    def counts(self) -> Floats:
        return np.asarray(self.by_pool.sum(axis=0))

    def means(self, values: Floats) -> Floats:
        weights = self.by_pool[:, 1].sum(axis=1)
        return np.asarray(np.tensordot(self.by_pool, values)[weights > 0] / weights[weights > 0])


def _count(
    actual: Floats, predicted: Floats, by: Tallying, cutoff: float
) -> tuple[Tally, _RowCounts | _PoolCounts]:
    classes = 2 if actual.ndim == 1 else actual.shape[1]
    truth, called = likeliest(actual), likeliest(predicted, cutoff)
    is_hit, size = (truth == called).astype(np.float64), 3 * classes
    places = np.stack([truth, classes + truth, 2 * classes + called])
    each = np.ones(len(truth)) if by.weights is None else by.weights
    weights, misses = np.concatenate([each * is_hit, each, each]), by.tally(1 - is_hit)
    if isinstance(by, ByPool):
        sums = np.bincount((places + size * by.pools).ravel(), weights, size * POOLS)
        return misses, _PoolCounts(sums.reshape(POOLS, 3, classes).astype(np.float64))
    sums = np.bincount(places.ravel(), weights, size)
    return misses, _RowCounts(places, is_hit, sums.reshape(3, classes).astype(np.float64))


@dataclass(frozen=True)
class LabelScore(BoundedScore):
    """Its `losses` are 1 for each wrong call."""

    tallied: _RowCounts | _PoolCounts

    least_freedom = 8  # Wilson's interval already allows for counting only a mistake or two.

    @staticmethod
    def formula(hits: Floats, actual: Floats, called: Floats) -> Floats:
        """The last axis of each is the class. Of two, the positive one is last."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise `UndefinedError` if the formula means nothing for these counts."""

    @classmethod
    def of_calls(cls, actual: Floats, predicted: Floats, by: Tallying, cutoff: float) -> Self:
        return cls(*by.shared(_count, actual, predicted, cutoff))

    @cached_property
    def value(self) -> float:
        if not self.tallied.counts.any():
            raise UndefinedError("None of these rows has any weight.")
        self.check()
        return float(np.clip(self.formula(*self.tallied.counts), self.lowest, 1))

    @cached_property
    def shares(self) -> Floats:
        counts = self.tallied.counts
        steps = np.diag(_STEP * counts.ravel()).reshape(-1, *counts.shape)
        rises = (self._values(counts + steps) - self._values(counts - steps)).reshape(counts.shape)
        return self.value + self.tallied.means(counts[1].sum() * _over(rises, 2 * _STEP * counts))

    def with_unseen(self, share: float) -> tuple[float, float]:
        counts = self.tallied.counts
        is_seen = counts.any(axis=0)
        is_seen |= is_seen.sum() < 2  # A wrong row needs another class to be called.
        own = np.eye(len(is_seen))[is_seen]
        others = (is_seen - own) / (is_seen.sum() - 1)
        wrong, right = np.stack([0 * own, own, others], axis=1), np.stack([own, own, own], axis=1)
        values = self._values(counts + share * counts[1].sum() * np.concatenate([wrong, right]))
        return float(values.min()), float(values.max())

    def _values(self, counts: Floats) -> Floats:
        return self.formula(*counts.swapaxes(0, 1))

    @property
    def _has_two(self) -> bool:
        return bool(self.tallied.counts.shape[1] == 2)


class Accuracy(LabelScore):
    @staticmethod
    def formula(hits: Floats, actual: Floats, called: Floats) -> Floats:
        return _over(hits.sum(axis=-1), actual.sum(axis=-1))


class BalancedAccuracy(LabelScore):
    @staticmethod
    def formula(hits: Floats, actual: Floats, called: Floats) -> Floats:
        return _over(_over(hits, actual).sum(axis=-1), (actual > 0).sum(axis=-1))

    @property
    def remark(self) -> str | None:
        return absent_classes(int((self.tallied.counts[1] == 0).sum()))


class _OfEachClass(LabelScore):
    """That of the positive class, or with many the mean over those that occur or are called, as in scikit-learn."""

    mix: ClassVar[tuple[float, float]]  # how much a class's actual rows and its calls count below the line
    why_not: ClassVar[str]  # of two classes
    lacking: ClassVar[str] = ""  # of many

    @classmethod
    def formula(cls, hits: Floats, actual: Floats, called: Floats) -> Floats:
        each = _over(hits, cls.mix[0] * actual + cls.mix[1] * called)
        if hits.shape[-1] == 2:
            return each[..., 1]
        return _over(each.sum(axis=-1), (actual + called > 0).sum(axis=-1))

    def check(self) -> None:
        if self._has_two and not self.mix @ self.tallied.counts[1:, 1]:
            raise UndefinedError(self.why_not)

    @property
    def remark(self) -> str | None:
        counts = self.tallied.counts
        empty = int(((self.mix @ counts[1:] == 0) & counts.any(axis=0)).sum())
        return f"It counts 0 for {_classes(empty)} {self.lacking}." if empty and not self._has_two else None


class Precision(_OfEachClass):
    mix = (0, 1)
    why_not = "No row is called positive, so there is no share of right calls."
    lacking = "that no row is called"


class Recall(_OfEachClass):
    mix = (1, 0)
    why_not = "No row is positive, so there is nothing to find."
    lacking = "that some rows are called, but none has"


class F1(_OfEachClass):
    mix = (0.5, 0.5)
    why_not = "No row is positive, and none is called so."


class Correlation(LabelScore):
    """Matthews's, as Gorodkin (2004) extends it to many classes. Calls that never vary have none, so score 0."""

    @property
    def lowest(self) -> float:
        return -1.0

    @staticmethod
    def formula(hits: Floats, actual: Floats, called: Floats) -> Floats:
        both = hits.sum(axis=-1) * actual.sum(axis=-1) - (actual * called).sum(axis=-1)
        ours, theirs = (
            (each * (each.sum(axis=-1, keepdims=True) - each)).sum(axis=-1) for each in (actual, called)
        )
        return _over(both, np.sqrt(ours * theirs))

    def check(self) -> None:
        if np.count_nonzero(self.tallied.counts[1]) < 2:
            raise UndefinedError(ONE_CLASS)

    @property
    def remark(self) -> str | None:
        is_constant = np.count_nonzero(self.tallied.counts[2]) < 2
        return "Every row is called the same, which counts as 0." if is_constant else None


@dataclass(frozen=True, kw_only=True)
class LabelMetric(Metric):
    kind: type[LabelScore]
    cutoff: float

    def score(self, actual: Floats, predicted: Floats, by: Tallying) -> Score:
        return self.kind.of_calls(actual, predicted, by, self.cutoff)


ONE_CLASS = "All rows are of one class, so there is nothing to tell apart."


def absent_classes(count: int) -> str | None:
    return f"It leaves out {_classes(count)} with no test row." if count else None


def _classes(count: int) -> str:
    return f"{count} class{'es' * (count != 1)}"


def _over(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing below."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
