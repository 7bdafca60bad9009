"""The quick search for gaps, against one that sorts every distance."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from heldout.match import gaps


def brute_size(distances, usual):
    """From one point's distances to all the others, in order."""
    for size in range(1, min(64, len(distances) - 16) + 1):
        member, outsider, last = distances[[size - 1, size, size + 15]]
        if (gap := outsider / member) < 1.8**0.75:
            continue
        dimensions = np.log((size + 16) / (size + 1)) / max(np.log(last / outsider), 1e-9)
        surprise = np.log(gap) * size * min(dimensions, 32)
        is_clear = gap >= 1.8 and surprise >= (12 if dimensions < 2.5 else 6)
        if surprise >= 3 and member <= 1.5 * usual:
            return size
        if is_clear and (member <= 2 * usual or gap >= 1.8**2):
            return size
    return 0


def scattered(columns, things):
    """Lone points, and groups of every size and tightness."""
    random = np.random.default_rng(columns)
    sizes = np.r_[np.ones(things, int), random.integers(2, 5, things // 4), 64, 65, 66]
    jitter = np.repeat(10 ** random.uniform(-3, -0.3, len(sizes)), sizes)[:, None]
    centres = np.repeat(random.normal(size=(len(sizes), columns)), sizes, axis=0)
    return centres + jitter * random.normal(size=centres.shape)


@pytest.mark.parametrize(("columns", "things"), [(3, 20), (6, 200), (20, 300)])
@pytest.mark.parametrize("usual", [1e-4, 0.05, 1])
@pytest.mark.parametrize("apart", [0, 100])  # far apart, single precision loses the small distances
def test_the_groups_are_those_of_brute_force(columns, things, usual, apart):
    points = scattered(columns, things)
    points[len(points) // 2 :] += apart
    expected = np.array([brute_size(row[1:], usual) for row in np.sort(cdist(points, points))])
    assert 0 < np.count_nonzero(expected) < len(points)
    found = gaps.group_sizes(gaps.nearest(gaps.squared_distances(points, points)), usual**2)
    assert found.tolist() == expected.tolist()
    assert gaps.may_have_group(points, usual**2)[expected > 0].all()


def test_lone_points_are_ruled_out_without_sorting():
    points = np.random.default_rng(0).normal(size=(600, 20))
    points[-1] = points[0] + 0.01
    assert np.flatnonzero(gaps.may_have_group(points, 0.002)).tolist() == [0, 599]


@pytest.mark.parametrize("width", [40, 256, 257, 5000])
def test_the_nearest_are_the_smallest(width):
    squared = np.random.default_rng(0).random((3, width))
    squared[0].sort()
    assert np.array_equal(gaps.nearest(squared), np.sort(squared)[:, :81])
