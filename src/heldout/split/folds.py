"""The ways to divide rows. Each gives only row positions."""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.schema.exceptions import HeldoutError


class Fold(NamedTuple):
    train: Ints
    test: Ints


def test_count(rows: int, size: float) -> int:
    return int(size) if size >= 1 else math.ceil(size * rows)


def random_fold(rows: int, size: float, seed: int, strata: Ints | None = None) -> Fold:
    """The rows of scikit-learn's train_test_split for this seed, in its order."""
    cut = test_count(rows, size)
    if strata is not None and (fold := _stratified_fold(strata, cut, seed)):
        return fold
    order = np.random.RandomState(seed).permutation(rows)
    return Fold(order[cut:], order[:cut])


def _stratified_fold(strata: Ints, cut: int, seed: int) -> Fold | None:
    """A stratum's only row is for training. None where a side is too small to hold every other stratum."""
    from sklearn.model_selection import train_test_split

    sizes = np.bincount(strata)
    is_alone = sizes[strata] == 1
    rows = np.flatnonzero(~is_alone)
    if min(cut, len(rows) - cut) < max(1, int((sizes > 1).sum())):
        return None
    labels = strata[rows].astype(np.min_scalar_type(len(sizes)))  # which sort several times as fast
    train, test = train_test_split(rows, test_size=cut, random_state=seed, stratify=labels)
    return Fold(np.concatenate([train, np.flatnonzero(is_alone)]), test)


def random_folds(rows: int, count: int, seed: int, strata: Ints | None = None) -> list[Fold]:
    """The folds of scikit-learn's shuffled KFold, or StratifiedKFold, for this seed."""
    _need(rows, count, "rows")
    if strata is not None and np.bincount(strata).max() >= count:
        from sklearn.model_selection import StratifiedKFold

        with warnings.catch_warnings(action="ignore"):  # of a class with fewer rows than there are folds
            splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
            return [Fold(*sides) for sides in splitter.split(strata, strata)]
    part = np.empty(rows, dtype=np.int64)
    for index, members in enumerate(np.array_split(np.random.RandomState(seed).permutation(rows), count)):
        part[members] = index
    return _each_part_held_out(part, count)


def group_fold(groups: Ints, size: float, seed: int) -> Fold:
    """Whole groups, drawn at random until the test side is as near its size as it can be."""
    position, sizes = _shuffled_groups(groups, seed)
    _need(len(sizes), 2, "groups of rows")
    is_test = position < _nearest_cuts(sizes, [test_count(len(groups), size)])[0]
    return Fold(np.flatnonzero(~is_test), np.flatnonzero(is_test))


def group_folds(groups: Ints, count: int, seed: int) -> list[Fold]:
    position, sizes = _shuffled_groups(groups, seed)
    _need(len(sizes), count, "groups of rows")
    return _each_part_held_out(_equal_parts(position, sizes, count), count)


def time_fold(times: Floats, size: float, start: float | None = None, gap: float = 0) -> Fold:
    """The latest rows, or those from `start`. The cut is always between two time values."""
    start = time_cut(times, size) if start is None else start
    return Fold(np.flatnonzero(times < start - gap), np.flatnonzero(times >= start))


def time_cut(times: Floats, size: float) -> float:
    """The first time of a test side that is as near its size as it can be."""
    values, sizes = np.unique(times, return_counts=True)
    _need(len(values), 2, "time values")
    return float(values[_nearest_cuts(sizes, [len(times) - test_count(len(times), size)])[0]])


def time_folds(times: Floats, count: int, gap_before: Callable[[float], float] = lambda _: 0) -> list[Fold]:
    """Cut time into count + 1 periods. Each but the first is tested on, after training on all before it."""
    values, position, sizes = np.unique(times, return_inverse=True, return_counts=True)
    _need(len(values), count + 1, "time values")
    period = _equal_parts(position, sizes, count + 1)
    tests = [np.flatnonzero(period == index) for index in range(1, count + 1)]
    starts = [float(times[test].min()) for test in tests]
    return [
        Fold(np.flatnonzero(times < start - gap_before(start)), test)
        for start, test in zip(starts, tests, strict=True)
    ]


def _shuffled_groups(groups: Ints, seed: int) -> tuple[Ints, Ints]:
    """Each row's group's position in a random order, and the groups' sizes in that order."""
    _, group = np.unique(groups, return_inverse=True)
    position = np.random.default_rng(seed).permutation(group.max() + 1)[group]
    return position, np.bincount(position)


def _nearest_cuts(sizes: Ints, wanted: list[int]) -> list[int]:
    """For each wanted number of rows, how many leading runs come nearest. No part is left empty."""
    reached, cuts = np.cumsum(sizes), [0]
    for index, rows in enumerate(wanted):
        nearest = int(np.abs(reached - rows).argmin()) + 1
        cuts.append(min(max(nearest, cuts[-1] + 1), len(sizes) - len(wanted) + index))
    return cuts[1:]


def _equal_parts(position: Ints, sizes: Ints, count: int) -> Ints:
    cuts = _nearest_cuts(sizes, [len(position) * index // count for index in range(1, count)])
    return np.searchsorted(cuts, position, side="right")


def _each_part_held_out(part: Ints, count: int) -> list[Fold]:
    return [Fold(np.flatnonzero(part != index), np.flatnonzero(part == index)) for index in range(count)]


def _need(found: int, needed: int, what: str) -> None:
    if found < needed:
        raise HeldoutError(
            f"This split needs at least {needed} {what}, and the table has {found}. "
            "Choose another `split`, or fewer `folds`."
        )
