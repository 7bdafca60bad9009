"""Ordinary least squares over numbers and categories, in memory that does not grow with the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.encoding import Levels, Standard, learn_levels
from heldout.models.model import Donors
from heldout.tables.table import Table

_MOST_LEVELS = 1500  # solving takes time as the cube of this
_CHUNK_CELLS = 1 << 21
_COLLINEAR = 1e-13  # a direction with less than this share of the largest variance is rounding error


@dataclass(frozen=True)
class LinearFit:
    """The mean target, plus one term for each column. Every term averages zero on the training rows."""

    table: Table
    mean: float
    numbers: Mapping[str, tuple[Standard, float]]  # with the effect of one standard deviation
    categories: Mapping[str, tuple[Levels, Floats]]  # with each level's effect, then 0 for an unseen one

    def term(self, name: str, rows: Ints) -> Floats:
        values = self.table.numbers(name)[rows]
        if name in self.numbers:
            standard, effect = self.numbers[name]
            return standard(values) * effect
        levels, effects = self.categories[name]
        return effects[levels(values)]

    def predict(self, rows: Ints, donors: Donors) -> Floats:
        total = np.zeros(len(rows))
        for name in (*self.numbers, *self.categories):
            total += self.term(name, donors.get(name, rows))
        return total + self.mean

    def slopes(self) -> dict[str, float]:
        return {name: effect / standard.spread for name, (standard, effect) in self.numbers.items()}


def fit_linear(
    table: Table, columns: list[str], rows: Ints, target: Floats, weights: Floats | None
) -> LinearFit:
    """Where columns are collinear, the fit with the smallest standardised coefficients."""
    numbers = learn_standards(table, columns, rows, weights)
    categories = [name for name in columns if table.types[name] == "category"]
    levels = learn_levels(table, categories, rows, weights, most=_MOST_LEVELS)
    mean = float(np.average(target, weights=weights))
    if not np.ptp(target) or not (numbers or levels):
        return LinearFit(table, mean, {}, {})

    design = _Design(table, rows, np.ones(len(rows)) if weights is None else weights, numbers, levels)
    means, covariance = design.moments()
    inverse = _pseudo_inverse(covariance)
    effects = np.zeros(len(means))
    for _ in range(2):  # the second round solves for what the first lost to rounding
        effects += inverse @ design.covariance_with_errors(target - mean + means @ effects, effects, means)
    return LinearFit(
        table,
        mean - float(means[: len(numbers)] @ effects[: len(numbers)]),
        {name: (standard, float(effects[at])) for at, (name, standard) in enumerate(numbers.items())},
        {
            name: (levels[name], np.append(effects[block] - means[block] @ effects[block], 0))
            for name, block in zip(levels, design.blocks, strict=True)
        },
    )


def learn_standards(
    table: Table, columns: list[str], rows: Ints, weights: Floats | None
) -> dict[str, Standard]:
    """Of the numbers that vary on `rows`."""
    return {
        name: standard
        for name in columns
        if table.types[name] == "number" and (standard := Standard.learn(table.numbers(name)[rows], weights))
    }


def _pseudo_inverse(covariance: Floats) -> Floats:
    spread = np.sqrt(np.maximum(np.diag(covariance), np.finfo(float).eps))
    scale: Floats = np.outer(spread, spread)
    return np.asarray(np.linalg.pinv(covariance / scale, _COLLINEAR, hermitian=True) / scale)


class _Design:
    """Standardised numbers, then one indicator for each level. The indicators are counted, never built."""

    def __init__(
        self,
        table: Table,
        rows: Ints,
        weights: Floats,
        numbers: Mapping[str, Standard],
        levels: Mapping[str, Levels],
    ) -> None:
        self._table, self._rows, self._weights = table, rows, weights
        self._numbers, self._levels = numbers, levels
        edges = list(accumulate((each.count for each in levels.values()), initial=len(numbers)))
        self._dense, self._width = slice(0, len(numbers)), edges[-1]
        self.blocks = [slice(start, stop) for start, stop in pairwise(edges)]

    def moments(self) -> tuple[Floats, Floats]:
        """The weighted means and covariances of its columns."""
        sums, products = np.zeros(self._width), np.zeros((self._width, self._width))
        for part, numbers, categories in self._chunks():
            weights = self._weights[part]
            weighted = numbers * weights
            sums[self._dense] += weighted.sum(axis=1)
            products[self._dense, self._dense] += weighted @ numbers.T
            for block, count, slots in categories:
                sizes = np.bincount(slots, weights, count)
                sums[block] += sizes
                products[block, block] += np.diag(sizes)
                for at, column in enumerate(weighted):
                    products[at, block] += np.bincount(slots, column, count)
            for (down, height, first), (across, width, second) in combinations(categories, 2):
                pairs = np.bincount(first * width + second, weights, height * width)
                products[down, across] += pairs.reshape(height, width)
        total = self._weights.sum()
        means = sums / total
        return means, (np.triu(products) + np.triu(products, 1).T) / total - np.outer(means, means)

    def covariance_with_errors(self, target: Floats, effects: Floats, means: Floats) -> Floats:
        """Of each column, with what `effects` leave unexplained of `target`."""
        sums, total_error = np.zeros(self._width), 0.0
        for part, numbers, categories in self._chunks():
            errors = target[part] - effects[self._dense] @ numbers
            for block, _, slots in categories:
                errors -= effects[block][slots]
            errors *= self._weights[part]
            total_error += errors.sum()
            sums[self._dense] += numbers @ errors
            for block, count, slots in categories:
                sums[block] += np.bincount(slots, errors, count)
        return (sums - means * total_error) / float(self._weights.sum())

    def _chunks(self) -> Iterator[tuple[slice, Floats, list[tuple[slice, int, Ints]]]]:
        step = max(1, _CHUNK_CELLS // (len(self._numbers) + len(self._levels)))
        for start in range(0, len(self._rows), step):
            part = slice(start, start + step)
            rows = self._rows[part]
            numbers = np.empty((len(self._numbers), len(rows)))
            for at, (name, standard) in enumerate(self._numbers.items()):
                numbers[at] = standard(self._table.numbers(name)[rows])
            categories = [
                (block, levels.count, levels(self._table.numbers(name)[rows]))
                for block, (name, levels) in zip(self.blocks, self._levels.items(), strict=True)
            ]
            yield part, numbers, categories
