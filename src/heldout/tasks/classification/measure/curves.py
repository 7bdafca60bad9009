"""ROC and precision-recall curves."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout._rows import as_columns, centre
from heldout.measure.study import Study
from heldout.schema.curves import Curve, CurvePoint
from heldout.schema.exceptions import CannotMeasureError
from heldout.tasks.classification.task import classification_of

_POINTS = 80
_MOST = 0.8  # of a class's rows


def measure_curves(study: Study) -> tuple[Curve, ...]:
    """The positive class's. With more classes, those of the worst, the middle and the best one by AUC."""
    task, scored = classification_of(study), study.scored
    task.need("scores")
    actual, predicted = as_columns(scored.actual), as_columns(scored.predicted)
    names = task.known_classes.by_column[-actual.shape[1] :]
    cutoff = task.answers.cutoff if len(names) == 1 else None
    curves = [
        _curve(name, _sweep(actual[:, at], predicted[:, at], scored.weights), cutoff)
        for at, (name, share) in enumerate(zip(names, centre(actual, scored.weights), strict=True))
        if 0 < share < 1 - 1e-12
    ]
    if not curves:
        raise CannotMeasureError("The test rows are all of one class.")
    curves.sort(key=lambda curve: curve.auc)
    return tuple(curves[at] for at in sorted({0, len(curves) // 2, len(curves) - 1}))


class _Sweep(NamedTuple):
    """At each distinct prediction from the highest down, the weight of the rows that reach it."""

    cutoffs: Floats
    hits: Floats
    false_alarms: Floats


def _sweep(actual: Floats, predicted: Floats, weights: Floats | None) -> _Sweep:
    weights = np.ones(len(actual)) if weights is None else weights
    cutoffs, level = np.unique(predicted[weights > 0], return_inverse=True)
    sides = (np.bincount(level, (weights * side)[weights > 0]) for side in (actual, 1 - actual))
    return _Sweep(cutoffs[::-1], *(side[::-1].cumsum() for side in sides))


def _curve(name: str, sweep: _Sweep, cutoff: float | None) -> Curve:
    cutoffs, hits, false_alarms = sweep
    recall, rate, precision = hits / hits[-1], false_alarms / false_alarms[-1], hits / (hits + false_alarms)

    def point(at: int | np.intp) -> CurvePoint:
        return CurvePoint(recall=recall[at], false_alarm_rate=rate[at], precision=precision[at])

    # Equal steps along the ROC curve, which keep its corner whichever class is rare.
    kept = np.unique(np.searchsorted(recall + rate, np.linspace(0, 2, _POINTS)))
    reached = 0 if cutoff is None else int((cutoffs >= cutoff).sum())
    return Curve(
        name=name,
        share=precision[-1],
        auc=np.diff(rate, prepend=0) @ (recall - np.diff(recall, prepend=0) / 2),
        average_precision=np.diff(recall, prepend=0) @ precision,
        points=tuple(map(point, kept)),
        finding_most=point(np.searchsorted(recall, _MOST)),
        in_use=point(reached - 1) if reached else None,
    )
