"""The search for two or three columns, among hundreds, that together reproduce a target.

Trying every triple is too slow, and a part of a formula need not correlate with the target at all. So cheap
robust correlations propose candidates, small trimmed fits rank them, and the best are checked out of sample.
Columns are the rows of `x`, and the table's rows are in random order.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.dependence import KEPT
from heldout.stats.formulas import ROWS_A_COEFFICIENT, Formula, Term, evaluate, fit_formula, simplified
from heldout.stats.trimmed_fit import clipped, quantile, trimmed_fit

_SEARCH_ROWS = 600
_RANKING_ROWS = 200
_LEADERS = 5  # columns picked for the target, all of whose triples are tried
_FINALISTS = 3  # of each kind of formula


def find_formula(x: Floats, y: Floats, half: Bools, most_unexplained: float) -> Formula | None:
    some_x, some_y = x[:, :_SEARCH_ROWS], y[:_SEARCH_ROWS]
    log_x, log_y = _logs(some_x), _logs(some_y)
    sums, products = _linear_sets(some_x, some_y), _linear_sets(log_x, log_y)
    families: list[list[list[Term]]] = [
        [[((column, 1.0),) for column in columns] for columns in sums],
        _power_laws(products, log_x, log_y),
        [terms for columns in _mixed_sets(some_x, some_y, log_x, log_y) for terms in _polynomials(columns)],
    ]
    best = None
    for family in families:
        for terms in _promising(family, x, y, most_unexplained):
            formula = fit_formula(terms, x, y, half)
            # A later, more involved formula has to be clearly better.
            if formula.unexplained < (best.unexplained / 2 - 1e-10 if best else most_unexplained):
                best = formula
    return simplified(best, x, y, half) if best else None


def _logs(values: Floats) -> Floats:
    return np.log(np.where(values == 0, np.nan, np.abs(values)))


def _linear_sets(x: Floats, y: Floats) -> list[tuple[int, ...]]:
    """Sets that may be linear in y: those that explain y, and those that explain a column with y's help.

    The second kind finds y = a − b where a and b are huge: there it is b that explains a.
    """
    if len(x) <= _LEADERS:
        return list(combinations(range(len(x)), min(3, len(x))))
    scores = clipped(x)
    sets: list[tuple[int, ...]] = list(combinations(sorted(_leaders(scores, clipped(y))), 3))
    partial = _partial_links(scores, clipped(y))
    sets += combinations(sorted(_strongest(partial[-1], _LEADERS)), 3)
    own, target = np.arange(len(x)), np.broadcast_to(y, x.shape)
    rest = _without(scores, clipped(y))
    links = np.abs(rest @ rest.T)
    np.fill_diagonal(links, -1)
    first = links.argmax(1)
    # Only a column with a real partner is worth a fit.
    strong = links[own, first] > 0.25
    own, first, target = own[strong], first[strong], target[strong]
    if len(own):
        sets += [tuple(sorted([int(column), *_strongest(partial[column], 2)])) for column in own]
        residuals = trimmed_fit(np.stack([target, x[first]], 1), x[own])[1]
        left = np.maximum(1 - (rest[first] @ rest.T) ** 2, 1e-3)
        links = (clipped(residuals) @ rest.T) ** 2 / left
        links[np.arange(len(own)), own] = links[np.arange(len(own)), first] = -1
        sets += [tuple(sorted(map(int, found))) for found in zip(own, first, links.argmax(1), strict=True)]
    return list(dict.fromkeys(sets))


def _partial_links(scores: Floats, target: Floats) -> Floats:
    """How each column, and last the target, goes with each column when all the others are held still.

    Among correlated columns this sees what forward selection, misled by a look-alike, does not.
    """
    joint = np.vstack([scores, target])
    precision = np.linalg.inv(joint @ joint.T + 1e-3 * np.eye(len(joint)))
    links: Floats = np.abs(precision) / np.sqrt(np.diag(precision))
    np.fill_diagonal(links, -1)
    return links[:, :-1]


def _strongest(links: Floats, how_many: int) -> list[int]:
    return [int(column) for column in np.argsort(-links)[:how_many]]


def _without(scores: Floats, direction: Floats) -> Floats:
    rest = scores - np.outer(scores @ direction, direction)
    unit: Floats = rest / np.maximum(np.linalg.norm(rest, axis=1, keepdims=True), 1e-6)
    return unit


def _leaders(scores: Floats, target: Floats) -> list[int]:
    """Forward selection."""
    chosen: list[int] = []
    for _ in range(min(_LEADERS, len(scores))):
        gains = np.abs(scores @ target)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        scores = _without(scores, scores[chosen[-1]])
    return chosen


def _power_laws(sets: Sequence[tuple[int, ...]], log_x: Floats, log_y: Floats) -> list[list[Term]]:
    """Products and ratios, which are sums of logarithms."""
    rows = slice(_RANKING_ROWS)
    fits, _ = trimmed_fit(log_x[:, rows][np.array(sets)], log_y[rows])
    powers = fits[:, 1:]
    powers = np.where(np.abs(powers - powers.round()) < 0.05, powers.round(), powers.round(4))
    terms = (
        tuple((column, float(power)) for column, power in zip(columns, row, strict=True) if power)
        for columns, row in zip(sets, powers, strict=True)
    )
    return [[term] for term in dict.fromkeys(terms) if term]


def _mixed_sets(x: Floats, y: Floats, log_x: Floats, log_y: Floats) -> list[tuple[int, ...]]:
    """Sets that may mix sums with products: a likely pair, and the column that best explains what it leaves."""
    if len(x) <= 4:
        return list(combinations(range(len(x)), min(3, len(x))))
    scores, log_scores, target = clipped(x), clipped(log_x), clipped(y)
    leaders, log_leaders = _leaders(scores, target), _leaders(log_scores, clipped(log_y))
    rest = target - np.linalg.lstsq(scores[leaders].T, target, rcond=None)[0] @ scores[leaders]
    interactions = np.triu(np.abs((scores * rest) @ scores.T), 1)
    strongest = np.unravel_index(np.argsort(interactions, axis=None)[-2:], interactions.shape)
    pairs: Ints = np.array([*combinations(leaders[:3], 2), log_leaders[:2], *zip(*strongest, strict=True)])
    a, b = x[pairs[:, 0]], x[pairs[:, 1]]
    residuals = clipped(trimmed_fit(np.stack([a, b, a * b], 1), y)[1])
    links = np.abs(residuals @ scores.T)
    for factor in (scores[pairs[:, 0]], scores[pairs[:, 1]], clipped(a * b)):
        links = np.maximum(links, np.abs(clipped(residuals * factor) @ scores.T))
    np.put_along_axis(links, pairs, -1, 1)
    sets = [leaders[:3], log_leaders[:3], *np.column_stack([pairs, links.argmax(1)]).tolist()]
    sets += combinations(_strongest(_partial_links(scores, target)[-1], 4), 3)
    return list(dict.fromkeys(tuple(sorted(columns)) for columns in sets if len(set(columns)) == 3))


def _polynomials(columns: tuple[int, ...]) -> Iterator[list[Term]]:
    """All products of the columns; then the same with each column in turn as a divisor."""
    for divisor in (None, *columns):
        factors = [(column, -1.0 if column == divisor else 1.0) for column in columns]
        yield [term for size in range(1, len(columns) + 1) for term in combinations(factors, size)]


def _promising(family: list[list[Term]], x: Floats, y: Floats, most_unexplained: float) -> list[list[Term]]:
    if not family:
        return []
    x, y = x[:, :_RANKING_ROWS], y[:_RANKING_ROWS]
    values = np.stack([evaluate(terms, x) for terms in family])
    misses = np.abs(trimmed_fit(values, y)[1])
    left = (quantile(misses, 0.8)[:, 0] / quantile(np.abs(y - np.median(y)), 0.8)) ** 2
    left[np.isfinite(misses).sum(1) < ROWS_A_COEFFICIENT * (len(family[0]) + 1)] = np.inf
    # Dividing by a column that is often 0 would only pick the rows that suit.
    left[np.isinf(values).any(1).mean(1) > 1 - KEPT] = np.inf
    return [family[best] for best in np.argsort(left)[:_FINALISTS] if left[best] < 2 * most_unexplained]
