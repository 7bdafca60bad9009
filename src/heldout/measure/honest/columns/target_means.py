"""A column that is the target's mean over groups that include the test rows, with or without their key."""

from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Bools, Floats, Ints
from heldout._rows import as_series
from heldout.measure.honest.columns.quick_fits import other_inputs, quick_predictions
from heldout.measure.honest.columns.sample import ROWS, Sample
from heldout.measure.study import Study, estimate
from heldout.schema.base import Estimate
from heldout.schema.leaks import Leak
from heldout.split.folds import Fold, random_folds
from heldout.stats import dependence, group_means
from heldout.stats.intervals import Resampler
from heldout.stats.trimmed_fit import clipped
from heldout.tables.table import Table

_MOST_ROWS = 50_000
_WINDOWS = 20
_MOST_TRIED = 6  # columns on the target's own scale, and again columns that follow it
_MOST_TRIED_FOR_OTHERS = 3
_MOST_KEYS = 20
_MOST_FOUND = 4
_LEAST_GROUPED = 0.15  # of the test rows
_ENOUGH_TEST_ROWS, _FEWEST_TO_FIT, _FOLDS = 400, 10, 5


class Made(NamedTuple):
    kind: Literal["mean", "mean of others"]
    rows: Ints  # whose group is known
    groups: Ints  # of each of them
    y: Floats  # what it is the mean of, for every row of the table


class Candidate(NamedTuple):
    name: str
    y: Floats  # what it may be the mean of, for every row
    keeps_the_mean: bool  # its own mean is that of `y`, as that of a mean of the other rows must be
    has_few_values: bool = False  # `y` has


def target_means(study: Study, sample: Sample, dropped: Collection[str]) -> list[Leak]:
    return means_among(study, sample.rows, _candidates(study, sample, dropped), dropped)


def means_among(
    study: Study, some: Ints, candidates: Iterable[Candidate], dropped: Collection[str]
) -> list[Leak]:
    """`some` is a sample of the rows."""
    found: dict[str, Made] = {}
    for candidate in candidates:
        made = _as_mean(study, some, candidate) or _as_mean_of_others(study, candidate)
        if made and len(found) < _MOST_FOUND:
            found[candidate.name] = made
    # One such mean would mask the damage of another.
    others = other_inputs(study, some, {*dropped, *found}, as_series(study.actual[some])) if found else []
    is_large = len(study.table) > _MOST_ROWS
    return [
        Leak(
            columns=(name,),
            kind=made.kind,
            unexplained=dependence.unexplained(made.y[some], study.table.numbers(name)[some]),
            group_rows=int(np.median(np.bincount(made.groups)[made.groups])),
            # Rows that were picked for lying on a line would flatter the column.
            hidden=None if is_large and made.kind != "mean" else _hidden(study, name, others, made),
        )
        for name, made in found.items()
    ]


def _candidates(study: Study, sample: Sample, dropped: Collection[str]) -> Iterator[Candidate]:
    names = [name for name in study.inputs_of("number") if name not in dropped]
    if not names:
        return
    y, frame = study.actual, study.table.frame
    offsets = np.abs(np.array([frame[name].mean() for name in names], dtype=np.float64) - y.mean()) / y.std()
    links = clipped(study.table.matrix(names, sample.rows).T) @ clipped(sample.y)
    nearest = np.argsort(offsets)[:_MOST_TRIED].tolist()
    for at in dict.fromkeys([*nearest, *np.argsort(-links)[:_MOST_TRIED].tolist()]):
        has_gaps = frame[names[at]].has_nulls()
        is_near = offsets[at] < (0.2 if has_gaps else len(y) ** -0.5)
        yield Candidate(names[at], y, is_near and at in nearest[:_MOST_TRIED_FOR_OTHERS])


def _whole_groups(study: Study, sampled: Ints, name: str) -> Ints:
    """The rows with a value. Of very many, those in some narrow ranges of it, which hold groups whole."""
    x = study.table.numbers(name)
    kept, some = ~np.isnan(x), x[sampled]
    if (share := _MOST_ROWS / max(1, kept.sum())) < 1 and np.isfinite(some).any():
        starts = (np.arange(_WINDOWS) + (1 - share) / 2) / _WINDOWS
        low, high = (np.nanquantile(some, at, method="lower") for at in (starts, starts + share / _WINDOWS))
        kept = reduce(
            np.logical_or, ((start <= x) & (x <= end) for start, end in zip(low, high, strict=True))
        )
        # So few values make groups so large that no row can sway its own.
        kept &= kept.sum() <= 4 * _MOST_ROWS
        study.sampler.note("the search for means of the target", _MOST_ROWS, len(x))
    return np.flatnonzero(kept)


