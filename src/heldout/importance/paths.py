"""Which shortcut a model allows, whether it is worth taking, and whether it can be trusted."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.importance.columnwise import Columnwise, read_columnwise, sklearn_class
from heldout.importance.ensembles import Ensemble, read_ensembles
from heldout.importance.links import Link
from heldout.importance.shortcuts import LinearShortcut, Shortcut, TreeShortcut, joined
from heldout.importance.swaps import copy_of, rows_of
from heldout.models.batches import rows_a_call, slices

Sets = Sequence[Sequence[int]]

# The general path takes a row down about 20 million trees a second. These many walks take as long as
_WALKS_TO_IMPORT = 10_000_000  # loading Numba and a compiled kernel,
_WALKS_TO_COMPILE = 100_000_000  # and compiling it.
# NumPy searches a tree's boxes for a row in the time of about 10 walks, whatever the sets and repeats.
_WALKS_A_SEARCH = 10
_WALKS_TO_BOX = 2_000_000  # as long as reading the trees and making their boxes
_MOST_SEARCHES = 600_000  # beyond which loading the kernel is the quicker
_FEWEST_PREDICTIONS = 20_000  # below which reading the trees takes longer than asking them
_PROBES = 64
_MOST_DENSE_CELLS = 21_000_000  # of what preprocessing makes for trees: about 450 MB with its copies
_MOST_CLASS_CELLS = 1 << 25  # rows times columns times classes: each class holds a copy of the rows
_AGREEMENT = 1e-10  # as a share of the range of the predictions
_ROUNDING = 64  # in units of a prediction's last place
# As a share of the predictions' spread. A float32 model far from 0 rounds away more, and that moves its scores.
_MOST_ROUNDING = 1e-5


@dataclass(frozen=True)
class Job:
    predictions: int  # rows times sets times repeats
    threads: int
    # Paths differ in their last bits. If that matters, what earlier runs compiled must not sway the choice.
    is_repeatable: bool
    outputs: int = 1  # numbers in a prediction: with three classes or more, one for each
    models: int = 1  # one for each fold, which share the predictions but each search every row

    def suits_numpy(self, members: Sequence[Ensemble], rows: int, sets: Sets) -> bool:
        """If searching boxes without a kernel beats both asking the model and loading the kernel."""
        trees = len(members[0].trees.roots) * self.outputs
        searches = rows * trees * self.models
        if searches > _MOST_SEARCHES or self.predictions * trees < _WALKS_TO_BOX + _WALKS_A_SEARCH * searches:
            return False
        if not all(each.has_boxes(sets) for each in members):
            return False
        is_loaded = not self.is_repeatable and "numba" in sys.modules
        return not (
            is_loaded and self.predictions * trees >= _WALKS_TO_IMPORT and members[0].is_compiled(sets)
        )

    def repays(self, ensemble: Ensemble, sets: Sets) -> bool:
        walks = self.predictions * len(ensemble.trees.roots) * self.outputs
        return walks >= _WALKS_TO_COMPILE or (
            walks >= _WALKS_TO_IMPORT and not self.is_repeatable and ensemble.is_compiled(sets)
        )


def read_shortcut(estimator: Any, data: Any, plain: Floats | None, sets: Sets, job: Job) -> Shortcut | None:
    """For an estimator that predicts `plain` from `data`. A classifier needs no `plain`.

    The shortcut has yet to pass `is_faithful`.
    """
    if not (view := read_columnwise(estimator, data.shape[1])):
        return None
    if view.steps and not _is_in_fitted_order(view.steps[0], data):
        return None
    if job.outputs > 1 and job.outputs * len(data) * len(view.sources) > _MOST_CLASS_CELLS:
        return None
    made = [np.flatnonzero(np.isin(view.sources, columns)).tolist() for columns in sets]
    if sklearn_class(view.last) and hasattr(view.last, "coef_"):
        return _read_linear(view, data, plain, made, job)
    if job.predictions < _FEWEST_PREDICTIONS:
        return None
    if view.steps:
        if len(data) * len(view.sources) > _MOST_DENSE_CELLS:
            return None
        data = view.transform(copy_of(data))
        if data.shape[1] != len(view.sources):
            return None
        if hasattr(data, "toarray"):
            if type(view.last).__module__.startswith("xgboost"):  # it takes an absent cell for a missing one
                return None
            data = data.toarray()
    return read_trees(view.last, data, made, job)


def read_trees(estimator: Any, data: Any, sets: Sets, job: Job) -> Shortcut | None:
    if job.predictions < _FEWEST_PREDICTIONS or not (read := read_ensembles(estimator, data)):
        return None
    compiles = not job.suits_numpy(read.members, len(read.matrix), sets)
    if compiles and not job.repays(read.members[0], sets):
        return None
    members = [
        TreeShortcut(each, read.matrix, sets, job.threads, job.outputs, compiles) for each in read.members
    ]
    return joined(members, read.link)


def is_faithful(
    shortcut: Shortcut,
    plain: Floats,
    sets: Sequence[Sequence[Any]],
    predict: Callable[[Ints, Mapping[Any, Ints]], Floats],
) -> bool:
    """If it gives the model's own predictions: for every row as it is, and for some with each set shuffled."""
    if shortcut.plain.shape != plain.shape or not agree(shortcut.plain, plain, plain):
        return False
    columns = {column for members in sets for column in members}
    rows = probe_rows(len(plain), min(_PROBES, max(4, rows_a_call(len(columns)) // len(sets))))
    order = np.roll(np.arange(len(rows)), 1)
    own, which = np.tile(rows, len(sets)), np.repeat(np.arange(len(sets)), len(rows))
    expected = predict(own, donors_for(sets, which, own, np.tile(rows[order], len(sets)))).ravel()
    found = np.concatenate([chunk for _, chunk in shortcut.take(rows).shuffled(order[None])], axis=2)
    is_blurred = np.std(found.ravel() - expected) > _MOST_ROUNDING * np.std(plain) > 0
    return agree(found.ravel(), expected, plain) and not is_blurred


def donors_for(sets: Sequence[Sequence[Any]], which: Ints, own: Ints, given: Ints) -> dict[Any, Ints]:
    """For rows `own`, each of which takes the values of one of the sets from the row `given`."""
    donors: dict[Any, Ints] = {}
    for index in np.unique(which):
        for column in sets[index]:
            donors[column] = np.where(which == index, given, donors.get(column, own))
    return donors


def probe_rows(count: int, most: int = _PROBES) -> Ints:
    return np.random.default_rng(0).choice(count, min(count, most), replace=False)


def agree(found: Floats, expected: Floats, plain: Floats) -> bool:
    """To the precision in which the model gave its `plain` predictions."""
    with np.errstate(all="ignore"):
        kind = np.float32 if np.array_equal(plain, plain.astype(np.float32)) else np.float64
        rounding = _ROUNDING * float(np.finfo(kind).eps) * np.abs(plain).max()
        return bool(np.abs(found - expected).max() <= _AGREEMENT * np.ptp(plain) + rounding)


def _is_in_fitted_order(step: Any, data: Any) -> bool:
    """A `ColumnTransformer` finds its columns by name, wherever they have moved."""
    names, columns = getattr(step, "feature_names_in_", None), getattr(data, "columns", None)
    return names is None or columns is None or list(names) == list(columns)


def _read_linear(view: Columnwise, data: Any, plain: Floats | None, sets: Sets, job: Job) -> Shortcut | None:
    slopes = view.last.coef_
    slopes = np.asarray(slopes.toarray() if hasattr(slopes, "toarray") else slopes, np.float64)
    if hasattr(view.last, "classes_"):
        if slopes.shape != (job.outputs, len(view.sources)):
            return None
        levels = np.broadcast_to(getattr(view.last, "intercept_", 0.0), job.outputs)
        lines = [_terms(view, data, each, sets) for each in slopes]
        members = [
            LinearShortcut(terms, totals + level, job.threads)
            for (terms, totals), level in zip(lines, levels, strict=True)
        ]
        is_single = view.last.coef_.dtype == np.float32
        return joined(members, Link(job.outputs > 1, precision=np.float32 if is_single else np.float64))
    if plain is None or slopes.size != len(view.sources):
        return None
    terms, totals = _terms(view, data, slopes.ravel(), sets)
    # A model with a link, such as a Poisson regression, differs from its terms by more than a constant.
    is_sum = agree(totals + np.mean(plain - totals), plain, plain)
    return LinearShortcut(terms, plain, job.threads) if is_sum else None


def _terms(view: Columnwise, data: Any, slopes: Floats, sets: Sets) -> tuple[Floats, Floats]:
    """What each set adds to each row, and what all the columns do."""
    from scipy import sparse

    columns = np.array([at for members in sets for at in members], np.int64)
    owners = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    into_sets = sparse.csr_array((slopes[columns], (columns, owners)), (len(slopes), len(sets)))
    is_one_to_one = len(slopes) == len(sets) and all(members == [at] for at, members in enumerate(sets))
    terms, totals = np.empty((len(data), len(sets))), np.empty(len(data))
    for part in slices(len(data), rows_a_call(len(slopes))):
        matrix = view.transform(copy_of(rows_of(data, part))) if view.steps else rows_of(data, part)
        if hasattr(matrix, "toarray"):
            terms[part] = (matrix @ into_sets).toarray()
        elif is_one_to_one:
            np.multiply(matrix := np.asarray(matrix, np.float64), slopes, out=terms[part])
        else:
            terms[part] = np.asarray((matrix := np.asarray(matrix, np.float64)) @ into_sets)
        totals[part] = matrix @ slopes
    return terms, totals
