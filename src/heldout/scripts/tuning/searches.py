"""Choices by cross-validation on rows that include the final test."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.scripts.case import Case
from heldout.scripts.damage import damage_of
from heldout.scripts.places import place_of
from heldout.scripts.score import Damage
from heldout.scripts.scoring.metrics import ideal
from heldout.scripts.scoring.scored import Repeat
from heldout.scripts.scoring.survey import is_dummy
from heldout.scripts.scoring.validation import Scorer, fold_scores, has_scores, search_scores
from heldout.scripts.tuning.optimism import damage_by_picking, in_own_metric, optimism
from heldout.scripts.tuning.record import Choice
from heldout.scripts.tuning.stopping import MOST
from heldout.scripts.values import array_of
from heldout.tracing.log import CrossValidation, Fit, Snapshot


def by_searches(case: Case) -> Iterator[Choice]:
    yield from _by_search_objects(case)
    yield from _by_repeated_validation(case)


def _by_search_objects(case: Case) -> Iterator[Choice]:
    found, trial = case.evaluation, case.evaluation.trials[-1]
    assert trial.source is not None
    for fit in case.log.of(Fit):
        if fit.role != "search" or fit.turn > trial.source.turn or not has_scores(fit.estimator):
            continue
        # A search that is itself scored on its own rows is another rule's to name.
        if (
            fit is trial.source
            or not _has_settings(trial.model, fit.estimator)
            or not _saw_test(case, fit.inputs)
        ):
            continue
        scorer, scores = search_scores(fit.estimator)
        if len(scores) > 1:
            damage = _searched_again(case, fit) or _expected(case, scorer, scores, len(scores))
            how: Any = "best_score" if fit.turn == found.last_turn else "search"
            yield Choice(
                how=how, place=place_of(fit.line), name=fit.name, candidates=len(scores), damage=damage
            )


def _has_settings(model: Any, search: Any) -> bool:
    """Whether the model is of the search's kind, with the settings that it chose."""
    if not hasattr(model, "get_params") or hasattr(model, "best_params_"):
        return False
    settings = [(name.rpartition("__")[2], repr(value)) for name, value in model.get_params().items()]
    return all(
        (name.rpartition("__")[2], repr(value)) in settings
        or any(
            value == other
            for other in model.get_params().values()
            if np.isscalar(other) and np.isscalar(value)
        )
        or hasattr(value, "fit")
        for name, value in search.best_params_.items()
    )


def _saw_test(case: Case, seen: Snapshot) -> bool:
    trial = case.evaluation.trials[-1]
    if isinstance(trial.source, CrossValidation) and seen is trial.source.inputs:
        return True
    return seen is not trial.train and case.lineage.shared(seen, trial.test).mean() > MOST


def _searched_again(case: Case, search: Fit) -> Damage | None:
    """The same search on the training rows alone. With folds it would cost too much."""
    trial, *others = case.evaluation.trials
    if others or not isinstance(trial.again, Repeat) or search.again is None:
        return None
    if search.inputs.data.shape[1:] != trial.train.data.shape[1:]:
        return None
    try:
        again = search.again(trial.train.data, trial.train_target.data)
        if repr(again.best_params_) == repr(search.estimator.best_params_):
            return damage_of(case, [trial.predicted])
        return damage_of(case, [trial.again.predict([again], trial.test.data)])
    except Exception:  # The user's search may raise anything, as when it lacks its groups.
        return None


def _by_repeated_validation(case: Case) -> Iterator[Choice]:
    """Each candidate has a call of its own, as in a loop or in the objective of an optimiser."""
    source = case.evaluation.trials[-1].source
    assert source is not None
    calls = [each for each in case.log.of(CrossValidation) if each.scores and not is_dummy(each.estimator)]
    calls = [each for each in calls if each.turn <= source.turn or each.line == source.line]
    lines = [each.line for each in calls]
    if len(calls) < 2:
        return
    loop = max(reversed(calls), key=lambda each: lines.count(each.line))
    scorer, scores = fold_scores(loop)
    calls = [
        each for each in calls if each.target is loop.target and fold_scores(each)[0].name == scorer.name
    ]
    # One model, scored by several metrics or on several shuffles, is one candidate.
    distinct = {(_settings(each.estimator), each.inputs): fold_scores(each)[1] for each in calls}
    table = [each for each in distinct.values() if len(each) == len(scores)]
    if len(table) < 2 or not _saw_test(case, loop.inputs):
        return
    count = len(table) + case.log.calls.get((loop.line, loop.name), 0) - lines.count(loop.line)
    count = max(count, len(table))
    yield Choice(
        how="best_score" if isinstance(source, CrossValidation) else "search",
        place=place_of(loop.line),
        name=loop.name,
        candidates=count,
        damage=_expected(case, scorer, np.array(table), count),
    )


def _settings(estimator: Any) -> str:
    settings = estimator.get_params() if hasattr(estimator, "get_params") else id(estimator)
    return f"{type(estimator).__name__} {settings}"


def _expected(case: Case, scorer: Scorer, scores: Floats, count: int) -> Damage | None:
    """From each candidate's score on each fold."""
    found, trial = case.evaluation, case.evaluation.trials[-1]
    gain = optimism(scorer.sign * scores, case.settings.seed, count)
    if scorer.name != found.metric or not scorer.is_known:
        if not scorer.is_known:
            return None
        best = scorer.sign * np.nanmax(scorer.sign * scores.mean(axis=1))
        perfect, _ = ideal(scorer.function, array_of(trial.actual.data), array_of(trial.predicted))
        gain = in_own_metric(found, gain, abs(best - perfect))
    return damage_by_picking(found, gain, is_bound=count > len(scores))
