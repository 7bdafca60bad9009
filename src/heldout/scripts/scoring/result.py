"""The choice among a script's scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from heldout.schema import words
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.evaluation import Evaluation
from heldout.scripts.places import place_of
from heldout.scripts.rows import Lineage
from heldout.scripts.scoring.by_hand import is_classifying
from heldout.scripts.scoring.metrics import ideal
from heldout.scripts.scoring.rounds import Round, ranked, singled_out
from heldout.scripts.scoring.survey import Survey, is_dummy
from heldout.scripts.scoring.validation import Validated, validated_in
from heldout.scripts.values import array_of, joined
from heldout.tracing.log import Fit, Log

_CLEARLY = 0.95  # of the last model's error: an earlier one with less is the result, and the last a baseline


def find_evaluation(
    log: Log, lineage: Lineage, at_turn: int | None = None, trials: int | None = None
) -> Evaluation:
    """The score that the script reports as its result.

    In a second run that was cut short at that score, `at_turn` and its number of `trials` pick it again, even if
    it is no longer the best.
    """
    seen = Survey(log, lineage)
    validated = validated_in(log, seen.unlinked)
    for each in seen.rounds:
        if each.last.turn == at_turn:
            if trials in {None, len(each.folds)} or each.last.is_pooled:
                return _evaluation(each, seen)
            same = [s for s in seen.scores if (s.line, s.metric) == each.place and s.turn <= each.last.turn]
            return _evaluation(Round(tuple(same[-(trials or 1) :])), seen)
    for other in validated:
        if other.turn == at_turn:
            return other.evaluate()
    tested, folded = _best_test(seen, validated), _best_validated(seen, validated)
    if folded and (tested is None or _outranks(folded, tested)):
        return folded.evaluate()
    if found := tested or seen.last_resort():
        _refuse_stand_in(found, seen)
        return _evaluation(found, seen)
    raise CannotMeasureError(_nothing_found(log, seen))


def _refuse_stand_in(found: Round, seen: Survey) -> None:
    """A score that heldout worked out must not take the place of another that the script printed."""
    if found.last.is_own_metric or found.is_in(seen.printed):
        return
    for score in seen.unlinked:
        is_of_a_model = len(np.unique(array_of(score.predicted.data))) > 1  # and of no baseline
        if is_of_a_model and score.turn > found.last.turn and seen.printed.times(score.value, score.turn):
            raise CannotMeasureError(
                f"{place_of(score.line)} works out {score.name} on {words.count(score.actual.rows, 'row')} that "
                f"could not be matched to the model's {words.count(found.last.test.rows, 'prediction')}. "
                "Score the predictions as they are, on all the test rows."
            )


def _best_test(seen: Survey, validated: Sequence[Validated]) -> Round | None:
    """The last model's; but of a loop, the best."""
    if not seen.tests:
        return None
    last = _before_folds(seen, _final_test(seen))
    rivals = seen.rivals(last)
    loop = [each for each in rivals if each.place == last.place]
    if len(loop) > 1:
        return ranked(loop)[0]
    best = ranked(rivals)[0]
    fit, perfect = last.last.fit, last.last.ideal[0]
    is_chosen = (
        bool(fit and (fit.role == "search" or fit.stops_early))
        or any(best.last.turn < each.turn < last.last.turn for each in validated)
        or len({each.place for each in rivals}) < len(rivals)
        or best.model == last.model
    )
    is_baseline = abs(best.value - perfect) < _CLEARLY * abs(last.value - perfect)
    return best if is_baseline and not is_chosen else last


def _before_folds(seen: Survey, last: Round) -> Round:
    """Folds after a test of the same kind of model only check how steady it is."""
    single = [each for each in seen.tests if not each.has_folds]
    if not (last.has_folds and single) or len(seen.rivals(single[-1])) > 1:
        return last
    if type(single[-1].last.use.estimator) is not type(last.last.use.estimator):
        return last
    return _first_metric(seen, [each for each in single if each.model == single[-1].model])


