"""Pairs of training sets, one with a leak and one without, that are the same size and face the same test.

Comparing test rows that have a twin with those that have none would mislead, as the two kinds of row differ
in other ways. Only refitting shows what the leak itself is worth.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.twins import has_twin
from heldout.measure.study import Study
from heldout.split.folds import Fold, random_fold, random_folds

_MOST_ROWS = 12_000
_FEWEST_GROUPS = 50
_ENOUGH_TEST_ROWS = 1000
_MOST_DRAWS = 5
_MOST_PARTS = 4
_FEWEST_TO_FIT = 10
_LARGE_GROUP = 5
# The honest test in time is the last two fifths, each after training on everything before it.
_TIME_CUTS = (0.6, 0.8)
_DRAWS = "trials"  # seeds the draws, so another name would give other figures


class RefitPair(NamedTuple):
    test: Ints
    leaky: Ints
    honest: Ints


def column_pairs(study: Study) -> Iterator[RefitPair]:
    for train, test in _draws(study, _sample(study)):
        yield RefitPair(test, train, train)


def group_pairs(study: Study, groups: Ints) -> Iterator[RefitPair]:
    """Take the test rows' twins out of training, a part of the test at a time if they are many."""
    random = study.sampler.random(_DRAWS)
    for train, test in _draws(study, _sample(study, groups)):
        parts = min(_MOST_PARTS, max(1, math.ceil(has_twin(groups, train, test).mean() * _MOST_PARTS)))
        tested, group = np.unique(groups[test], return_inverse=True)
        part = random.permutation(len(tested))[group] % parts
        tests = [test[part == index] for index in range(min(parts, len(tested)))]
        honest = [train[~has_twin(groups, train, rows)] for rows in tests]
        size = min(map(len, honest))
        if size < _FEWEST_TO_FIT:
            continue
        # Thinning large groups at random leaves each test row its twins, and one such fit serves every part.
        shared = (
            _some(train, size, random) if len(train) >= _LARGE_GROUP * len(np.unique(groups[train])) else None
        )
        for rows, rest in zip(tests, honest, strict=True):
            rest = _some(rest, size, random)
            yield RefitPair(
                rows,
                _with_twins(rest, train[has_twin(groups, train, rows)], random) if shared is None else shared,
                rest,
            )


def _with_twins(honest: Ints, twins: Ints, random: np.random.Generator) -> Ints:
    """The honest rows, with some given up for the twins."""
    twins = _some(twins, min(len(twins), len(honest)), random)
    return np.sort(np.concatenate([twins, _some(honest, len(honest) - len(twins), random)]))


def time_pairs(study: Study, times: Floats) -> Iterator[RefitPair]:
    random = study.sampler.random(_DRAWS)
    cuts = np.unique(np.nanquantile(times, _TIME_CUTS, method="higher"))
    for train, test in _draws(study, _sample(study)):
        for start, stop in zip(cuts, [*cuts[1:], np.inf], strict=True):
            past, period = train[times[train] < start], test[(start <= times[test]) & (times[test] < stop)]
            if len(past) >= _FEWEST_TO_FIT and len(period):
                yield RefitPair(period, _some(train, len(past), random), past)


def _draws(study: Study, rows: Ints) -> list[Fold]:
    """The present split, among `rows`. A random one is drawn again until there are enough test rows."""
    split, seed = study.planned, study.settings.seed
    if split.kind == "none":
        folds = [random_fold(len(study.table), 0.2, seed)]
    elif split.kind == "random" and len(split.folds) == 1 and len(split.test) < _ENOUGH_TEST_ROWS:
        folds = random_folds(
            len(study.table), min(_MOST_DRAWS, max(2, round(len(study.table) / len(split.test)))), seed
        )
    else:
        folds = list(split.folds)
    kept = np.zeros(len(study.table), dtype=np.bool_)
    kept[rows] = True
    drawn = [Fold(train[kept[train]], test[kept[test]]) for train, test in folds]
    drawn = [fold for fold in drawn if len(fold.test) and len(fold.train) >= _FEWEST_TO_FIT]
    enough = np.searchsorted(np.cumsum([len(fold.test) for fold in drawn]), _ENOUGH_TEST_ROWS) + 1
    return drawn[: min(int(enough), _MOST_DRAWS)]


def _sample(study: Study, groups: Ints | None = None) -> Ints:
    """Few enough rows to refit on. Groups are drawn whole where they can be, or their twins would be lost."""
    rows, purpose = np.arange(len(study.table)), "refitting to measure inflation"
    if groups is not None and len(rows) > _MOST_ROWS:
        share = max(_MOST_ROWS / len(rows), _FEWEST_GROUPS / (groups == rows).sum())
        rows = rows[study.sampler.random(purpose).random(len(rows))[groups] < share]
    rows = study.sampler.draw(rows, _MOST_ROWS, purpose)
    if len(rows) < len(study.table):
        study.sampler.note(purpose, len(rows), len(study.table))
    return rows


def _some(rows: Ints, size: int, random: np.random.Generator) -> Ints:
    return rows if size == len(rows) else np.sort(random.choice(rows, size, replace=False))
