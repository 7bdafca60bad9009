"""Every metric on every test row, with its interval and its baseline."""

from contextlib import suppress

import numpy as np

from heldout.measure.good.baselines import baseline_predictions
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.metrics import METRICS, MetricName
from heldout.schema.score import MetricScore
from heldout.stats.metric import UndefinedError
from heldout.stats.regression import REGRESSION_METRICS


def measure_metrics(study: Study) -> dict[MetricName, MetricScore]:
    if study.failure:
        return {name: MetricScore(value=None, reason=study.failure) for name in METRICS}
    return {name: _score(study, name) for name in METRICS}


def _score(study: Study, name: MetricName) -> MetricScore:
    metric, scored = REGRESSION_METRICS[name], study.scored
    try:
        value, low, high = metric.interval(scored.actual, scored.predicted, scored.resampler)
    except UndefinedError as undefined:
        return MetricScore(value=None, reason=str(undefined))
    baseline = None
    with suppress(UndefinedError):
        if (rival := baseline_predictions(study, name)) is not None:
            baseline = metric.value(scored.actual, rival, scored.weights)
    left_out = int(np.isnan(metric.loss(scored.actual, scored.predicted)).sum())
    reason = f"Leaves out {words.count(left_out, 'row')} whose actual value is 0." if left_out else None
    return MetricScore(
        value=value, low=low, high=high, baseline=baseline, reason=reason, rows_left_out=left_out
    )
