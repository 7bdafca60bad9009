"""Harmless reasons for a column to tell the class."""

from dataclasses import replace

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.columns.persistence import orders
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats.class_cells import levels
from heldout.stats.class_rules import crossed
from heldout.stats.dependence import ranks
from heldout.tasks.classification.measure.leaks.sample import FEW_ROWS, ClassSample, row_classes
from heldout.tasks.classification.measure.leaks.suspects import Suspect

_BEATS_LAST_ROW = 3  # times less left unexplained than by the row before
_CHANGES_A_CLASS = 3  # with fewer, the rows are merely sorted
_LINGERS = 0.3  # the correlation of a column, less its class's mean, with itself a row before
_FEWEST_THINGS = 12
_MOST_ATTRIBUTES = 30


def excused(study: Study, sample: ClassSample, suspect: Suspect) -> Suspect:
    leak = suspect.leak
    if not suspect.is_near or leak.kind == "missing":
        return suspect
    if leak.kind == "lookup" and _names_things(study, sample, leak.columns):
        return replace(suspect, leak=leak.model_copy(update={"innocent": "thing"}))
    if len(leak.columns) == 1 and _may_be_the_past(study, leak.columns[0], leak.unexplained):
        return replace(suspect, leak=leak.model_copy(update={"innocent": "persistence"}))
    return suspect


def _names_things(study: Study, sample: ClassSample, columns: tuple[str, ...]) -> bool:
    """A patient has one diagnosis in all their rows. That is a fault of the split, and found as twins."""
    first = np.arange(min(len(study.table), FEW_ROWS))
    things = levels(crossed([levels(study.table.numbers(name)[first]) for name in columns]))
    count = int(things.max()) + 1
    if count < max(_FEWEST_THINGS, 3 * len(sample.sizes)):
        return False
    if np.count_nonzero(np.diff(things)) < 1.5 * count < len(first):
        return True
    # Another column that is fixed for each value, and is no recoding of it or of the class, describes the thing.
    others = [name for name in study.inputs_of("number", "category") if name not in columns]
    attributes = (levels(study.table.numbers(name)[first]) for name in others[:_MOST_ATTRIBUTES])
    return any(
        2 * len(sample.sizes) < codes.max() + 1 < count == len(np.unique(crossed([things, codes])))
        for codes in attributes
    )


def _may_be_the_past(study: Study, name: str, unexplained: float) -> bool:
    """Where classes come in runs, the last row's class, or any slow series, is nearly the answer."""
    classes, x = row_classes(study), study.table.numbers(name)
    for before, rows, left in _runs(study):
        if left < _BEATS_LAST_ROW * unexplained:
            changes = classes[before] != classes[rows]
            # A blurred copy changes when the class does, and misses it afresh in each row.
            is_late = np.mean(x[before][changes] == x[rows][changes]) > 0.5
            if is_late or _lingers(x[np.array([before, rows])], classes[np.array([before, rows])]):
                return True
    return False


def _lingers(x: Floats, classes: Ints) -> bool:
    """Each has the earlier row of a pair, and then the later."""
    rank, flat = ranks(x.ravel()), classes.ravel()
    earlier, later = (rank - (np.bincount(flat, rank) / np.bincount(flat))[flat]).reshape(2, -1)
    return bool(earlier @ later > _LINGERS * (later @ later))


@once
def _runs(study: Study) -> list[tuple[Ints, Ints, float]]:
    """For each order that may be that of time: some rows, the next ones, and what the first leave unexplained."""
    classes = row_classes(study)
    shares = np.bincount(classes) / len(classes)
    found = []
    for before, rows in orders(study):
        changes = float(np.mean(classes[before] != classes[rows]))
        if changes * len(classes) >= _CHANGES_A_CLASS * len(shares):
            kept = 1 - min(1, changes / float(1 - shares @ shares))
            found.append((before, rows, float(1 - kept**2)))
    return found
