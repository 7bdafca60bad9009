"""Whether what one small test shows also holds on repeated folds. See docs/advice.md."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from heldout._rows import are_known, spread, squares
from heldout.measure.good.baselines import measure_baselines
from heldout.measure.good.challenge import challenge_on, measure_challenge
from heldout.measure.good.metrics import measure_metrics
from heldout.measure.good.repeated_folds import RepeatedFolds, check_can_repeat, repeated_folds
from heldout.measure.good.rivals import rival_predictions
from heldout.measure.learned.importance import measure_importance
from heldout.measure.study import Study, estimate
from heldout.measure.wrong.slices import SliceSearch
from heldout.schema.base import Estimate
from heldout.schema.challenge import Challenge, ChallengerKind
from heldout.schema.confirmation import Confirmation
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.slices import WORTH_MENDING
from heldout.stats import weighted

T = TypeVar("T")

# Refits cost time, so they are made only for what is about as large as an alarm needs.
_FEW_TEST_ROWS = 30
_SLIGHT_GAIN = 0.01  # on a baseline, at the low end of its interval
_CLEAR_LEAD = 0.2  # a challenger's
_CLEAR_BIAS = 0.1  # of the squared error
_HARM = 0.01  # of R²
_SHUFFLES = 3


def measure_confirmation(search: SliceSearch, study: Study) -> Confirmation:
    check_can_repeat(study)
    slices, rival, harmful = _if_any(search.measure, study) or (), _clear_winner(study), _seem_harmful(study)
    least_share = study.settings.threshold_of("weak-slice", WORTH_MENDING)
    if not (
        any(piece.matters(least_share) for piece in slices) or rival or harmful or _score_is_in_doubt(study)
    ):
        raise CannotMeasureError("There is no alarm to confirm.")
    repeated = repeated_folds(study)
    again = repeated.study
    bias, bias_share = _bias(again)
    return Confirmation(
        rows=len(study.table),
        folds=len(repeated.models) // repeated.rounds,
        rounds=repeated.rounds,
        metrics=measure_metrics(again),
        baselines=measure_baselines(again),
        bias=bias,
        bias_share=bias_share,
        slices=tuple(search.again(again, piece, repeated.rounds) for piece in slices),
        challenge=_challenge(study, rival, again) if rival else None,
        importance={name: _importance(repeated, name) for name in harmful},
    )


def _if_any(measure: Callable[[Study], T], study: Study) -> T | None:
    try:
        return measure(study)
    except CannotMeasureError:
        return None


def _score_is_in_doubt(study: Study) -> bool:
    bias, share = _bias(study)
    is_biased = bias is not None and share >= _CLEAR_BIAS and (bias.low or 0) * (bias.high or 0) > 0
    return (
        len(study.split.test) < _FEW_TEST_ROWS
        or any(
            (each.gain.low or 0) < _SLIGHT_GAIN for each in measure_baselines(study) if each.kind != "flat"
        )
        or is_biased
    )


def _bias(study: Study) -> tuple[Estimate | None, float]:
    """Only errors of one number have a sign."""
    scored = study.scored
    if scored.errors.ndim > 1:
        return None, 0.0
    bias, squared = scored.resampler.mean(scored.errors), weighted.mean(scored.errors**2, scored.weights)
    return estimate(bias), bias.value**2 / squared if squared else 0.0


def _clear_winner(study: Study) -> ChallengerKind | None:
    if (challenge := _if_any(measure_challenge, study)) is None:
        return None
    gain = challenge.best.gain
    is_clear = gain.value >= _CLEAR_LEAD and (gain.low or 0) > 0 and challenge.best.adds_enough
    return challenge.best.kind if is_clear else None


def _challenge(study: Study, kind: ChallengerKind, again: Study) -> Challenge | None:
    rival = rival_predictions(study, kind, again.split.folds)
    at = np.flatnonzero(are_known(rival))
    return challenge_on(study, again.scored, at, {kind: rival[at]}) if len(at) else None


def _seem_harmful(study: Study) -> list[str]:
    importance = _if_any(measure_importance, study) or {}
    return [name for name, each in importance.items() if each.mean <= -_HARM and (each.high or 0) < 0]


def _importance(repeated: RepeatedFolds, name: str) -> float:
    """The R² that is lost when the column is shuffled within each fold."""
    study = repeated.study
    scored, random = study.scored, study.sampler.random("shuffling on repeated folds")
    tests = [(model, fold.test) for model, fold in zip(repeated.models, study.split.folds, strict=True)]
    shuffled = [
        np.concatenate([model.predict(test, {name: random.permutation(test)}) for model, test in tests])
        for _ in range(_SHUFFLES)
    ]
    rise = np.mean([squares(scored.actual - each) for each in shuffled], axis=0) - scored.squares
    return weighted.mean(rise, scored.weights) / spread(scored.actual, scored.weights)