def _as_mean(study: Study, some: Ints, candidate: Candidate) -> Made | None:
    name, target = candidate.name, candidate.y
    rows = _whole_groups(study, some, name)
    x, y, is_test = study.table.numbers(name)[rows], target[rows], _is_test(study)[rows]
    if not len(x) or not 0 < (values := _codes(x)).max() < 0.9 * len(x):
        return None
    # Groups whose means are equal share a value, so the key is better if the table has it.
    keys = (_codes(study.table.numbers(key)[rows]) for key in _keys(study, name, rows, x))
    for groups in (*keys, values):
        if candidate.has_few_values and not group_means.follows_the_counts(x, y, groups):
            continue
        if group_means.is_group_mean(x, y, groups, is_test):
            is_merged = candidate.has_few_values and groups is values
            return Made("mean", rows, group_means.parted(y, groups) if is_merged else groups, target)
    return None


def _as_mean_of_others(study: Study, candidate: Candidate) -> Made | None:
    if not candidate.keeps_the_mean:
        return None
    name, target = candidate.name, candidate.y
    x, y, least = study.table.numbers(name), target, _LEAST_GROUPED
    rows = np.flatnonzero(~np.isnan(x))
    if len(rows) > _MOST_ROWS:
        rows = rows[group_means.on_some_lines(x[rows], y[rows], _MOST_ROWS)]
        least /= group_means.SMALL_SLOPES  # each slope brings rows of all the others
    x, y, is_test = x[rows], y[rows], _is_test(study)[rows]
    if not (x % 1).any():
        return None
    keys = (_codes(study.table.numbers(key)[rows]) for key in _keys(study, name, rows))
    for groups in (*keys, group_means.groups_of_others(x, y)):
        grouped = np.bincount(groups)[groups] > 1
        if np.mean(grouped[is_test]) > least and group_means.is_mean_of_others(x, y, groups, is_test):
            return Made("mean of others", rows[grouped], groups[grouped], target)
    return None


def _keys(study: Study, name: str, rows: Ints, constant: Floats | None = None) -> Iterator[str]:
    """Columns whose values repeat; if `constant` is given, only those in whose groups it is so."""
    names = [key for key in study.descriptive if key != name]
    some = study.table.frame[rows[:ROWS]]
    keys = [key for key in names if 1 < some[key].n_unique() < 0.99 * len(some)]
    keys.sort(key=lambda key: -some[key].n_unique())
    for key in keys[:_MOST_KEYS]:
        if constant is None or (
            pl.DataFrame({"key": some[key], "value": constant[:ROWS]}).n_unique() == some[key].n_unique()
        ):
            yield key


def _codes(values: Floats) -> Ints:
    return np.unique(values, return_inverse=True)[1]


def _is_test(study: Study) -> Bools:
    is_test = np.zeros(len(study.table), dtype=np.bool_)
    is_test[study.planned.test] = True
    return is_test


def _hidden(study: Study, name: str, others: list[str], made: Made) -> Estimate | None:
    """The share of the error that the column hides, against the mean of each group's training rows."""
    rows, groups, random = made.rows, made.groups, study.sampler.random("refitting with an honest mean")
    y = made.y[rows]
    tests, predicted = [], []
    for train, test in _folds(study, rows):
        counts = np.bincount(groups[train], minlength=groups.max() + 1)
        totals = np.bincount(groups[train], y[train], len(counts))
        honest = np.where(counts > 0, totals / counts, y[train].mean())[groups]
        train, test = random.permutation(train)[:ROWS], random.permutation(test)[:ROWS]
        both = np.concatenate([train, test])
        frame, places = study.table.frame[[name, *others]][rows[both]], study.table.places.take(rows[both])
        types = {column: study.table.types[column] for column in frame.columns}
        fitted, scored = np.split(np.arange(len(both)), [len(train)])
        predicted.append(
            [
                quick_predictions(
                    study,
                    Table(each, types, places, ""),
                    frame.columns,
                    fitted,
                    study.actual[rows[train]],
                    scored,
                )
                for each in (frame, frame.with_columns(pl.Series(name, honest[both])))
            ]
        )
        tests.append(test)
        if sum(map(len, tests)) >= _ENOUGH_TEST_ROWS:
            break
    if not tests:
        return None
    actual, yardstick = study.actual[rows[np.concatenate(tests)]], study.task.yardstick
    leaky, honest = (
        min(side, key=lambda each: yardstick.value(actual, each, None))
        for side in np.concatenate(predicted, axis=2)
    )
    return estimate(yardstick.gain(actual, leaky, honest, Resampler(np.arange(len(actual)))))


def _folds(study: Study, rows: Ints) -> Iterator[Fold]:
    """The present split, as positions in `rows`. A random one is drawn afresh, to have more test rows."""
    if study.planned.kind in {"none", "random"}:
        folds = random_folds(len(rows), _FOLDS, study.settings.seed)
    else:
        folds = [
            Fold(*(np.flatnonzero(np.isin(rows, side)) for side in fold))
            for fold in study.planned.folds[-_FOLDS:]
        ]
    return (fold for fold in folds if len(fold.train) >= _FEWEST_TO_FIT and len(fold.test))
