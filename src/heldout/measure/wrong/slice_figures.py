"""The figures of a slice, from every test row."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from heldout._arrays import Bools
from heldout.measure.study import Study
from heldout.measure.wrong.conditions import label_of, meets
from heldout.measure.wrong.cost import row_costs
from heldout.schema.metrics import METRICS, MetricName
from heldout.schema.slices import Condition, Slice
from heldout.stats import weighted
from heldout.stats.metric import UndefinedError
from heldout.stats.regression import REGRESSION_METRICS, RMSE


def slice_where(study: Study, conditions: Sequence[Condition]) -> Slice:
    inside = meets(conditions, study.table, study.scored.rows)
    columns = [condition.column for condition in conditions]
    return slice_of(study, inside, label_of(conditions, study.table), columns, conditions)


def slice_of(
    study: Study, inside: Bools, label: str, columns: Sequence[str], conditions: Sequence[Condition] = ()
) -> Slice:
    scored, rows = study.scored, np.flatnonzero(inside)
    metrics: dict[MetricName, float | None] = dict.fromkeys(METRICS)
    figures: dict[str, float | None] = {}
    if len(rows):
        actual, predicted, resampler = (
            scored.actual[rows],
            scored.predicted[rows],
            scored.resampler.within(rows),
        )
        weights, others = resampler.weights, ~inside * (1.0 if scored.weights is None else scored.weights)
        for name in METRICS:
            with suppress(UndefinedError):
                metrics[name] = REGRESSION_METRICS[name].value(actual, predicted, weights)
        rmse, bias = RMSE.interval(actual, predicted, resampler), resampler.mean(actual - predicted)
        weight, other_weight = len(rows) if weights is None else weights.sum(), others.sum()
        squares, other_squares = weight * rmse.value**2, (others * scored.errors) @ scored.errors
        figures |= zip(
            ("rmse", "rmse_low", "rmse_high", "bias", "bias_low", "bias_high"), (*rmse, *bias), strict=True
        )
        figures["row_share"] = weight / (weight + other_weight)
        figures["error_share"] = float(squares / (squares + other_squares)) if squares else 0.0
        if other_weight:
            figures["other_rmse"] = float(other_squares / other_weight) ** 0.5
            figures["other_bias"] = float(np.average(scored.errors, weights=others))
        if (costs := study.once(row_costs)) is not None:
            figures["cost_net"] = study.settings.volume * weighted.mean(costs[rows], weights)
            figures["cost_gross"] = study.settings.volume * weighted.mean(np.abs(costs[rows]), weights)
    return Slice.model_validate(
        {"columns": columns, "label": label, "rows": len(rows), "conditions": conditions, "metrics": metrics}
        | figures
    )
