"""Whether a plain model, fitted on the same training rows, does better on the same test rows."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.good.rivals import contests
from heldout.measure.once import once
from heldout.measure.study import Scored, Study, estimate
from heldout.schema.base import Estimate
from heldout.schema.challenge import Challenge, Challenger, ChallengerKind
from heldout.schema.exceptions import CannotMeasureError
from heldout.stats.intervals import Resampler
from heldout.stats.metric import Metric
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import ByRow

_ROUNDING = 1e-9


def errs_only_by_rounding(study: Study) -> bool:
    """Whether the model's errors are mere rounding, of which ratios mean nothing."""
    return bool(np.abs(study.scored.errors).max() <= _ROUNDING * np.abs(study.scored.actual).max())


@once
def measure_challenge(study: Study) -> Challenge:
    scored = study.scored
    if not len(study.split.train):
        raise CannotMeasureError("No training rows were given to fit a challenger on.")
    if errs_only_by_rounding(study):
        raise CannotMeasureError("The model makes no error for a challenger to remove.")
    held = contests(study)
    position = np.empty(len(study.table), dtype=np.int64)
    position[scored.rows] = np.arange(len(scored.rows))
    at = position[np.concatenate([contest.test for contest in held])]
    rivals = {kind: np.concatenate([contest.predicted[kind] for contest in held]) for kind in held[0].models}
    if challenge := challenge_on(study, scored, at, rivals):
        return challenge
    raise CannotMeasureError(
        f"{study.metric.label} is undefined for the model or its challengers on these rows."
    )


def flat_error(study: Study, metric: Metric, actual: Floats, weights: Floats | None) -> float | None:
    """That of the best constant. Only for classes, which a model can tell apart all but perfectly."""
    if study.strata is None:
        return None
    flat = np.full(actual.shape, metric.constant.best(actual, weights))
    error = metric.score(actual, flat, ByRow(weights)).error
    return error if error > 0 else None


def _added_skill(
    study: Study, actual: Floats, rival: Floats, predicted: Floats, resampler: Resampler
) -> Estimate | None:
    metric = study.metric.for_gains
    if (flat := flat_error(study, metric, actual, resampler.weights)) is None:
        return None
    lead = metric.difference(actual, rival, predicted, resampler)
    return estimate(lead.scaled((1 if metric.higher_is_better else -1) / flat))


def challenge_on(
    study: Study, scored: Scored, at: Ints, rivals: Mapping[ChallengerKind, Floats]
) -> Challenge | None:
    """On the rows `at` these positions. None where the metric has no value."""
    actual, predicted, resampler = scored.actual[at], scored.predicted[at], scored.resampler.within(at)
    challengers, metric = [], study.metric.on(scored.rows[at])
    for kind, rival in rivals.items():
        with suppress(UndefinedError):
            gain = estimate(metric.gain(actual, rival, predicted, resampler))
            score = metric.value(actual, rival, resampler.weights)
            added = _added_skill(study, actual, rival, predicted, resampler)
            challengers.append(Challenger(kind=kind, score=score, gain=gain, added_skill=added))
    if not challengers:
        return None
    return Challenge(
        test_rows=len(np.unique(scored.rows[at])),
        model_score=metric.value(actual, predicted, resampler.weights),
        challengers=tuple(challengers),
    )
