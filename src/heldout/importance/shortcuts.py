"""Predictions under shuffles, worked out from a model's structure without asking it again."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Literal, Protocol, Self

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.importance.ensembles import Ensemble
from heldout.models.batches import slices

Path = Literal["linear", "trees", "general"]

_CELLS_IN_CACHE = 1 << 16


class Shortcut(Protocol):
    """Of one model, some rows and some sets of columns."""

    @property
    def path(self) -> Path: ...

    @property
    def plain(self) -> Floats:
        """The predictions with nothing shuffled."""

    def shuffled(self, orders: Ints) -> Iterator[tuple[slice, Floats]]:
        """Yield (rows, predictions of shape (sets, repeats, those rows)), which the caller may overwrite.

        Three classes or more add a last axis.
        """

    def take(self, rows: Ints) -> Self: ...


@dataclass(frozen=True)
class LinearShortcut:
    """A shuffle swaps one term of a sum."""

    terms: Floats  # rows by sets
    plain: Floats
    threads: int
    path: Path = "linear"

    def shuffled(self, orders: Ints) -> Iterator[tuple[slice, Floats]]:
        for part in slices(len(self.plain), _CELLS_IN_CACHE // (len(orders) * self.terms.shape[1])):
            predictions = self._changes(orders, part)
            predictions += self.plain[part, None]
            yield part, predictions.transpose(2, 0, 1)

    def rises(self, orders: Ints, actual: Floats, shares: Floats) -> Floats:
        """Of the mean squared error, as sets by repeats, without forming the predictions."""
        pulls = 2 * shares * (self.plain - actual)

        def rise(part: slice) -> Floats:
            # All repeats in turn, so that only the donors' terms come from outside the processor's cache.
            totals = np.empty((len(orders), self.terms.shape[1]))
            for order, total in zip(orders, totals, strict=True):
                changes = self._changes(order, part)
                total[:] = pulls[part] @ changes
                total += shares[part] @ np.square(changes, out=changes)
            return totals

        with ThreadPoolExecutor(self.threads) as pool:
            parts = slices(len(self.plain), _CELLS_IN_CACHE // self.terms.shape[1])
            return np.transpose(reduce(np.add, pool.map(rise, parts)))

    def take(self, rows: Ints) -> Self:
        return replace(self, terms=self.terms[rows], plain=self.plain[rows])

    def _changes(self, orders: Ints, part: slice) -> Floats:
        changes: Floats = self.terms.take(orders[..., part], axis=0)
        changes -= self.terms[part]
        return changes


@dataclass(frozen=True)
class TreeShortcut:
    ensemble: Ensemble
    matrix: Floats
    sets: Sequence[Sequence[int]]  # of the matrix's columns
    threads: int
    outputs: int = 1  # how many such shortcuts work side by side
    compiles: bool = True
    path: Path = "trees"

    @cached_property
    def plain(self) -> Floats:
        return self.ensemble.predict(self.matrix, self.sets, self.threads, compiles=self.compiles)

    def shuffled(self, orders: Ints) -> Iterator[tuple[slice, Floats]]:
        return self.ensemble.shuffled_rows(
            self.matrix, orders, self.sets, self.threads, self.outputs, compiles=self.compiles
        )

    def take(self, rows: Ints) -> Self:
        return replace(self, matrix=self.matrix[rows])


@dataclass(frozen=True)
class StackedShortcut:
    """One for each of three classes or more."""

    members: Sequence[Shortcut]

    @property
    def path(self) -> Path:
        return self.members[0].path

    @cached_property
    def plain(self) -> Floats:
        return np.column_stack([member.plain for member in self.members])

    def shuffled(self, orders: Ints) -> Iterator[tuple[slice, Floats]]:
        for chunks in zip(*(member.shuffled(orders) for member in self.members), strict=True):
            # Each class stays in one piece of memory, which makes sums over the classes quick.
            yield chunks[0][0], np.moveaxis(np.stack([sums for _, sums in chunks]), 0, -1)

    def take(self, rows: Ints) -> Self:
        return replace(self, members=[member.take(rows) for member in self.members])


@dataclass(frozen=True)
class LinkedShortcut:
    """A classifier's probabilities, from its sums."""

    sums: Shortcut
    link: Callable[[Floats], Floats]

    @property
    def path(self) -> Path:
        return self.sums.path

    @cached_property
    def plain(self) -> Floats:
        return self.link(self.sums.plain)

    def shuffled(self, orders: Ints) -> Iterator[tuple[slice, Floats]]:
        return ((part, self.link(sums)) for part, sums in self.sums.shuffled(orders))

    def take(self, rows: Ints) -> Self:
        return replace(self, sums=self.sums.take(rows))


def joined(members: Sequence[Shortcut], link: Callable[[Floats], Floats] | None) -> Shortcut:
    """The shortcut of a model that has these sums. A classifier has a `link`."""
    sums = members[0] if len(members) == 1 else StackedShortcut(members)
    return LinkedShortcut(sums, link) if link else sums


@dataclass(frozen=True)
class FoldShortcut:
    """A row may take values from any fold, so each fold's shortcut covers all rows and answers for its own."""

    members: Sequence[Shortcut]  # all on the same path
    folds: Ints

    @property
    def path(self) -> Path:
        return self.members[0].path

    @cached_property
    def plain(self) -> Floats:
        return np.stack([member.plain for member in self.members])[self.folds, np.arange(len(self.folds))]

    def shuffled(self, orders: Ints) -> Iterator[tuple[slice, Floats]]:
        for chunks in zip(*(member.shuffled(orders) for member in self.members), strict=True):
            part, predictions = chunks[0]
            for fold, (_, others) in enumerate(chunks[1:], 1):
                is_own = (self.folds[part] == fold).reshape(-1, *[1] * (others.ndim - 3))
                np.copyto(predictions, others, where=is_own)
            yield part, predictions

    def take(self, rows: Ints) -> Self:
        return replace(self, members=[member.take(rows) for member in self.members], folds=self.folds[rows])


def rises(
    shortcut: Shortcut, orders: Ints, actual: Floats, shares: Floats, by_row: Floats | None = None
) -> Floats:
    """Of the mean squared error, as sets by repeats. Each row's rises are also added to `by_row`.

    They are summed row by row, so a column that the model ignores gets exactly 0.
    """
    if isinstance(shortcut, LinearShortcut) and by_row is None:
        return shortcut.rises(orders, actual, shares)
    total, before = np.zeros((1, 1)), squared_errors(shortcut.plain.copy(), actual)
    for part, predictions in shortcut.shuffled(orders):
        values = squared_errors(predictions, actual[part])
        values -= before[part]
        total = total + np.einsum("srn,n->sr", values, shares[part])
        if by_row is not None:
            by_row[:, part] += values.sum(axis=1)
    return total


def squared_errors(predictions: Floats, actual: Floats) -> Floats:
    """Of each row, under any leading axes. It overwrites `predictions`."""
    predictions -= actual
    np.square(predictions, out=predictions)
    return predictions if actual.ndim == 1 else np.asarray(predictions.sum(axis=-1))


def shares_of(weights: Floats | None, count: int) -> Floats:
    return np.full(count, 1 / count) if weights is None else weights / weights.sum()
