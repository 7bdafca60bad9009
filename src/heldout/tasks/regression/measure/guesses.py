"""Baselines that only a number target has: the last known value, and a flat line."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.good.baselines import flat_guess
from heldout.measure.good.later_test import times_if_test_is_later
from heldout.measure.once import settled
from heldout.measure.study import Study
from heldout.measure.task import Guess
from heldout.stats import weighted

# One reading is a noisy guide to the present level, so the last period is at least this many rows.
_LAST_PERIOD_ROWS = 20


def guesses(study: Study) -> list[Guess]:
    flat = _flat_line(study)
    if study.past:
        return [
            *(each._replace(predicted=each.predicted[study.split.test]) for each in study.past.guesses),
            flat,
        ]
    last = _last_known(study)
    return [flat] if last is None else [Guess("last", "the last known value", last), flat]


def _flat_line(study: Study) -> Guess:
    if not study.settings.quantile:
        return flat_guess(study, "a flat line at the test mean")
    return Guess(
        "flat", "a flat line at the test's quantile", np.full(len(study.split.test), _quantile(study))
    )


@settled
def _quantile(study: Study) -> float:
    return float(study.task.metrics["pinball"].constant.best(study.scored.actual, study.scored.weights))


def _last_known(study: Study) -> Floats | None:
    """Each thing's last training value, or else the last training period's mean. Only for a later test."""
    if (times := times_if_test_is_later(study)) is None:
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
