"""Searches for a few columns that give the class together. Columns are the rows of `x`, and gaps are NaN."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.class_cells import Cells
from heldout.stats.formulas import Formula, Term
from heldout.stats.trimmed_fit import clipped

_MOST_IN_TRIPLES = 24
_ROWS_A_CELL = 4
_GLANCE = 24  # rows of each of two classes, on which every pair of columns is tried
_PAIRS_TRIED, _PAIRS_KEPT = 60, 3
_ROWS_A_WEIGHT = 12  # of the rarer class
_MOST_WEIGHTS = 6
_STRAYS = 0.02  # of the rarer class
_HARDLY_PENALISED = 1e6


def crossed(columns: Sequence[Ints]) -> Ints:
    cells = columns[0]
    for codes in columns[1:]:
        cells = cells * (codes.max() + 1) + codes
    return cells


def best_lookups(columns: Sequence[Ints], classes: Ints, weights: Floats) -> Iterator[tuple[int, ...]]:
    """The pair, and then the triple, whose values tell the classes best."""
    sizes = [int(codes.max()) + 1 for codes in columns]

    def unexplained(some: tuple[int, ...]) -> float:
        return Cells.of(crossed([columns[at] for at in some]), classes, weights).unexplained

    for size, among in ((2, len(columns)), (3, min(len(columns), _MOST_IN_TRIPLES))):
        tried = (
            some
            for some in combinations(range(among), size)
            if np.prod([sizes[at] for at in some]) <= len(classes) / _ROWS_A_CELL
        )
        if best := min(tried, key=unexplained, default=None):
            yield best


def plain_formulas(x: Floats, classes: Ints) -> list[Formula]:
    """The sums, differences, products and ratios of two columns along which the class changes least often."""
    some = np.concatenate([np.flatnonzero(classes == at)[:_GLANCE] for at in _neighbours(x, classes)])
    first, second = np.triu_indices(len(x), 1)
    for rows, kept in ((np.sort(some), _PAIRS_TRIED), (np.arange(len(classes)), _PAIRS_KEPT)):
        a, b = x[:, rows][first], x[:, rows][second]
        changes = np.array([_changes(combine(a, b), classes[rows]) for combine, _ in _PLAIN])
        best = np.argsort(changes.min(axis=0), kind="stable")[:kept]
        first, second, ways = first[best], second[best], changes.argmin(axis=0)[best]
    return [_PLAIN[way][1](int(i), int(j)) for way, i, j in zip(ways, first, second, strict=True)]


def _changes(values: Floats, classes: Ints) -> Ints:
    return np.asarray(np.count_nonzero(np.diff(classes[np.argsort(values, axis=1)]), axis=1))


def _neighbours(x: Floats, classes: Ints) -> Ints:
    """The commonest class and the one most like it. Many formulas would part two that lie far apart."""
    counts, scores = np.bincount(classes), clipped(x)
    present = np.flatnonzero(counts >= min(_ROWS_A_WEIGHT, np.sort(counts)[-2]))
    centres = np.array([scores[:, classes == at].mean(axis=1) for at in present])
    distances = np.linalg.norm(centres - centres[counts[present].argmax()], axis=1)
    return present[np.argsort(distances, kind="stable")[:2]]


def _sum(i: int, j: int, sign: float) -> Formula:
    return Formula((((i, 1.0),), ((j, 1.0),)), np.array([0, 1, sign]), 1)


def _product(i: int, j: int, power: float) -> Formula:
    return Formula((((i, 1.0), (j, power)),), np.array([0, 1.0]), 1)


# Each way to join two columns, as arithmetic and as a formula.
_PLAIN: tuple[tuple[Callable[[Floats, Floats], Floats], Callable[[int, int], Formula]], ...] = (
    (np.add, lambda i, j: _sum(i, j, 1)),
    (np.subtract, lambda i, j: _sum(i, j, -1)),
    (np.multiply, lambda i, j: _product(i, j, 1)),
    (np.divide, lambda i, j: _product(i, j, -1)),
    (lambda a, b: b / a, lambda i, j: _product(j, i, -1)),
)


def fitted_formulas(x: Floats, classes: Ints) -> Iterator[Formula]:
    """A weighted sum, and a product of powers, of as few columns as still part two neighbouring classes."""
    pair = _neighbours(x, classes)
    rows = np.isin(classes, pair)
    x, side = x[:, rows], classes[rows] == pair[1]
    if line := _parting_line(x, side):
        terms: tuple[Term, ...] = tuple(((column, 1.0),) for column in line)
        yield Formula(terms, np.array([0, *line.values()]), 1)
    if line := _parting_line(np.log(x), side):
        yield Formula((tuple(line.items()),), np.array([0, 1.0]), 1)


def _parting_line(x: Floats, side: Bools) -> dict[int, float]:
    """The weight of each column, the first being 1. Empty if no line of a few columns parts the sides."""
    usable = np.flatnonzero((np.isfinite(x).mean(axis=1) > 0.98) & (np.nanstd(x, axis=1) > 0))
    complete = np.isfinite(x[usable]).all(axis=0)
    x, side = x[:, complete], side[complete]
    fewer = min(int(side.sum()), int((~side).sum()))
    most = min(_MOST_WEIGHTS, fewer // _ROWS_A_WEIGHT)
    line: dict[int, float] = {}
    while len(usable) and most >= 2:
        scale = x[usable].std(axis=1).clip(min=1e-300)
        weights, strays = _logistic((x[usable].T - x[usable].mean(axis=1)) / scale, side)
        if strays > _STRAYS * fewer:
            break
        if len(usable) <= most:
            slopes = weights / scale
            line = dict(zip(usable.tolist(), (slopes / slopes[0]).tolist(), strict=True))
        kept = max(len(usable) // 2, min(len(usable) - 1, _MOST_WEIGHTS))
        usable = usable[np.sort(np.argsort(-np.abs(weights))[: kept if len(usable) > 1 else 0])]
    return line if len(line) > 1 and np.isfinite(list(line.values())).all() else {}


def _logistic(design: Floats, side: Bools) -> tuple[Floats, int]:
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings(action="ignore"):  # Where a line parts the sides, its weights never settle.
        fit = LogisticRegression(C=_HARDLY_PENALISED, solver="newton-cholesky", tol=1e-7, max_iter=30)
        fit.fit(design, side)
    return fit.coef_[0], int(np.count_nonzero(fit.predict(design) != side))
