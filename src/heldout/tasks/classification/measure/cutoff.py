"""What the decisions cost at the cutoff in use, at the best one, and with no model."""

from contextlib import suppress
from functools import partial

import numpy as np

from heldout._arrays import Bools, Floats
from heldout.measure.good.repeated_folds import repeated_folds
from heldout.measure.study import Study, estimate
from heldout.measure.wrong.prices import mistake_prices
from heldout.models.classes import unsquashed
from heldout.schema.base import Estimate
from heldout.schema.cutoff import Cutoff, Prices
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.stats import weighted
from heldout.stats.cutoffs import Stakes, choose_cutoff, round_cutoffs
from heldout.stats.design import cross_folds
from heldout.tasks.classification.measure.confusion import cutoff_in_use
from heldout.tasks.classification.task import classification_of

_POINTS = 80


def measure_cutoff(study: Study) -> Cutoff:
    test, folds = _stakes(study), _on_folds(study)
    if np.ptp(study.scored.actual) == 0:
        raise CannotMeasureError("The test rows are all of one class.")
    widest, stakes = folds or (study, test)
    used, answers = cutoff_in_use(study), classification_of(study).answers
    if used is None or widest.scored.resampler.unit_count < 2:
        on_test = _prices(study, test, None)
        return Cutoff(
            used=used,
            best=None,
            cost_at_used=on_test.at_used.value,
            cost_at_best=None,
            basis=None,
            on_test=on_test,
            on_folds=folds and _prices(widest, stakes, None),
            is_guessed=answers.is_cutoff_guessed,
        )
    cutoffs = np.union1d(round_cutoffs(stakes.predicted), [used])
    choose = partial(choose_cutoff, cutoffs=cutoffs, are_probabilities=answers.form == "probabilities")
    crossed = np.empty(len(stakes.predicted))
    for others, own in cross_folds(widest.scored.resampler):
        crossed[own] = choose(stakes.at(others)).cutoff
    if folds:  # The training rows have predictions of their own, so the test rows need not choose.
        best = choose(stakes.at(np.flatnonzero(~np.isin(widest.scored.rows, study.scored.rows))))
    else:
        best = choose(stakes)
    on_test = _prices(study, test, test.costs(best.cutoff if folds else crossed))
    drawn = np.union1d(cutoffs[:: 1 + len(cutoffs) // _POINTS], [used, best.cutoff])
    return Cutoff(
        used=used,
        best=best.cutoff,
        cost_at_used=on_test.at_used.value,
        cost_at_best=on_test.at_best and on_test.at_best.value,
        basis=best.basis,
        on_test=on_test,
        on_folds=folds and _prices(widest, stakes, stakes.costs(crossed)),
        curve=np.column_stack([drawn, stakes.totals(drawn).sum(axis=0) / stakes.weights.sum()]).tolist(),
        is_guessed=answers.is_cutoff_guessed,
    )


def _on_folds(study: Study) -> tuple[Study, Stakes] | None:
    # The costs need have a value only in the test rows.
    with suppress(CannotMeasureError, HeldoutError):
        again = repeated_folds(study).study
        return again, _stakes(again)
    return None


def _stakes(study: Study) -> Stakes:
    if (prices := mistake_prices(study)) is None:
        raise CannotMeasureError("No `miss_cost` and `false_alarm_cost` were given.")
    scored = study.scored
    is_positive, are_scores = scored.actual == 1, classification_of(study).answers.form == "scores"
    return Stakes(
        is_positive,
        _as_given(scored.predicted) if are_scores else scored.predicted,
        np.where(is_positive, *prices),
        np.ones(len(scored.rows)) if scored.weights is None else scored.weights,
        scored.resampler.pools,
    )


def _as_given(scores: Floats) -> Floats:
    """Without the rounding error that would put a score just under a cutoff which it equals."""
    given = unsquashed(scores).clip(-1e15, 1e15)
    return np.asarray(np.where(np.isclose(given, given.round(6), rtol=1e-9, atol=0), given.round(6), given))


def _prices(study: Study, stakes: Stakes, at_best: Floats | None) -> Prices:
    scored = study.scored

    def cost(costs: Floats) -> Estimate:
        return estimate(scored.resampler.mean_loss(costs))

    def of_flagging(flagged: Bools | bool) -> Floats:
        return np.asarray(stakes.prices * (flagged != stakes.is_positive))

    at_used = of_flagging(scored.predicted >= classification_of(study).answers.cutoff)
    everyone, no_one = of_flagging(True), of_flagging(False)
    blanket = min(everyone, no_one, key=lambda costs: weighted.mean(costs, scored.weights))
    return Prices(
        rows=len(np.unique(scored.rows)),
        at_used=cost(at_used),
        at_best=None if at_best is None else cost(at_best),
        everyone=cost(everyone),
        no_one=cost(no_one),
        saving=None if at_best is None else estimate(scored.resampler.mean(at_used - at_best)),
        excess=estimate(scored.resampler.mean(at_used - blanket)),
    )
