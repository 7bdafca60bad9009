"""The choice among a script's scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from heldout.schema import words
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.evaluation import Evaluation
from heldout.scripts.places import place_of
from heldout.scripts.rows import Lineage
from heldout.scripts.scoring import validation
from heldout.scripts.scoring.by_hand import is_classifying
from heldout.scripts.scoring.rounds import Round
from heldout.scripts.scoring.survey import Survey, is_dummy
from heldout.tracing.log import CrossValidation, Fit, Line, Log, Score, Snapshot

_CLEARLY = 0.95  # of the last model's error: an earlier one with less is the result, and the last a baseline


@dataclass(frozen=True)
class _Validated:
    """A score from inside a library. Its folds are fitted only if it is the result."""

    line: Line
    turn: int
    estimator: Any
    inputs: Snapshot
    merit: float
    evaluate: Callable[[], Evaluation]
    is_search: bool = False


def find_evaluation(log: Log, lineage: Lineage, at_turn: int | None = None) -> Evaluation:
    """The score that the script reports as its result.

    `at_turn` is the `last_turn` of another run's result. It picks the same score, even if it is no longer the best.
    """
    seen = Survey(log, lineage)
    validated = _validated(log, seen.unlinked)
    if at_turn is not None:
        for each in seen.rounds:
            if each.last.turn == at_turn:
                return _evaluation(each, log)
        for other in validated:
            if other.turn == at_turn:
                return other.evaluate()
    tested, folded = _best_test(seen, validated), _best_validated(validated)
    if folded and (tested is None or _outranks(folded, tested)):
        return folded.evaluate()
    if found := tested or seen.last_resort():
        return _evaluation(found, log)
    raise CannotMeasureError(_nothing_found(log, seen))


def _best_test(seen: Survey, validated: Sequence[_Validated]) -> Round | None:
    tests = seen.tests
    if not tests:
        return None
    last = _final_test(seen)
    # Folds after a test only check how steady it is.
    if last.has_folds and (single := [t for t in tests if not t.has_folds and not seen.rivals(t)[1:]]):
        if last.last.fit and (fit := single[-1].last.fit) and fit.name == last.last.fit.name:
            last = single[-1]
    rivals = seen.rivals(last)
    in_loop = [each for each in rivals if each.place == last.place]
    if len(in_loop) > 1:
        return max(reversed(in_loop), key=lambda each: each.merit)
    best = max(reversed(rivals), key=lambda each: each.merit)
    fit, perfect = last.last.fit, last.last.ideal[0]
    is_tuned = bool(fit and (fit.role == "search" or fit.stops_early)) or any(
        best.last.turn < each.turn < last.last.turn for each in validated
    )
    follows_loop = len({each.place for each in rivals}) < len(rivals)
    is_baseline = abs(best.value - perfect) < _CLEARLY * abs(last.value - perfect)
    return best if is_baseline and not is_tuned and not follows_loop else last


def _final_test(seen: Survey) -> Round:
    """Of the last model's tests, that of the rows which were kept back the longest, by its first metric."""
    tests = seen.tests
    own = [each for each in tests if each.last.fit is tests[-1].last.fit]
    own = [each for each in own if each.has_folds] or own
    watched = [inputs for each in own if each.last.fit for inputs, _ in each.last.fit.watched[-1:]]
    own = [each for each in own if each.last.test not in watched] or own
    firsts = [next(t for t in tests if t.has_rows_of(each)) for each in own]
    order = sorted(range(len(own)), key=lambda at: (firsts[at].last.turn, -at), reverse=True)
    for at in order:
        if not any(seen.is_part(own[at], of=other) for other in own):
            break
    same = [each for each in own if each.has_rows_of(own[at])]
    # After a loop over cutoffs, the chosen one is scored again.
    places = [each.place for each in same]
    looped = [at for at, place in enumerate(places) if places.count(place) > 2]
    after = same[looped[-1] + 1 :] if looped else []
    if (looped and looped[0] == 0) or after:
        same = after or same
    return same[0]


