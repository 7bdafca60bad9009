"""Whether values in a given order move like a series, or were only sorted."""

import numpy as np

from heldout._arrays import Floats, Ints

_FEWEST = 30
_ONE_WAY = 0.9  # of the steps, in values that were sorted
_MOVING = 0.7  # of the steps, at least
_NEAR = 3  # rows
_SHORTEST_REACH, _REACH, _LONGEST_REACH = 8, 0.04, 200  # in rows, as a share of the rows, and in rows
_REMEMBERED = 0.85
_LEAST_RISE, _CHANCE = 0.2, 4.0


def sortedness(values: Floats) -> float:
    """The share of changes from row to row that go the commoner way."""
    steps = np.diff(values)
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    return max(up, down) / max(up + down, 1)


def distance_at_random(ranked: Floats) -> float:
    """Between the ranks of any two rows. This is exact where there are no ties."""
    return float(np.abs(ranked - np.median(ranked)).mean() * 4 / 3)


def restlessness(ranked: Floats) -> float:
    """How far ranks move from row to row: 1 in a shuffled file, near 0 in a sorted one."""
    return float(np.abs(np.diff(ranked)).mean()) / (distance_at_random(ranked) or 1.0)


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

    reach = np.clip(_REACH * len(ranked), _SHORTEST_REACH, _LONGEST_REACH)
    far = max(map(distance, {_SHORTEST_REACH, *(int(reach * share) for share in (0.25, 0.5, 0.75, 1))}))
    rise = max(_LEAST_RISE, _CHANCE / np.sqrt(len(ranked)))
    return bool(
        0 < distance(1) * (1 + rise) < far and distance(_NEAR) < _REMEMBERED * distance_at_random(ranked)
    )
