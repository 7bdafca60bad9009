"""Pairs of training sets, one with a leak and one without, that are the same size and face the same test.

Comparing test rows that have a twin with those that have none would mislead, as the two kinds of row differ
in other ways. Only refitting shows what the leak itself is worth.

Under a random split, the honest side is the very split that the finding advises, so that taking the advice
gives the figure. Any other split may already keep some leak out, and so both sides are cut from it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.panels import measure_panel
from heldout.measure.honest.twins import has_twin
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.split.folds import Fold, group_folds, random_fold, random_folds, time_fold

_FOLDS = 5
MOST_ROWS = 12_000
_MOST_ROWS_ON_A_MAP = 25_000  # thinning takes away the very neighbours whose worth is measured
_MOST_ROWS_OF_SERIES = 250_000
_FEWEST_GROUPS = 50
_ENOUGH_TEST_ROWS = 1000
_MOST_PARTS = 4
_FEWEST_TO_FIT = 10
_LARGE_GROUP = 5
# Few test rows may lie in the last fifth, so the one before it is tested too, after training on its own past.
_TIME_CUTS = (0.6, 0.8)
_DRAWS = "trials"  # seeds the draws, so another name would give other figures


class RefitPair(NamedTuple):
    test: Ints
    leaky: Ints
    honest: Ints


@once
def column_pairs(study: Study) -> list[RefitPair]:
    if (study.past or measure_panel(study)) and len(study.split.train) and not _is_random(study):
        return _whole_split(study)
    folds = _random_folds(study) if _is_small_and_random(study) else _draws(study, _sample(study))
    return [RefitPair(test, train, train) for train, test in folds]


def _whole_split(study: Study) -> list[RefitPair]:
    """A model learns each series from that series' own rows, so a small sample would overstate its error."""
    kept = np.zeros(len(study.table), dtype=np.bool_)
    kept[study.sampler.draw(np.arange(len(kept)), _MOST_ROWS_OF_SERIES, "refitting without columns")] = True
    folds = [Fold(train[kept[train]], test[kept[test]]) for train, test in study.planned.folds[-2 * _FOLDS :]]
    return [
        RefitPair(test, train, train) for train, test in folds if len(test) and len(train) >= _FEWEST_TO_FIT
    ]


def group_pairs(study: Study, groups: Ints) -> list[RefitPair]:
    rows = _sample(study, groups)
    if not _is_random(study) or len(np.unique(groups[rows])) < _FOLDS:
        return list(_without_twins(study, groups, rows))
    leaky = _random_folds(study) if len(rows) == len(groups) else _random_folds_of(study, rows)
    return _crossed(leaky, _among(rows, group_folds(groups[rows], _FOLDS, study.settings.seed)))


def area_pairs(study: Study, areas: Ints) -> list[RefitPair]:
    """A few areas may hold most rows, so a sample thins every area and leaves out none."""
    rows = study.sampler.draw(np.arange(len(areas)), _MOST_ROWS_ON_A_MAP, "refitting on unseen areas")
    if not _is_random(study) or len(np.unique(areas)) < _FOLDS:
        return list(_without_twins(study, areas, rows))
    honest = group_folds(areas, _FOLDS, study.settings.seed)
    leaky = _random_folds(study) if len(areas) <= MOST_ROWS else _random_folds_of(study, rows)
    return _crossed(leaky, [Fold(np.intersect1d(train, rows), test) for train, test in honest])


def time_pairs(study: Study, times: Floats) -> list[RefitPair]:
    rows = _sample(study)
    rows = rows[~np.isnan(times[rows])]
    if not _is_random(study) or not len(rows) or not np.ptp(times[rows]):
        return list(_without_future(study, times))
    size = study.settings.test_size
    latest = time_fold(times[rows], size if size < 1 else size / len(times))
    return _crossed(_random_folds(study), _among(rows, [latest]))


def folds_of_all_periods(study: Study) -> list[Fold]:
    """Those whose latest test rows are the leaky side of `time_pairs`, if the split is random."""
    return _random_folds(study) if _is_random(study) else []


