"""What the other columns leave of the target, laid out in the plane of two."""

from functools import cached_property

import numpy as np

from heldout._arrays import Bools, Floats
from heldout._rows import as_series
from heldout.measure.honest.ids import id_columns
from heldout.measure.study import Study
from heldout.split.areas import is_located, unwrapped
from heldout.stats import spatial
from heldout.stats.dependence import ranks
from heldout.stats.spatial import Plane

Pair = tuple[str, str]

FEWEST_POINTS = 40
ALIKE = 0.1  # a correlation
_SURE, _LIKELY = 5, 3  # standard errors
_LEAST_SHARE = 0.02  # of the target's variance
_FLAT_PARTS = 0.3  # of the plane
_ROWS = 4_000
_MOST_INPUTS = 30
_NEXT_IN_ORDER, _OFTEN = 10, 0.2
_POINTS_A_LABEL = 5


class Survey:
    """A sample of the rows, with a plain model of the target."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.rows = study.sampler.draw(np.arange(len(study.table)), _ROWS, "looking for places")
        self.target = spatial.tamed(as_series(study.actual[self.rows]))

    def column(self, name: str) -> Floats:
        return unwrapped(self.study.table.numbers(name)[self.rows])

    def filled(self, name: str) -> Floats:
        values = self.column(name)
        known = values[~np.isnan(values)]
        return np.nan_to_num(values, nan=np.median(known) if len(known) else 0)

    def errors(self, without: set[str]) -> Floats:
        """Those of a model that adds up a curve in each of the other inputs."""
        terms = [terms for name, terms in self._terms.items() if name not in without]
        return spatial.tamed(spatial.left_by(np.hstack(terms), self.target)) if terms else self.target

    @cached_property
    def _terms(self) -> dict[str, Floats]:
        study, found = self.study, {}
        ids = id_columns(study)
        for name in study.inputs_of("number", "category"):
            values = self.filled(name)
            if study.table.types[name] == "category":
                level = np.unique(values, return_inverse=True)[1]
                means = np.bincount(level, self.target) / np.bincount(level)
                values = means[level] * (len(means) < len(level) / 5)
            if name not in ids and np.ptp(values):
                found[name] = values
        strength = {name: abs(np.corrcoef(values, self.target)[0, 1]) for name, values in found.items()}
        best = sorted(found, key=lambda name: -strength[name])[: min(_MOST_INPUTS, len(self.rows) // 20)]
        return {name: spatial.bends(found[name], 3) for name in best}


class ErrorMap:
    """The target of a survey, less what the other columns explain, in the plane of two columns."""

    def __init__(self, survey: Survey, pair: Pair) -> None:
        self._survey, self._pair = survey, pair
        points = np.column_stack([survey.column(name) for name in pair])
        self._located = is_located(points)
        self._points = points[self._located]

    @cached_property
    def has_enough_points(self) -> bool:
        return len(np.unique(self._points @ [1, 1j])) >= FEWEST_POINTS

    @cached_property
    def plane(self) -> Plane:
        return Plane(self._points)

    @cached_property
    def errors(self) -> Floats:
        """One for each point. A column that neighbours share stands for the place, and explains nothing."""
        without = {*self._pair, *filter(None, self.shared)}
        return self.plane.at_points(self._survey.errors(without)[self._located])

    @cached_property
    def shared(self) -> dict[str | None, Bools]:
        """The columns in which neighbours are often equal or next in order, and which are. None is the row."""
        study, rows = self._survey.study, self._survey.rows[self._located][self.plane.rows]
        nearest, found = self.plane.around[:, : spatial.NEAREST], {}
        for name in (None, *(name for name in study.descriptive if name not in self._pair)):
            values = rows.astype(np.float64) if name is None else study.table.numbers(name)[rows]
            place = ranks(values) * len(rows)
            gap = _NEXT_IN_ORDER * (name is None or study.table.types[name] in {"number", "time"})
            by_chance = np.mean(np.abs(place - np.random.default_rng(0).permutation(place)) <= gap)
            if np.mean(np.abs(place[nearest] - place[:, None]) <= gap) > max(_OFTEN, 3 * by_chance):
                found[name] = np.abs(place[self.plane.around] - place[:, None]) <= gap
        return found

    def share_a_label(self) -> bool:
        """Whether neighbours mostly have one postcode, or the like."""
        table, rows = self._survey.study.table, self._survey.rows
        counts = (len(np.unique(table.numbers(name)[rows])) for name in self.shared if name is not None)
        return any(count * _POINTS_A_LABEL <= len(self.plane.rows) for count in counts)

    @cached_property
    def are_neighbours_alike(self) -> bool:
        return self.plane.likeness(self.errors).z >= _LIKELY

    def has_edges_only(self) -> bool:
        """A threshold on two measurements draws an edge, and leaves the rest of the plane flat."""
        return bool(np.quantile(self.plane.likeness_by_tile(self.errors), _FLAT_PARTS) < ALIKE)

    def is_rough(self) -> bool:
        """Whether neighbours are alike in a way that two measurements, a series or a recurring thing are not."""
        plane = self.plane
        rough = plane.rough_part(self.errors)
        alike = plane.likeness(rough)
        share = alike.correlation * rough.var() / self._survey.target.var()
        if alike.correlation < ALIKE or alike.z < _SURE or share < _LEAST_SHARE:
            return False
        # A place is alike across a border too, where two patients or two distant days are not.
        across = (plane.likeness(rough, ~same) for same in self.shared.values())
        return all(each.correlation >= alike.correlation / 2 and each.z >= _LIKELY for each in across)
