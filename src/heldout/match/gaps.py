"""Gaps between a point's nearest neighbours and the next ones, wider than chance would leave.

All distances here are squared.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Bools, Floats, Ints

MOST_DIMENSIONS = 32
_LARGEST_GROUP = 64
_OUTER = 16  # neighbours beyond a group, from which the density around it is read
_GAP = 1.8**2  # the nearest outsider is at least this many times as far as the farthest member
_NARROW_GAP, _WIDE_GAP = _GAP**0.75, _GAP**2  # for members that are close, and for those that are far
_CLOSE, _FAR = 1.5**2, 2.0**2  # in usual distances between twins
_SURPRISE = 6.0  # minus the logarithm of the chance of such a gap
_FLAT = 2.5  # below this many dimensions chance leaves wide gaps, and twice the surprise is asked
_TINY = 1e-12  # anything less is rounding
_QUICKLY_SORTED = 256  # NumPy sorts so few values in vector registers, far faster than it partitions more
_PROBES_AT_ONCE = 256
_STRIP = 8


def squared_distances(probes: Floats, points: Floats) -> Floats:
    return _product(_as_rows(probes), _as_columns(points))


def _as_rows(points: Floats) -> Floats:
    """With two more entries, so that one product gives all three terms of a squared distance."""
    return np.column_stack([-2 * points, np.einsum("ij,ij->i", points, points), np.ones(len(points))])


def _as_columns(points: Floats) -> Floats:
    columns = np.ones((points.shape[1] + 2, len(points)))
    columns[:-2], columns[-1] = points.T, np.einsum("ij,ij->i", points, points)
    return columns


def _product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """In strips. BLAS would share a larger product among threads, which here only spin."""
    out, whole = np.empty((len(left), right.shape[1]), left.dtype), len(left) // _STRIP * _STRIP
    strips, results = (each[:whole].reshape(-1, _STRIP, each.shape[1]) for each in (left, out))
    np.matmul(strips, right, out=results)
    np.matmul(left[whole:], right, out=out[whole:])
    return out


def nearest(squared: Floats) -> Floats:
    """The smallest in each row, in order. The first is the point's distance to itself."""
    kept = 1 + _LARGEST_GROUP + _OUTER
    while (width := squared.shape[1]) > _QUICKLY_SORTED:
        runs = (squared[:, at : at + _QUICKLY_SORTED] for at in range(0, width, _QUICKLY_SORTED))
        squared = np.hstack([np.sort(run)[:, :kept] for run in runs])
    return np.sort(squared)[:, :kept]


def group_sizes(nearest: Floats, usual: float | None = None) -> Ints:
    """For each point, how many of its neighbours lie before the first gap that chance would not leave.

    Among points scattered in d dimensions, the k-th neighbour is r times nearer than the next with a chance
    of r^(-dk). The neighbours beyond the gap give d (the estimator of Levina and Bickel).
    """
    nearest = np.maximum(nearest, _TINY)
    most = min(_LARGEST_GROUP, nearest.shape[1] - 1 - _OUTER)
    point, size = np.nonzero(nearest[:, 2 : most + 2] >= _NARROW_GAP * nearest[:, 1 : most + 1])
    size += 1
    member, outsider, last = (nearest[point, size + step] for step in (0, 1, _OUTER))
    gap = outsider / member
    dimensions = np.log((size + _OUTER) / (size + 1)) / np.maximum(np.log(last / outsider) / 2, 1e-9)
    surprise = np.log(gap) / 2 * size * np.minimum(dimensions, MOST_DIMENSIONS)
    clear = (gap >= _GAP) & (surprise >= np.where(dimensions < _FLAT, 2, 1) * _SURPRISE)
    if usual is not None:
        # Once twins are known to exist, lying at their usual distance is evidence too.
        times_usual = member / max(usual, _TINY)
        likely = (surprise >= _SURPRISE / 2) & (times_usual <= _CLOSE)
        clear = likely | (clear & ((times_usual <= _FAR) | (gap >= _WIDE_GAP)))
    sizes = np.full(len(nearest), most + 1)
    np.minimum.at(sizes, point[clear], size[clear])
    return np.where(sizes > most, 0, sizes)


def may_have_group(points: Floats, usual: float) -> Bools:
    """False only where `group_sizes` would give 0. It sorts nothing, and so rules out most points cheaply.

    A point whose nearest neighbour is far needs a wide gap. There is none if that span is already crowded.
    """
    centred = points - points.mean(axis=0)
    rows, columns = _as_rows(centred).astype(np.float32), _as_columns(centred).astype(np.float32)
    # The most that single precision can be off by.
    slack = 4 * len(columns) * np.finfo(np.float32).eps * columns[-1].max() + _TINY
    possible = np.empty(len(points), bool)
    for start in range(0, len(points), _PROBES_AT_ONCE):
        part = slice(start, start + _PROBES_AT_ONCE)
        squared = _product(rows, columns[:, part].copy())
        np.fill_diagonal(squared[start:], np.inf)
        closest = squared.min(axis=0) - slack
        crowd = (squared < _WIDE_GAP * closest - slack).sum(axis=0, dtype=np.uint16)
        possible[part] = (closest <= _FAR * usual) | (crowd <= _LARGEST_GROUP)
    return possible
