"""How a key's values are laid out over the rows. A key is a code for each row, from 0, or -1 where it is missing.

The values that a key is set against are one number for each row, or a column of 0 and 1 for each class.
"""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, spread, squares
from heldout.stats.series import distance_at_random, distances

SMOOTH = 0.55  # the roughness below which the order of a key's values plainly means something
_RUNS_A_VALUE = 1.25
_STACKED = 2  # files, such as training and test, that may each hold every value once
_LONG_RUN = 3
_FEWEST_EXPECTED, _AVOIDED = 15, 0.1  # pairs of rows, and the share of them that may occur all the same
_KNOWN, _NEARLY_ALL = 0.5, 0.95
_FEWEST_PAIRS = 10
_SAME_SIZE = 0.8
_CORRELATED, _BY_CHANCE = 0.3, 2.5  # a correlation, and a number of standard errors
_ALIKE, _JUMP = 0.6, 1.5


def encode(values: Floats) -> Ints:
    """The key whose codes are in the order of the values."""
    return np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])


def joint(first: Ints, second: Ints) -> Ints:
    return encode(np.where((first < 0) | (second < 0), np.nan, first * (second.max() + 1.0) + second))


def sizes(key: Ints) -> Ints:
    return np.bincount(key[key >= 0])


def lies_together(key: Ints) -> bool:
    """Whether each value's rows follow one another."""
    known = key[key >= 0]
    runs, values = np.count_nonzero(np.diff(known)) + 1, np.count_nonzero(sizes(key))
    is_stacked = runs <= _STACKED * _RUNS_A_VALUE * values and len(known) >= _LONG_RUN * runs
    return bool(is_stacked or runs - values <= (_RUNS_A_VALUE - 1) * min(values, len(known) - values))


def stays(key: Ints) -> float:
    """How often a row has the value of the one before: 0 as by chance, 1 always."""
    shares = sizes(key) / len(key)
    return float(1 - np.mean(np.diff(key) != 0) / (1 - shares @ shares))


def goes_round(key: Ints) -> bool:
    """Whether each value is nearly always followed by the same other one, as a weekday or a month is."""
    turns = key[np.append(True, np.diff(key) != 0)]
    first, second = _successive(turns[:-1])
    return len(first) >= _FEWEST_PAIRS and bool(np.mean(turns[first + 1] == turns[second + 1]) >= _SAME_SIZE)


def is_crossed(key: Ints, other: Ints) -> bool:
    """Whether the two keys together number the rows, as state and year do, where chance would repeat pairs."""
    known = (key >= 0) & (other >= 0)
    own, theirs = np.bincount(key[known]), np.bincount(other[known])
    if known.mean() < _KNOWN or _NEARLY_ALL * np.quantile(own, _NEARLY_ALL) > len(theirs):
        return False
    expected = _pairs(own) * _pairs(theirs) / _pairs(np.array([known.sum()]))
    return expected >= _FEWEST_EXPECTED and _pairs(sizes(joint(key, other))) <= _AVOIDED * expected


def is_balanced(key: Ints) -> bool:
    """Whether most values have the same number of rows, which takes a plan."""
    counts = np.bincount(sizes(key))
    return bool(counts[2:].max(initial=0) >= _SAME_SIZE * counts[1:].sum())


def settles(key: Ints, other: Ints) -> bool:
    """Whether rows that agree in `key` nearly always agree in `other`, and far more often than by chance."""
    first, second = _successive(key)
    by_chance = _pairs(sizes(other)) / _pairs(np.array([len(other)]))
    differing = np.mean(other[first] != other[second]) if len(first) >= _FEWEST_PAIRS else 1.0
    return bool(differing <= (1 - _NEARLY_ALL) * (1 - by_chance))


def means(key: Ints, values: Floats) -> Floats:
    if values.ndim == 2:
        return np.column_stack([means(key, column) for column in values.T])
    found: Floats = np.bincount(key[key >= 0], values[key >= 0]) / sizes(key).clip(min=1)
    return found


def roughness(key: Ints, values: Floats) -> float:
    """How far each code's mean lies from between its neighbours': 1 if their order means nothing, 0 on a line."""
    levels = means(key, values)
    bends = levels[1:-1] - (levels[:-2] + levels[2:]) / 2
    if not len(bends) or not np.ptp(levels, axis=0).any():
        return 1.0
    return float(np.sqrt(squares(bends).mean() / 1.5 / spread(levels)))


def slopes(key: Ints, values: Floats) -> bool:
    """Whether the codes' means clearly rise or fall with the codes."""
    levels = as_columns(means(key, values))
    if not np.ptp(levels, axis=0).any():
        return False
    codes = np.arange(len(levels)) - (len(levels) - 1) / 2
    correlation = np.linalg.norm(codes @ levels) / np.sqrt(codes @ codes * len(levels) * spread(levels))
    return bool(correlation > max(_CORRELATED, _BY_CHANCE / np.sqrt(len(levels))))


def cuts_a_series(key: Ints, ranked: Floats) -> bool:
    """Whether the values run on across the places where the key changes, as they do from one day to the next."""
    changes = np.diff(key) != 0
    if changes.all() or not changes.any():
        return False
    steps = distances(ranked)
    across = steps[changes].mean()
    return bool(across < _ALIKE * distance_at_random(ranked) and across < _JUMP * steps[~changes].mean())


def explained(key: Ints, values: Floats) -> float:
    """The share of the variance that lies between the key's values, beyond what chance puts there."""
    key, values = key[key >= 0], values[key >= 0]
    within = values - means(key, values)[key]
    free = len(key) - np.count_nonzero(sizes(key))
    if not free or not np.ptp(values, axis=0).any():
        return 0.0
    return float(1 - squares(within).sum() / free / spread(values))


def _pairs(counts: Ints) -> float:
    return float(counts @ (counts - 1.0) / 2)


def _successive(key: Ints) -> tuple[Ints, Ints]:
    """Each row that has a later one with its value, and the next such row."""
    order = np.argsort(key, kind="stable")[np.count_nonzero(key < 0) :]
    same = np.flatnonzero(np.diff(key[order]) == 0)
    return order[same], order[same + 1]
