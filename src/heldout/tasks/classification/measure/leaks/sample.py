"""The rows on which leaks of the class are looked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.honest.columns.sample import halves, without_copies
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats.class_cells import Cells
from heldout.tasks.classification.task import classification_of

_ROWS = 10_000
_CELLS = 1_000_000  # so a wide table gives fewer rows
FEW_ROWS = 3_000  # for refits, and for searches over several columns
_PURPOSE = "the search for leaks"


@dataclass(frozen=True)
class ClassSample:
    """Distinct rows in random order. Rare classes are whole, and `weights` give the common ones their due."""

    rows: Ints
    classes: Ints
    half: Bools
    sizes: Floats  # of each class, in the table

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.classes, minlength=len(self.sizes))

    @cached_property
    def weights(self) -> Floats:
        """Of one row of each class."""
        return np.asarray(self.sizes / self.counts.clip(min=1))

    @cached_property
    def few(self) -> "ClassSample":
        kept = _evenly(self.classes, FEW_ROWS)
        return ClassSample(self.rows[kept], self.classes[kept], self.half[kept], self.sizes)

    def cells(self, cells: Ints, cost: float = 0) -> Cells:
        return Cells.of(cells, self.classes, self.weights, cost)


@once
def row_classes(study: Study) -> Ints:
    """For every row, its class as `by_class` numbers them."""
    assert study.strata is not None
    return 1 - study.strata if classification_of(study).known_classes.positive == 0 else study.strata


def class_names(study: Study, among: Bools | None) -> tuple[str, ...]:
    names = classification_of(study).known_classes.by_column
    return () if among is None else tuple(names[at] for at in np.flatnonzero(among))


def draw_sample(study: Study) -> ClassSample:
    classes = row_classes(study).astype(np.int64)
    most = int(np.clip(_CELLS / max(1, len(study.inputs)), FEW_ROWS, _ROWS))
    rows = study.sampler.random(f"order of {_PURPOSE}").permutation(len(classes))
    rows = rows[_evenly(classes[rows], most)]
    if len(rows) < len(classes):
        study.sampler.note(_PURPOSE, len(rows), len(classes))
    rows = without_copies(study, rows)
    sizes = np.bincount(classes, minlength=len(classification_of(study).known_classes))
    # Sorted by class, every second row makes halves that are alike.
    order = np.argsort(classes[rows], kind="stable")
    half = halves(study, rows[order])[np.argsort(order)]
    return ClassSample(rows, classes[rows], half, sizes.astype(np.float64))


def _evenly(classes: Ints, most: int) -> Ints:
    """The positions of at most `most` rows: the first of each class, with one limit for all classes."""
    if len(classes) <= most:
        return np.arange(len(classes))
    counts = np.bincount(classes)
    limit = max(1, int(np.searchsorted(np.minimum(counts, np.arange(1, most)[:, None]).sum(1), most)))
    order, starts = np.argsort(classes.astype(np.uint16), kind="stable"), np.cumsum(counts) - counts
    firsts = [order[start : start + min(count, limit)] for start, count in zip(starts, counts, strict=True)]
    return np.sort(np.concatenate(firsts))
