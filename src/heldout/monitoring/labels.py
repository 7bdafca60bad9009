"""The new rows whose labels have come, scored and set against what was expected of them."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Ints
from heldout.measure.study import estimate
from heldout.monitoring.estimator import Estimator, Expected, Rows
from heldout.monitoring.record import Labelled
from heldout.schema import words
from heldout.schema.base import Estimate
from heldout.schema.exceptions import HeldoutError
from heldout.schema.gate import COSTS
from heldout.stats.scores import UndefinedError

FEWEST_LABELS = 3
_FEW_LABELS = 10  # Their standard error is itself so rough that a gap must be twice as plain.
_CHANCE = 0.001


def labelled(
    estimator: Estimator,
    rows: Ints,
    share: float,
    hoped: tuple[Expected, Estimate | None],
    quantities: list[str],
    bar: float,
) -> Labelled:
    """A gap is sure from `bar` standard errors."""
    watch, (expected, estimated) = estimator.watch, hoped
    metric = watch.both.settings.metric
    scored = watch.both.tested_on(rows, watch.predicted[rows]).scored
    found, everywhere = Rows(watch, rows, scored.actual[None]), np.arange(len(rows))

    def measured(quantity: str) -> Estimate:
        if quantity not in COSTS:
            return estimate(
                watch.both.task.metrics[quantity].interval(scored.actual, scored.predicted, scored.resampler)
            )
        cost = estimator.scale(quantity).of(found.figure(quantity, everywhere))
        return estimator.as_estimate(quantity, Expected(cost.value, cost.by_rows, 0, 0, 0))

    scale, before = estimator.scale(metric), estimator.reference(metric)[0]
    truth, others = scale.of(found.figure(metric, everywhere)), {}
    for quantity in quantities:
        with suppress(UndefinedError, HeldoutError):
            others[quantity] = measured(quantity)
    luck, bar = max(truth.by_rows, expected.by_labels), bar * (2 if len(rows) < _FEW_LABELS else 1)
    error = np.hypot(np.sqrt(max(0, expected.error**2 - expected.by_labels**2)), luck)
    return Labelled(
        rows=len(rows),
        share=share,
        measured=others.pop(metric, None) or measured(metric),
        others=others,
        estimated=estimated,
        gap=scale.rise(truth.value, expected.value),
        is_sure=abs(truth.value - expected.value) > bar * error,
        rise=scale.rise(truth.value, before.value),
        has_risen=truth.value - before.value > bar * np.hypot(before.by_rows, luck),
        repeats_predictions=_share_missed(found) < _share_missed(estimator.measured) / 2,
    )


def _share_missed(rows: Rows) -> float:
    """The share whose label is not exactly what was predicted."""
    if rows.watch.both.task.classes:
        with suppress(UndefinedError):
            return 1 - rows.figure("accuracy", np.arange(len(rows.rows))).value
    return float(np.mean(rows.actual[0] != rows.watch.predicted[rows.rows]))


def all_alike(estimator: Estimator, rows: Ints) -> str | None:
    """A sentence, if these labels have one value, and more of them than chance would give."""
    watch = estimator.watch
    values = watch.both.table.numbers(watch.both.target)
    if (
        np.ptp(values[rows])
        or np.mean(values[watch.old] == values[rows[0]]) ** watch.count_units(rows) >= _CHANCE
    ):
        return None
    return f"All {words.count(len(rows), 'label')} that have come are the same, as the reference's are not."
