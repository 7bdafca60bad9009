"""Every metric on every test row, with its interval and its baseline."""

from contextlib import suppress

from heldout._rows import are_known
from heldout.measure.good.baselines import baseline_predictions, where_known
from heldout.measure.practice import chances_of_practice
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.schema.score import MetricScore
from heldout.stats.metric import Metric
from heldout.stats.scores import Score, UndefinedError


def _summarise(study: Study) -> Summary:
    if study.failure:
        return {}
    scored, metrics = study.scored, study.task.metrics
    scores = {
        (name, "model"): metric.on(scored.rows).summarise(scored.actual, scored.predicted, study.tallying)
        for name, metric in metrics.items()
    }
    for name, metric in metrics.items():
        if metric.unavailable:
            continue
        if (rival := baseline_predictions(study, name)) is not None and are_known(rival).any():
            rows = scored.rows[are_known(rival)]
            actual, _, rival, by = where_known(study, rival)
            scores[name, "baseline"] = metric.on(rows).summarise(actual, rival, by)
    return scores


def _finish(study: Study, scores: Summary) -> dict[str, MetricScore]:
    return {
        name: (
            MetricScore(value=None, reason=study.failure)
            if study.failure
            else _figures(study, metric, scores[name, "model"], scores.get((name, "baseline")))
        ).model_copy(update=metric.description)
        for name, metric in study.task.metrics.items()
    }


def _figures(study: Study, metric: Metric, score: Score, rival: Score | None) -> MetricScore:
    try:
        value, low, high = score.interval()
    except UndefinedError as undefined:
        return MetricScore(value=None, reason=str(undefined))
    baseline, left_out = None, score.left_out
    with suppress(UndefinedError):
        baseline = rival.value if rival else None
    reason = score.remark
    if study.whole and score.losses.rows < study.whole.test_rows:
        reason = f"It is from a sample of {score.losses.rows:,} test rows. {score.remark or ''}".strip()
    if rival and metric.punishes_certainty and chances_of_practice(study) is not None:
        reason = (
            f"{reason or ''} Each label of the baseline is scored as the chances that it has earned.".strip()
        )
    return MetricScore(
        value=value, low=low, high=high, baseline=baseline, reason=reason, rows_left_out=left_out
    )


measure_metrics = Summed(_summarise, _finish)
