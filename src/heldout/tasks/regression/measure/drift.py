"""How a number, and its relation to the inputs, changed from training to test."""

from collections.abc import Sequence

import numpy as np

from heldout.measure.learned.comparable_rows import ComparableRows
from heldout.measure.learned.drift import Predicted, column_shift, drift_of
from heldout.measure.study import Study, estimate
from heldout.schema.drift import ColumnShift, Drift, RelationShift


def measure_drift(study: Study) -> Drift:
    return drift_of(study, _target_shift, _relation_shift)


def _target_shift(study: Study, both: ComparableRows) -> tuple[ColumnShift, tuple[()]]:
    return column_shift(study, both, study.target), ()


def _relation_shift(study: Study, sides: Sequence[Predicted]) -> RelationShift:
    found = []
    for rows, predicted in sides:
        errors = study.actual[rows] - predicted
        found.append(estimate(study.resampler(rows, errors).mean_loss(np.abs(errors))))
    return RelationShift(train=found[0], test=found[1])
