"""How well a division of rows into cells tells their classes: by value, by range, or by several columns at once."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import gammaln

from heldout._arrays import Bools, Floats, Ints

_STEPS = 256
_FEWEST_AT_A_BORDER, _MOST_AT_A_BORDER = 4, 100
_BORDER_SHARE = 1 / 8  # of the smaller side
_VALLEY = 3  # times as many rows in the next two widths as in the first; an even spread gives 2
_WIDEST_GAP = 8  # times the usual step between values near the border


@dataclass(frozen=True)
class Cells:
    counts: Floats  # of rows, cells × classes
    weights: Floats  # of one row of each class
    cost: float = 0  # the log of the number of divisions that this one was chosen from

    @classmethod
    def of(cls, cells: Ints, classes: Ints, weights: Floats, cost: float = 0) -> "Cells":
        size = (int(cells.max()) + 1) * len(weights)
        counts = np.bincount(cells * len(weights) + classes, minlength=size).reshape(-1, len(weights))
        return cls(counts[counts.any(axis=1)].astype(np.float64), weights, cost)

    def __len__(self) -> int:
        return len(self.counts)

    def asking(self, among: Bools | None) -> "Cells":
        """With two classes: those `among`, and the rest. None asks for every class."""
        if among is None:
            return self
        sides = np.column_stack([~among, among])
        counts = self.counts @ sides
        return Cells(counts, self._mass.sum(axis=0) @ sides / counts.sum(axis=0).clip(min=1), self.cost)

    @cached_property
    def _mass(self) -> Floats:
        return self.counts * self.weights

    @cached_property
    def unexplained(self) -> float:
        """The Brier score of each row by the others in its cell, over that of the classes' shares. At most 1."""
        mass, own = self._mass, self.weights
        shares = mass.sum(axis=0) / mass.sum()
        if not (spread := 1 - shares @ shares):
            return 1.0
        total, squares = mass.sum(axis=1, keepdims=True), (mass**2).sum(axis=1, keepdims=True)
        is_alone = self.counts.sum(axis=1, keepdims=True) == 1
        rest = np.where(is_alone | (mass == 0), 1, total - own)
        loss = ((total - mass) ** 2 + squares - mass**2) / rest**2
        loss = np.where(is_alone, 1 - 2 * shares + shares @ shares, loss)
        return float(np.clip((mass * loss).sum() / mass.sum() / spread, 0, 1))

    @property
    def commonest(self) -> Ints:
        """The class of each cell."""
        return np.asarray(self._mass.argmax(axis=1))

    @property
    def right(self) -> float:
        """The share of rows whose class is the commonest of their cell."""
        return float(self._mass.max(axis=1).sum() / self._mass.sum())

    @property
    def evidence(self) -> float:
        """The log of the Bayes factor against classes that have nothing to do with the cells."""
        return _log_likelihood(self.counts) - _log_likelihood(self.counts.sum(axis=0)[None]) - self.cost


def _log_likelihood(counts: Floats) -> float:
    prior = 1 / counts.shape[1]
    return float((gammaln(counts + prior) - gammaln(prior)).sum() - gammaln(counts.sum(axis=1) + 1).sum())


def levels(x: Floats | Ints) -> Ints:
    """A cell for each value, in order, and the last for gaps."""
    return np.unique(x, return_inverse=True)[1]


def ranges(x: Floats, classes: Ints, most: int) -> Ints:
    """The ranges that tell the classes best, in order, and a last cell for gaps. Each cut must earn its keep."""
    from sklearn.tree import DecisionTreeClassifier

    cells, known = np.full(len(x), most), ~np.isnan(x)
    if rows := int(known.sum()):
        order = _coarse(x[known], classes[known], 2 * most)
        tree = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=most,
            min_samples_leaf=2,
            min_impurity_decrease=np.log2(rows) / rows,
        ).fit(order[:, None], classes[known])
        cells[known] = np.searchsorted(np.sort(tree.tree_.threshold[tree.tree_.feature == 0]), order)
    return cells


def _coarse(x: Floats, classes: Ints, runs: int) -> Ints:
    """Ranks that differ only where a cut is worth trying: at even steps, and around the longest runs of one class."""
    codes = levels(x)
    order = np.argsort(codes, kind="stable")
    ranked, ends = codes[order], np.flatnonzero(np.diff(classes[order], prepend=-1, append=-1))
    longest = np.argsort(-np.diff(ends), kind="stable")[:runs]
    edges = [ranked[:: -(-len(x) // _STEPS)], ranked[ends[longest]], ranked[ends[longest + 1] - 1] + 1]
    return np.searchsorted(np.unique(np.concatenate(edges)), codes, side="right")


def is_cut(x: Floats, cells: Ints) -> bool:
    """Whether rows come right up to both sides of most borders between ranges. Kinds of thing leave a valley."""
    known = np.isfinite(x)
    order = np.argsort(x[known])
    parts = np.split(x[known][order], np.flatnonzero(np.diff(cells[known][order])) + 1)
    touching = [_touch(below, above) for below, above in pairwise(parts)]
    return 2 * sum(touching) > len(touching)


def _touch(below: Floats, above: Floats) -> bool:
    fewer = min(len(below), len(above))
    if fewer < 3 * _FEWEST_AT_A_BORDER:
        return False
    nearest = int(np.clip(_BORDER_SHARE * fewer, _FEWEST_AT_A_BORDER, _MOST_AT_A_BORDER))
    border = (below[-1] + above[0]) / 2
    near = far = 0
    steps = []
    for distances in (border - below[::-1], above - border):
        width = distances[nearest - 1] * (1 + 1e-9)
        inner, outer = np.searchsorted(distances, [width, 3 * width], side="right")
        near, far = near + inner, far + outer - inner
        steps.append(width / len(np.unique(distances[:inner])))
    return bool(far <= _VALLEY * near and above[0] - below[-1] <= _WIDEST_GAP * max(steps))