def _validated(log: Log, unlinked: Sequence[Score]) -> list[_Validated]:
    found = []
    validations = log.of(CrossValidation)
    for each in validations:
        if each.scores and np.isfinite(merit := np.mean(next(iter(each.scores.values())))):
            evaluate = partial(validation.of_validation, each)
            found.append(
                _Validated(each.line, each.turn, each.estimator, each.inputs, float(merit), evaluate)
            )
    found += validation_scores(validations, unlinked)
    for fit in log.of(Fit):
        if (
            fit.role == "search"
            and fit.target
            and hasattr(fit.estimator, "best_score_")
            and hasattr(fit.estimator, "cv_results_")
        ):
            search, evaluate = fit.estimator, partial(validation.of_search, fit)
            found.append(
                _Validated(
                    fit.line, fit.turn, search.estimator, fit.inputs, search.best_score_, evaluate, True
                )
            )
    return sorted(found, key=lambda each: each.turn)


def validation_scores(validations: Sequence[CrossValidation], unlinked: Sequence[Score]) -> list[_Validated]:
    """The first metric of each `cross_val_predict`."""
    from heldout.scripts.scoring.metrics import ideal
    from heldout.scripts.values import array_of

    found: dict[CrossValidation, _Validated] = {}
    for score in unlinked:
        if (evaluate := validation.out_of_fold(score, validations)) and isinstance(evaluate, partial):
            source, way, _ = evaluate.args
            _, is_higher = ideal(way.function, array_of(way.actual.data), array_of(way.predicted.data))
            merit = score.value if is_higher else -score.value
            found.setdefault(
                source, _Validated(score.line, score.turn, source.estimator, source.inputs, merit, evaluate)
            )
    return list(found.values())


def _best_validated(validated: Sequence[_Validated]) -> _Validated | None:
    real = [each for each in validated if not is_dummy(each.estimator)] or validated
    # A search after its own nested cross-validation only makes the final model.
    real = [
        each for each in real if hasattr(each.estimator, "cv") and hasattr(each.estimator, "refit")
    ] or real
    if not real:
        return None
    in_loop = [each for each in real if each.line == real[-1].line]
    return max(reversed(in_loop), key=lambda each: each.merit)


def _outranks(folded: _Validated, tested: Round) -> bool:
    """A test is the result, unless another kind of model is then cross-validated on more than its training rows."""
    fit = tested.last.fit
    if fit is None or folded.turn < tested.last.turn or is_dummy(folded.estimator):
        return False
    if is_dummy(fit.estimator):
        return True
    is_other = type(folded.estimator) is not type(getattr(fit.estimator, "estimator", fit.estimator))
    is_other = is_other and type(folded.estimator) is not type(fit.estimator)
    return is_other and not folded.is_search and folded.inputs.rows > fit.inputs.rows


def _evaluation(found: Round, log: Log) -> Evaluation:
    last = found.last
    if last.fit is None:
        raise CannotMeasureError(
            f"{place_of(last.line)} scores a model whose fitting was not seen, so its training rows are unknown. "
            "Trace the script that fits it, or give the model and its rows to `heldout audit`."
        )
    perfect, higher_is_better = last.ideal
    return Evaluation(
        line=last.line,
        metric=last.metric,
        function=last.function,
        higher_is_better=higher_is_better,
        perfect=perfect,
        reported=found.value,
        trials=tuple(trial for fold in found.folds for trial in fold.trials()),
        is_classification=is_classifying(last.fit),
        is_own_metric=last.is_own_metric,
        last_turn=last.turn,
        is_pooled=last.is_pooled,
    )


def _nothing_found(log: Log, seen: Survey) -> str:
    fits = [fit for fit in log.of(Fit) if fit.role in {"model", "search"}]
    if seen.unlinked:
        score = seen.unlinked[-1]
        return (
            f"{place_of(score.line)} works out {score.name}, but not from the predictions of a model that heldout "
            "follows: those of scikit-learn, LightGBM, XGBoost and CatBoost. Give the predictions to `heldout audit`."
        )
    if not fits:
        return (
            "No model was fitted and no score was seen. Trace the script that fits and scores a model of "
            "scikit-learn, LightGBM, XGBoost or CatBoost."
        )
    fitted = f"{place_of(fits[-1].line)} fits {fits[-1].name} on {words.count(fits[-1].inputs.rows, 'row')}"
    return (
        f"{fitted}, but no score was seen, nor a prediction for rows whose answers are known. "
        "Hold out some rows, and score them with a metric of scikit-learn."
    )
