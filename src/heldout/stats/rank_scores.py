"""Scores of how well predictions put a class's rows first. With many classes, the mean of each against the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats
from heldout._rows import as_columns
from heldout.stats.bounded import BoundedScore
from heldout.stats.label_scores import ONE_CLASS, absent_classes
from heldout.stats.metric import Metric
from heldout.stats.scores import Score, Undefined
from heldout.stats.tally import Tally, Tallying


class _Ranked(NamedTuple):
    """The first axis of `values` and `influence` is AUC, then average precision."""

    losses: Tally
    values: Floats  # for each class that occurs
    influence: Floats  # of each row, on the mean over those classes
    prevalence: Floats
    absent: int


def _rank(actual: Floats, predicted: Floats, by: Tallying) -> _Ranked | None:
    """None if there are not two classes to tell apart."""
    weights = np.ones(len(actual)) if by.weights is None else by.weights
    weights, members = weights / (weights.sum() or 1), (as_columns(actual) > 0.5) & (weights > 0)[:, None]
    present = np.flatnonzero(members.any(axis=0))
    if not len(present) or not weights[~members[:, present[0]]].any():
        return None
    values, prevalence, influence = [], [], np.zeros((2, len(actual)))
    for at in present:
        is_member = np.ascontiguousarray(members[:, at])
        values.append(_against_rest(is_member, as_columns(predicted)[:, at], weights, influence))
        prevalence.append(weights[is_member].sum())
    absent = members.shape[1] - len(present)
    tally = by.tally(np.zeros(len(actual)))
    return _Ranked(tally, np.array(values).T, influence / len(present), np.array(prevalence), absent)


def _against_rest(
    is_member: Bools, scores: Floats, weights: Floats, influence: Floats
) -> tuple[float, float]:
    """One class's AUC and average precision. It adds to `influence`; for AUC that is as in DeLong et al. (1988).

    Both change only at the members' scores, so a row needs only its slot: odd at one of those, even between two.
    """
    scores, members = np.ascontiguousarray(scores), np.flatnonzero(is_member)
    levels = np.unique(scores[members])
    slots = np.searchsorted(levels, scores)
    slots += slots + (np.append(levels, np.nan)[slots] == scores)
    size = 2 * len(levels) + 1
    ours = np.bincount(slots[members], weights[members], size)
    rest = np.bincount(slots, np.where(is_member, 0, weights), size)
    share, others = ours.sum(), rest.sum()

    beaten, beating = (rest.cumsum() - rest / 2) / others, 1 - (ours.cumsum() - ours / 2) / share
    auc = ours @ beaten / share

    found, called = (each[::-1].cumsum()[::-1] for each in (ours, ours + rest))
    called[called == 0] = np.inf
    precision = found / called
    average = ours @ precision / share
    diluted = (ours * precision / called).cumsum()

    of_rest = (beating - auc) / others, -diluted / share
    of_ours = (beaten - auc) / share, (precision - average + (ours / called).cumsum() - diluted) / share
    slots[members] += size
    for row, *tables in zip(influence, of_rest, of_ours, strict=True):
        row += np.concatenate(tables)[slots]
    return float(auc), float(average)


@dataclass(frozen=True)
class RankScore(BoundedScore):
    """Its `losses` only stand for the rows."""

    adds_up = False
    part: ClassVar[int]

    ranked: _Ranked

    @cached_property
    def value(self) -> float:
        return float(self.ranked.values[self.part].mean().clip(0, 1))

    @property
    def shares(self) -> Floats:
        return np.asarray(self.value + self.ranked.influence[self.part])

    @property
    def remark(self) -> str | None:
        return absent_classes(self.ranked.absent)

    @property
    def paired_slack(self) -> float:
        """Any two rankings differ in many rows, which shows how far they can, unless one is perfect."""
        return super().paired_slack if np.isclose(self.value, 1, rtol=0, atol=1e-12) else 0.0

    def with_unseen(self, share: float) -> tuple[float, float]:
        """Such rows are taken to be ranked so that they score a half."""
        values, prevalence = self.ranked.values[self.part], self.ranked.prevalence
        rows = np.minimum(prevalence, 1 - prevalence) if self.part == Auc.part else prevalence
        moves = (0.5 - values) * share / (rows + share) / len(values)
        return self.value + min(0, moves.min()), self.value + max(0, moves.max())


class Auc(RankScore):
    part = 0


class AveragePrecision(RankScore):
    part = 1


@dataclass(frozen=True, kw_only=True)
class RankMetric(Metric):
    kind: type[RankScore]

    def score(self, actual: Floats, predicted: Floats, by: Tallying) -> Score:
        ranked = by.shared(_rank, actual, predicted)
        return Undefined(ONE_CLASS) if ranked is None else self.kind(ranked.losses, ranked)