def folds_to_repeat(study: Study, pairs: list[RefitPair]) -> int | None:
    """The `folds` of an audit whose score is the honest figure, if that came from folds of the whole table."""
    return _FOLDS if _is_random(study) and sum(len(pair.test) for pair in pairs) == len(study.table) else None


def _is_random(study: Study) -> bool:
    return study.planned.kind == "random"


def _is_small_and_random(study: Study) -> bool:
    return _is_random(study) and len(study.table) < _FOLDS * _ENOUGH_TEST_ROWS


@once
def _random_folds(study: Study) -> list[Fold]:
    return _random_folds_of(study, _sample(study))


def _random_folds_of(study: Study, rows: Ints) -> list[Fold]:
    strata = None if study.strata is None else study.strata[rows]
    return _among(rows, random_folds(len(rows), _FOLDS, study.settings.seed, strata))


def _among(rows: Ints, folds: list[Fold]) -> list[Fold]:
    return [Fold(rows[train], rows[test]) for train, test in folds if len(train) >= _FEWEST_TO_FIT]


def _crossed(leaky: list[Fold], honest: list[Fold]) -> list[RefitPair]:
    """Each row that both schemes test, with the rows that each trains on for it."""
    pairs = (RefitPair(np.intersect1d(a.test, b.test), a.train, b.train) for a in leaky for b in honest)
    return [pair for pair in pairs if len(pair.test)]


def _without_twins(study: Study, groups: Ints, sample: Ints) -> Iterator[RefitPair]:
    """Take the test rows' twins out of training, a part of the test at a time if they are many."""
    random = study.sampler.random(_DRAWS)
    for train, test in _draws(study, sample):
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


def _without_future(study: Study, times: Floats) -> Iterator[RefitPair]:
    random = study.sampler.random(_DRAWS)
    cuts = np.unique(np.nanquantile(times, _TIME_CUTS, method="higher"))
    for train, test in _draws(study, _sample(study)):
        for start, stop in zip(cuts, [*cuts[1:], np.inf], strict=True):
            past, period = train[times[train] < start], test[(start <= times[test]) & (times[test] < stop)]
            if len(past) >= _FEWEST_TO_FIT and len(period):
                yield RefitPair(period, _some(train, len(past), random), past)


def _draws(study: Study, rows: Ints) -> list[Fold]:
    """The present split, among `rows`: as many of its folds as give enough test rows."""
    split = study.planned
    folds = split.folds
    if split.kind == "none":
        folds = (random_fold(len(study.table), 0.2, study.settings.seed, study.strata),)
    kept = np.zeros(len(study.table), dtype=np.bool_)
    kept[rows] = True
    drawn = [Fold(train[kept[train]], test[kept[test]]) for train, test in folds]
    drawn = [fold for fold in drawn if len(fold.test) and len(fold.train) >= _FEWEST_TO_FIT]
    enough = np.searchsorted(np.cumsum([len(fold.test) for fold in drawn]), _ENOUGH_TEST_ROWS) + 1
    return drawn[: min(int(enough), _FOLDS)]


def _sample(study: Study, groups: Ints | None = None) -> Ints:
    """Few enough rows to refit on. Groups are drawn whole where they can be, or their twins would be lost."""
    rows, purpose = np.arange(len(study.table)), "refitting to measure inflation"
    if groups is not None and len(rows) > MOST_ROWS:
        share = max(MOST_ROWS / len(rows), _FEWEST_GROUPS / (groups == rows).sum())
        rows = rows[study.sampler.random(purpose).random(len(rows))[groups] < share]
    rows = study.sampler.draw(rows, MOST_ROWS, purpose)
    if len(rows) < len(study.table):
        study.sampler.note(purpose, len(rows), len(study.table))
    return rows


def _some(rows: Ints, size: int, random: np.random.Generator) -> Ints:
    return rows if size == len(rows) else np.sort(random.choice(rows, size, replace=False))
