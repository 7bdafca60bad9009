"""A model's squared errors with columns shuffled, by the quickest path that gives its own predictions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.importance.links import Link
from heldout.importance.paths import Job, is_faithful, probe_rows, read_shortcut, read_trees
from heldout.importance.shortcuts import (
    FoldShortcut,
    LinearShortcut,
    LinkedShortcut,
    Path,
    Shortcut,
    TreeShortcut,
    joined,
    rises,
    shares_of,
    squared_errors,
)
from heldout.importance.shuffles import order_blocks, shuffle_orders, shuffled_predictions
from heldout.models.builtin import BuiltinModel
from heldout.models.folds import OutOfFold
from heldout.models.least_squares import LinearFit
from heldout.models.logistic import LogisticFit
from heldout.models.model import Donors, Model
from heldout.models.trees import TreeFit
from heldout.models.user import UserModel

_MOST_FOLDS = 10  # each one's shortcut covers every row,
_MOST_FOLD_CELLS = 1 << 25  # and holds a copy of them


class ShuffledLosses(NamedTuple):
    by_repeat: Floats  # sets by repeats: the weighted mean squared error
    by_row: Floats  # sets by rows: the squared error, averaged over the repeats
    path: Path


def shuffled_losses(
    model: Model,
    rows: Ints,
    actual: Floats,
    weights: Floats | None,
    column_sets: Sequence[Sequence[str]],
    repeats: int,
    seed: int,
) -> ShuffledLosses:
    """`actual` and `weights` have one value for each of `rows`. Each set is shuffled as one."""
    by_repeat, by_row = np.empty((len(column_sets), repeats)), np.zeros((len(column_sets), len(rows)))
    if shortcut := _trusted_shortcut(model, rows, column_sets, repeats):
        shares, before = shares_of(weights, len(rows)), squared_errors(shortcut.plain.copy(), actual)
        for which, orders in order_blocks(shuffle_orders(len(rows), seed), len(rows), repeats):
            by_repeat[:, which] = rises(shortcut, orders, actual, shares, by_row)
        by_repeat += np.average(before, weights=weights)
        by_row /= repeats
        by_row += before
        return ShuffledLosses(by_repeat, by_row, shortcut.path)
    for index, first, predictions in shuffled_predictions(model, rows, column_sets, repeats, seed):
        squares = squared_errors(predictions, actual)
        by_repeat[index, first : first + len(squares)] = np.average(squares, axis=1, weights=weights)
        by_row[index] += squares.sum(axis=0) / repeats
    return ShuffledLosses(by_repeat, by_row, "general")


def _trusted_shortcut(
    model: Model, rows: Ints, sets: Sequence[Sequence[str]], repeats: int
) -> Shortcut | None:
    import joblib

    if not (predictions := len(rows) * len(sets) * repeats):
        return None
    plain = model.predict(rows)
    job = Job(predictions, joblib.cpu_count(), is_repeatable=True, outputs=plain[0].size)

    def predict(own: Ints, donors: Donors) -> Floats:
        return model.predict(rows[own], {name: rows[given] for name, given in donors.items()})

    shortcut = (
        _read_folds(model, rows, sets, job)
        if isinstance(model, OutOfFold)
        else _read(model, rows, plain, sets, job)
    )
    return shortcut if shortcut and is_faithful(shortcut, plain, sets, predict) else None


def _read_folds(model: OutOfFold, rows: Ints, sets: Sequence[Sequence[str]], job: Job) -> Shortcut | None:
    count = len(model.models)
    if count > _MOST_FOLDS or count * len(rows) * len(model.columns) * job.outputs > _MOST_FOLD_CELLS:
        return None
    members: list[Shortcut] = []
    for each in model.models:
        member = _read(each, rows, each.predict(rows), sets, replace(job, models=count))
        if not member or (members and member.path != members[0].path):
            return None
        members.append(member)
    return FoldShortcut(members, model.folds(rows))


def _read(
    model: Model, rows: Ints, plain: Floats, sets: Sequence[Sequence[str]], job: Job
) -> Shortcut | None:
    if isinstance(model, UserModel):
        read = [name if name not in model.held else None for name in model.feed.columns]
        found = read_shortcut(model.adapter.model, model.data(rows, {}), plain, _positions(read, sets), job)
        return _arranged(found, plain) if found and model.classes else found
    fit = model.fitted if isinstance(model, BuiltinModel) else None
    if isinstance(fit, LinearFit):
        return LinearShortcut(_terms(fit, rows, sets), plain, job.threads)
    if isinstance(fit, LogisticFit):
        lines = [replace(line, table=fit.table) for line in fit.lines]
        members = [
            LinearShortcut(_terms(line, rows, sets), line.predict(rows, {}), job.threads) for line in lines
        ]
        return joined(members, Link(len(lines) > 1))
    if not isinstance(fit, TreeFit):
        return None
    trees = read_trees(fit.estimator, fit.matrix(rows, {}), _positions(list(fit.encoders), sets), job)
    if not isinstance(trees, TreeShortcut):
        return trees and _arranged(trees, plain)
    scores, target = trees.ensemble, fit.target
    scaled = replace(
        scores, offset=target.mean + target.spread * scores.offset, scale=target.spread * scores.scale
    )
    return replace(trees, ensemble=scaled)


def _terms(fit: LinearFit, rows: Ints, sets: Sequence[Sequence[str]]) -> Floats:
    terms = np.zeros((len(rows), len(sets)))
    for index, names in enumerate(sets):
        for name in dict.fromkeys(names):
            if name in fit.numbers or name in fit.categories:
                terms[:, index] += fit.term(name, rows)
    return terms


def _arranged(shortcut: Shortcut, plain: Floats) -> Shortcut | None:
    """With the model's classes in the order of the audit's, which its `plain` predictions show."""
    own = shortcut.plain
    if own.ndim != plain.ndim:
        return None
    if plain.ndim == 1:
        is_reversed = np.abs(1 - own - plain).max() < np.abs(own - plain).max()
        return LinkedShortcut(shortcut, partial(np.subtract, 1)) if is_reversed else shortcut
    rows = probe_rows(len(plain))
    nearest = np.abs(plain[rows, :, None] - own[rows, None]).max(axis=0).argmin(axis=1)
    if np.array_equal(nearest, np.arange(own.shape[1])):
        return shortcut
    is_known = plain.any(axis=0)  # a class that training lacked has no sum
    return LinkedShortcut(shortcut, lambda shares: shares[..., nearest] * is_known)


def _positions(columns: Sequence[str | None], sets: Sequence[Sequence[str]]) -> list[list[int]]:
    position = {name: at for at, name in enumerate(columns)}
    return [sorted({position[name] for name in names if name in position}) for names in sets]
