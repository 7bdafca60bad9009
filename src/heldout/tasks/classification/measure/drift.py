"""How the share of each class, and its relation to the inputs, changed from training to test."""

from collections.abc import Sequence

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import spread, squares
from heldout.measure.honest.discovery import time_column
from heldout.measure.learned.comparable_rows import ComparableRows
from heldout.measure.learned.drift import Predicted, drift_of
from heldout.measure.learned.extrapolation import foreseen_brier
from heldout.measure.study import Study, estimate
from heldout.schema.drift import ColumnShift, Drift, RelationShift, ShareShift
from heldout.stats.intervals import Resampler, time_blocks
from heldout.stats.shift import share_gap
from heldout.tasks.classification.task import classification_of

_ROWS_A_SIDE = 50_000  # more than for the inputs, since a class may be rare
_CLASSES_KEPT = 10


def measure_drift(study: Study) -> Drift:
    return drift_of(study, _class_shares, _relation_shift)


def _relation_shift(study: Study, sides: Sequence[Predicted]) -> RelationShift:
    found = []
    for rows, predicted in sides:
        errors = study.actual[rows] - predicted
        found.append(estimate(study.resampler(rows, errors).mean_loss(squares(errors))))
    # Under the same relation, the Brier score rises with more borderline rows, and with more even shares.
    doubts = [foreseen_brier(side.values) for side in sides]
    spreads = [spread(study.actual[side.rows]) for side in sides]
    growth = max([1, *(after / before for before, after in (doubts, spreads) if before > 0)])
    return RelationShift(train=found[0], test=found[1], expected=growth * found[0].value)


def _class_shares(study: Study, both: ComparableRows) -> tuple[ColumnShift, tuple[ShareShift, ...]]:
    """The shift of the target as a whole, and of the classes that moved most."""
    classes, codes = classification_of(study).known_classes, study.strata
    assert codes is not None
    train, test = (np.bincount(codes[rows], minlength=len(classes)) / len(rows) for rows in study.holdout)
    changes = np.abs(test - train)
    most = np.argsort(-changes, kind="stable")[:_CLASSES_KEPT]
    tested = most if classes.positive is None else [classes.positive]
    tests = len(classes) if classes.positive is None else 1
    shifts = tuple(
        ShareShift(
            name=classes.names[at],
            train=train[at],
            test=test[at],
            p_value=min(1, tests * _p_value(study, both, (codes == at).astype(np.float64))),
        )
        for at in tested
    )
    shown = np.sort(most)
    whole = ColumnShift(
        column=study.target,
        size=changes.sum() / 2,
        p_value=min(shift.p_value for shift in shifts),
        train_missing=0,
        test_missing=0,
        bins=tuple(classes.names[at] for at in shown),
        train_shares=tuple(train[shown].round(4)),
        test_shares=tuple(test[shown].round(4)),
    )
    return whole, shifts


def _p_value(study: Study, both: ComparableRows, is_member: Floats) -> float:
    sides = [
        study.sampler.draw(rows, _ROWS_A_SIDE, "comparing the shares of classes") for rows in study.holdout
    ]
    dependence, units = both.dependence(is_member[both.train], is_member[both.test], is_level=True), np.inf
    for rows in sides:
        values = is_member[rows]
        for labels in _units(study, both, rows, values) if values.var() else ():
            resampler = Resampler(labels)
            # How many rows are worth one independent row, as whole groups or stretches of time show it.
            dependence = max(dependence, resampler.standard_error(values) ** 2 * len(rows) / values.var())
            units = min(units, resampler.unit_count)
    return share_gap(is_member[sides[0]], is_member[sides[1]], dependence, units).p_value


def _units(study: Study, both: ComparableRows, rows: Ints, values: Floats) -> list[Ints]:
    units = [] if both.groups is None else [both.groups[rows]]
    if time := time_column(study):
        units.append(time_blocks(study.table.numbers(time)[rows], values))
    return units
