"""Whether values in a given order move like a series, or were only sorted.

Classes have no ranks. In their place stands a column of 0 and 1 for each class.
"""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import spread

_FEWEST = 30
_ONE_WAY = 0.9  # of the steps, in values that were sorted
_MOVING = 0.7  # of the steps, at least
_NEAR = 3  # rows
_SHORTEST_REACH, _REACH, _LONGEST_REACH = 8, 0.04, 200  # in rows, as a share of the rows, and in rows
_REMEMBERED = 0.85
_LEAST_RISE, _CHANCE = 0.2, 4.0
_RUNS_A_CLASS = 3
_WIDELY = 0.2  # of the rows lie among the middle four fifths of the changes of class


def sortedness(values: Floats) -> float:
    """The share of changes from row to row that go the commoner way."""
    steps = np.diff(values)
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / max(up + down, 1)


def distance_at_random(ranked: Floats) -> float:
    """Between the ranks of any two rows. This is exact where there are no ties."""
    if ranked.ndim == 2:
        return spread(ranked)
    return float(np.abs(ranked - np.median(ranked)).mean() * 4 / 3)


def distances(ranked: Floats, lag: int = 1) -> Floats:
    """From each row to the one `lag` rows on. Any two classes are 1 apart."""
    steps = np.abs(ranked[lag:] - ranked[:-lag])
    return steps if steps.ndim == 1 else steps.max(axis=1)


def restlessness(ranked: Floats) -> float:
    """How far ranks move from row to row: 1 in a shuffled file, near 0 in a sorted one."""
    return float(distances(ranked).mean()) / (distance_at_random(ranked) or 1.0)


def moves_like_a_series(ranked: Floats, blocks: Ints) -> bool:
    """In a series, rows grow less alike with each step apart.

    In a sorted file they are as alike a few rows apart as side by side, once the steady climb is taken out and
    only rows of one block are compared. This is the variogram's slope near zero (Cressie 1993, section 2.4).
    """
    if len(ranked) < _FEWEST or sortedness(ranked) > _ONE_WAY or np.mean(np.diff(ranked) != 0) < _MOVING:
        return False

    def distance(lag: int) -> float:
        steps = (ranked[lag:] - ranked[:-lag])[blocks[lag:] == blocks[:-lag]]
        return float(np.abs(steps - np.median(steps)).mean()) if len(steps) >= _FEWEST / 2 else 0.0

    far = max(map(distance, _far_lags(len(ranked))))
    rise = max(_LEAST_RISE, _CHANCE / np.sqrt(len(ranked)))
    return bool(
        0 < distance(1) * (1 + rise) < far and distance(_NEAR) < _REMEMBERED * distance_at_random(ranked)
    )


def come_in_runs(classes: Ints) -> bool:
    """Whether a class lasts for a while and comes back, again and again.

    Sorting by class gives one run of each. Sorting by a column that predicts it mixes classes only where they
    meet, or else leaves rows as alike a few rows apart as side by side.
    """
    changes = np.flatnonzero(np.diff(classes))
    if len(classes) < _FEWEST or len(changes) < _RUNS_A_CLASS * len(np.unique(classes)):
        return False
    if np.ptp(np.quantile(changes, [0.1, 0.9])) < _WIDELY * len(classes):
        return False
    far = max(np.mean(classes[lag:] != classes[:-lag]) for lag in _far_lags(len(classes))) * len(classes)
    return bool(far - len(changes) > max(_LEAST_RISE * len(changes), _CHANCE * np.sqrt(far)))


def _far_lags(rows: int) -> set[int]:
    reach = np.clip(_REACH * rows, _SHORTEST_REACH, _LONGEST_REACH)
    return {_SHORTEST_REACH, *(int(reach * share) for share in (0.25, 0.5, 0.75, 1))}
