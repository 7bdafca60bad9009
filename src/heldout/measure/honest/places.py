"""Where the rows lie, and how near the test rows are to the training rows."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.coordinates import are_named_degrees, could_be_degrees, find_coordinates
from heldout.measure.honest.error_map import ErrorMap, Pair, Survey
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.places import Neighbours
from heldout.split.areas import area_groups, is_located, plain_sizes, points_of
from heldout.split.folds import Fold, group_folds, random_folds

_KM_A_DEGREE = 111.2
_MOST_ROWS = 20_000
_FOLDS = 5
_MOST_OF_THE_WAY = 0.75


@once
def coordinates(study: Study) -> Pair | None:
    """The declared `location`, or else the two columns that turn out to be one."""
    declared = study.settings.location
    return (declared[0], declared[1]) if declared else find_coordinates(study)


@once
def area_size(study: Study) -> float:
    """The declared `area`, or else a plain size within which the errors stop hanging together."""
    if study.settings.area:
        return study.settings.area
    sizes = plain_sizes(_points(study))
    if study.areas is not None:
        return sizes[0]  # The user's own split keeps these whole.
    found = ErrorMap(Survey(study), _pair(study))
    if found.has_enough_points and found.are_neighbours_alike:
        return found.plane.reach(found.errors, sizes)
    return sizes[0]


@once
def areas(study: Study) -> Ints:
    """What a split by space would keep whole."""
    return area_groups(_points(study), area_size(study), study.groups)


@once
def measure_neighbours(study: Study) -> Neighbours:
    if not study.train_rows:
        raise CannotMeasureError("No training rows were given.")
    pair, points, size = _pair(study), _points(study), area_size(study)
    squares, located = area_groups(points, size), is_located(points)
    shared = np.concatenate([np.isin(squares[test], squares[train]) for train, test in study.planned.folds])
    is_degrees = are_named_degrees(pair, points)
    return Neighbours(
        columns=pair,
        declared=bool(study.settings.location),
        area=size,
        areas=len(np.unique(squares[located])),
        km=size * _KM_A_DEGREE if is_degrees or could_be_degrees(points) else None,
        is_in_degrees=is_degrees,
        shared=shared.mean(),
        is_apart=not shared.any() or (study.planned.kind != "random" and _lie_apart(study, squares)),
    )


def _pair(study: Study) -> Pair:
    if (pair := coordinates(study)) is None:
        raise CannotMeasureError("No two columns look like coordinates; if two are, set `location`.")
    return pair


@once
def _points(study: Study) -> Floats:
    return points_of(study.table, _pair(study))


def _lie_apart(study: Study, squares: Ints) -> bool:
    """Another's areas need not be ours. So set the split's distances between those of random folds and ours."""
    points, seed, far = _points(study), study.settings.seed, area_size(study) / 4
    rows = study.sampler.draw(np.flatnonzero(is_located(points)), _MOST_ROWS, "distances across the split")
    if len(np.unique(squares[rows])) < _FOLDS:
        return False

    def distance(folds: list[Fold]) -> float:
        from scipy.spatial import KDTree

        found = [KDTree(points[rows[train]]).query(points[rows[test]])[0] for train, test in folds]
        return float(np.concatenate(found).clip(max=far).mean())

    present = [
        Fold(*(np.flatnonzero(np.isin(rows, side)) for side in fold))
        for fold in study.planned.folds[-_FOLDS:]
    ]
    near, apart = (
        distance(random_folds(len(rows), _FOLDS, seed)),
        distance(group_folds(squares[rows], _FOLDS, seed)),
    )
    return distance(present) >= near + _MOST_OF_THE_WAY * (apart - near)
