"""What could be predicted with no model at all."""

from contextlib import suppress
from typing import Literal

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study, estimate
from heldout.schema.metrics import MetricName, as_error
from heldout.schema.score import Baseline
from heldout.stats import weighted
from heldout.stats.metric import UndefinedError
from heldout.stats.regression import REGRESSION_METRICS, RMSE

_CONSTANT_LABELS = {"rmse": "mean", "mse": "mean", "r2": "mean", "mae": "median", "medae": "median"}
# One reading is a noisy guide to the present level, so the last period is at least this many rows.
_LAST_PERIOD_ROWS = 20


def measure_baselines(study: Study) -> tuple[Baseline, ...]:
    settings, scored = study.settings, study.scored
    rivals: list[tuple[Literal["column", "constant", "last", "flat"], str, Floats]] = []
    if settings.baseline:
        rivals.append(("column", settings.baseline, study.table.numbers(settings.baseline)[scored.rows]))
    if len(study.split.train):
        label = f"the training {_CONSTANT_LABELS.get(settings.metric, 'constant')}"
        with suppress(UndefinedError):
            rivals.append(("constant", label, training_constant(study, settings.metric)))
        if (last := _last_known(study)) is not None:
            rivals.append(("last", "the last known value", last))
    flat = np.full(len(scored.rows), weighted.mean(scored.actual, scored.weights))
    rivals.append(("flat", "a flat line at the test mean", flat))

    error, found = REGRESSION_METRICS[as_error(settings.metric)], []
    for kind, label, rival in rivals:
        with suppress(UndefinedError):
            found.append(
                Baseline(
                    kind=kind,
                    label=label,
                    score=study.metric.value(scored.actual, rival, scored.weights),
                    rmse=RMSE.value(scored.actual, rival, scored.weights),
                    gain=estimate(error.gain(scored.actual, scored.predicted, rival, scored.resampler)),
                    constant=float(rival[0]) if np.ptp(rival) == 0 else None,
                )
            )
    return tuple(found)


def baseline_predictions(study: Study, metric: MetricName) -> Floats | None:
    """The headline baseline on the test rows: today's practice, or else the training constant."""
    if study.settings.baseline:
        return study.table.numbers(study.settings.baseline)[study.split.test]
    return training_constant(study, metric) if len(study.split.train) else None


def training_constant(study: Study, metric: MetricName) -> Floats:
    """For each test row, the constant that scores best on its fold's training rows."""
    best, folds = REGRESSION_METRICS[metric].best_constant, study.split.folds
    constants = [best(study.actual[fold.train], study.weights(fold.train)) for fold in folds]
    return np.repeat(constants, [len(fold.test) for fold in folds])


def _last_known(study: Study) -> Floats | None:
    """Each thing's last training value, or else the last training period's mean. Only for a later test."""
    if not study.settings.time:
        return None
    times = study.table.numbers(study.settings.time)
    if not all(times[fold.train].max() <= times[fold.test].min() for fold in study.split.folds):
        return None
    return np.concatenate([_carried_forward(study, times, *fold) for fold in study.split.folds])


def _carried_forward(study: Study, times: Floats, train: Ints, test: Ints) -> Floats:
    in_order = train[np.argsort(times[train], kind="stable")]
    period = train[times[train] >= times[in_order[-min(_LAST_PERIOD_ROWS, len(train) // 10 + 1)]]]
    level = weighted.mean(study.actual[period], study.weights(period))
    if study.groups is None:
        return np.full(len(test), level)
    latest_first = in_order[::-1]
    known, position = np.unique(study.groups[latest_first], return_index=True)
    last = np.full(study.groups.max() + 1, level)
    last[known] = study.actual[latest_first[position]]
    return last[study.groups[test]]