def _final_test(seen: Survey) -> Round:
    """Of the last model's tests, that of the rows which were kept back the longest.

    But a script that ends by calling a score its test has made its claim, whatever it did with those rows before.
    """
    tests = seen.tests
    own = [each for each in tests if each.model == tests[-1].model]
    called_test = [each for each in own if each.is_in(seen.printed_as_test)]
    if own[-1] in called_test and all(each.has_rows_of(own[-1]) for each in called_test):
        own = [each for each in own if each.has_rows_of(own[-1])]
    fit = own[-1].last.fit
    stopped_on = fit.watched[-1][0] if fit and fit.stops_early and fit.watched else None
    own = [each for each in own if each.last.test is not stopped_on] or own

    def first_scored(found: Round) -> tuple[int, bool]:
        first = next(at for at, each in enumerate(tests) if each.has_rows_of(found))
        return first, found.last.is_pooled

    distinct = list({each.last.actual: each for each in own}.values())
    distinct.sort(key=first_scored, reverse=True)
    whole = next(
        each for each in distinct if each.has_folds or not any(seen.is_part(each, of=o) for o in distinct)
    )
    return _first_metric(seen, [each for each in own if each.has_rows_of(whole)])


def _first_metric(seen: Survey, same: Sequence[Round]) -> Round:
    """Among one model's scores on the same rows. A loop over cutoffs leads to a later one, unless it is a table."""
    counts = Counter(each.place for each in same)
    loop = [
        each for each in same if counts[each.place] > 2 and each.last.use.inputs is same[0].last.use.inputs
    ]
    loop = [each for each in loop if each.place == loop[0].place]
    if len(loop) <= 2:
        return next((each for each in same if each.is_in(seen.printed)), same[0])
    after = [each for each in same if each.last.turn > loop[-1].last.turn and counts[each.place] <= 2]
    return after[0] if after else singled_out(loop, seen.printed) or same[0]


def _best_validated(seen: Survey, validated: Sequence[Validated]) -> Validated | None:
    real = [each for each in validated if not is_dummy(each.estimator)] or validated
    # A search after its own nested cross-validation only makes the final model, as does one that prints no score.
    real = [
        each for each in real if hasattr(each.estimator, "cv") and hasattr(each.estimator, "refit")
    ] or real
    real = [
        each
        for each in real
        if not each.is_search or seen.printed.times(each.merit, each.turn, is_squared=True)
    ] or real
    loop = [each for each in real if each.line == real[-1].line]
    return max(reversed(loop), key=lambda each: each.merit, default=None)


def _outranks(folded: Validated, tested: Round) -> bool:
    """A test is the result, unless another kind of model is then cross-validated on more than its training rows."""
    fit = tested.last.fit
    if fit is None or is_dummy(folded.estimator):
        return False
    if is_dummy(fit.estimator):
        return True
    kinds = type(fit.estimator), type(getattr(fit.estimator, "estimator", None))
    is_later = folded.turn > tested.last.turn and not folded.is_search
    return is_later and type(folded.estimator) not in kinds and folded.inputs.rows > fit.inputs.rows


def _evaluation(found: Round, seen: Survey) -> Evaluation:
    last = found.last
    if last.fit is None:
        raise CannotMeasureError(
            f"{place_of(last.line)} scores a model whose fitting was not seen, so its training rows are unknown. "
            "Trace the script that fits it, or give the model and its rows to `heldout audit`."
        )
    actual, predicted = (
        joined([f.actual.data for f in found.folds]),
        joined([f.predicted for f in found.folds]),
    )
    perfect, higher_is_better = ideal(last.function, actual, predicted)
    return Evaluation(
        line=last.line,
        metric=last.metric,
        function=last.function,
        higher_is_better=higher_is_better,
        perfect=perfect,
        reported=seen.value_of(found),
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
            "scikit-learn, LightGBM, XGBoost or CatBoost. A booster's own `cv` function is not followed."
        )
    fitted = f"{place_of(fits[-1].line)} fits {fits[-1].name} on {words.count(fits[-1].inputs.rows, 'row')}"
    return (
        f"{fitted}, but no score was seen, nor a prediction for rows whose answers are known. "
        "Hold out some rows, and score them with a metric of scikit-learn."
    )
