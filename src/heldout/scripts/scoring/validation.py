"""Scores whose folds were fitted inside a library's call. Their models are gone, so they are fitted anew."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.schema.exceptions import CannotMeasureError, describe
from heldout.scripts.evaluation import Evaluation, Trial
from heldout.scripts.scoring.changes import Change, change
from heldout.scripts.scoring.metrics import Function, ideal, quietly, usual_metrics
from heldout.scripts.scoring.scored import swapped
from heldout.scripts.values import Array, array_of, joined, rows_of
from heldout.tracing.log import CrossValidation, Fit, Line, Log, Score, Snapshot

Respond = Callable[[Any, Any], Array]  # of a fitted model and inputs


@dataclass(frozen=True)
class Scorer:
    name: str
    function: Function
    sign: int
    methods: tuple[str, ...] = ("predict",)
    is_known: bool = True  # False for a function of the model, which cannot score given predictions

    def respond(self, model: Any, inputs: Any) -> Array:
        method = next(name for name in self.methods if hasattr(model, name))
        output = array_of(getattr(model, method)(inputs))
        return output[:, 1] if method == "predict_proba" and output.shape[1] == 2 else output


def scorer_of(scoring: Any, estimator: Any, key: str | None = None) -> Scorer:
    """`key` picks one of several metrics. The default is the first."""
    from sklearn.base import is_classifier
    from sklearn.metrics import get_scorer

    if isinstance(scoring, dict):
        scoring = scoring[key if key in scoring else next(iter(scoring))]
    elif isinstance(scoring, list | tuple | set):
        scoring = key if key in scoring else next(iter(scoring))
    scorer = get_scorer(scoring or ("accuracy" if is_classifier(estimator) else "r2"))
    if not hasattr(scorer, "_score_func"):
        usual = usual_metrics(np.zeros(1), is_classification=is_classifier(estimator))
        return Scorer(*next(iter(usual.items())), sign=1, is_known=False)
    methods = scorer._response_method
    return Scorer(
        getattr(scorer._score_func, "__name__", "score"),
        partial(scorer._score_func, **scorer._kwargs),
        scorer._sign,
        (methods,) if isinstance(methods, str) else tuple(methods),
    )


def fold_scores(validation: CrossValidation) -> tuple[Scorer, Array]:
    """Those of its first metric, with the metric's own sign."""
    key = next(iter(validation.scores))
    scorer = scorer_of(validation.scoring, validation.estimator, key.removeprefix("test_"))
    return scorer, scorer.sign * np.array(validation.scores[key], dtype=float)


def search_scores(search: Any) -> tuple[Scorer, Array]:
    """A row for each candidate and a column for each fold, with the metric's own sign."""
    key = search.refit if getattr(search, "multimetric_", False) else "score"
    scorer = scorer_of(search.scoring, search.estimator, key)
    columns = [search.cv_results_[f"split{fold}_test_{key}"] for fold in range(search.n_splits_)]
    return scorer, scorer.sign * np.column_stack(columns).astype(float)


@dataclass(frozen=True)
class Validated:
    """Its folds are fitted only if it turns out to be the result."""

    line: Line
    turn: int
    estimator: Any
    inputs: Snapshot
    merit: float  # higher is better
    evaluate: Callable[[], Evaluation]
    is_search: bool = False


def validated_in(log: Log, unlinked: Sequence[Score]) -> list[Validated]:
    """Of cross-validations, of searches, and of the first metric of each `cross_val_predict`."""
    validations = log.of(CrossValidation)
    found = [
        Validated(each.line, each.turn, each.estimator, each.inputs, merit, partial(_of_validation, each))
        for each in validations
        if each.scores and np.isfinite(merit := float(np.mean(next(iter(each.scores.values())))))
    ]
    found += [
        Validated(
            f.line,
            f.turn,
            f.estimator.estimator,
            f.inputs,
            f.estimator.best_score_,
            partial(_of_search, f),
            True,
        )
        for f in log.of(Fit)
        if f.role == "search" and f.target and has_scores(f.estimator)
    ]
    for each in validations:
        found += islice(_out_of_fold(each, [score for score in unlinked if score.turn > each.turn]), 1)
    return sorted(found, key=lambda each: each.turn)


def has_scores(search: Any) -> bool:
    return all(hasattr(search, name) for name in ("best_score_", "best_params_", "cv_results_", "n_splits_"))


def _of_validation(validation: CrossValidation) -> Evaluation:
    scorer, scores = fold_scores(validation)
    return _evaluation(validation, scorer, float(scores.mean()), _trials(validation, scorer.respond))


def _of_search(fit: Fit) -> Evaluation:
    """Its best candidate's cross-validation, which gave `best_score_`."""
    from sklearn.base import clone, is_classifier
    from sklearn.model_selection import check_cv

    search, target = fit.estimator, fit.target
    assert target is not None
    scorer, scores = search_scores(search)
    try:
        splitter = check_cv(search.cv, target.data, classifier=is_classifier(search))
        folds = list(splitter.split(fit.inputs.data, target.data))
    except ValueError as error:
        raise CannotMeasureError(
            f"The only score is that of a search, whose folds could not be drawn again: {describe(error)} "
            "Score the chosen model on rows that the search has not seen."
        ) from error
    best = clone(search.estimator).set_params(**clone(search.best_params_, safe=False))
    validation = CrossValidation(
        line=fit.line,
        turn=fit.turn,
        name=fit.name,
        estimator=best,
        inputs=fit.inputs,
        target=target,
        folds=folds,
        scoring=search.scoring,
        scores={},
    )
    reported = float(scores[search.best_index_].mean())
    return _evaluation(validation, scorer, reported, _trials(validation, scorer.respond))


def _out_of_fold(validation: CrossValidation, scores: Sequence[Score]) -> Iterator[Validated]:
    """Those of the scores that are of what `cross_val_predict` gave."""
    if validation.output is None:
        return
    for score in (way for each in scores for way in (each, swapped(each))):
        predicted = array_of(score.predicted.data)
        if len(predicted) == validation.output.rows and (
            how := change(array_of(validation.output.data), predicted)
        ):
            _, higher_is_better = ideal(score.function, array_of(score.actual.data), predicted)
            merit = score.value if higher_is_better else -score.value
            evaluate = partial(_of_predictions, validation, score, how)
            yield Validated(score.line, score.turn, validation.estimator, validation.inputs, merit, evaluate)


def _of_predictions(validation: CrossValidation, score: Score, how: Change) -> Evaluation:
    from sklearn.base import is_classifier

    assert validation.output is not None
    output, predicted = array_of(validation.output.data), array_of(score.predicted.data)
    method = "predict"
    if (
        is_classifier(validation.estimator)
        and output.dtype.kind == "f"
        and (output.ndim == 2 or (output % 1).any())
    ):
        is_share = output.ndim == 2 and np.allclose(output.sum(axis=1), 1, atol=1e-4)
        method = "predict_proba" if is_share else "decision_function"
    trials = _trials(validation, lambda model, inputs: how(array_of(getattr(model, method)(inputs))))
    trials = tuple(
        replace(trial, actual=rows_of(score.actual, test), predicted=predicted[test])
        for trial, (_, test) in zip(trials, validation.folds, strict=True)
    )
    found = _evaluation(validation, Scorer(score.name, score.function, 1), score.value, trials)
    return replace(found, line=score.line, last_turn=score.turn, is_pooled=True)


def _evaluation(
    source: CrossValidation, scorer: Scorer, reported: float, trials: Sequence[Trial]
) -> Evaluation:
    from sklearn.base import is_classifier

    actual, predicted = joined([t.actual.data for t in trials]), joined([t.predicted for t in trials])
    perfect, higher_is_better = ideal(scorer.function, actual, predicted)
    found = Evaluation(
        line=source.line,
        metric=scorer.name,
        function=scorer.function,
        higher_is_better=higher_is_better,
        perfect=perfect,
        reported=reported,
        trials=tuple(trials),
        is_classification=is_classifier(source.estimator),
        is_own_metric=scorer.is_known,
        last_turn=source.turn,
    )
    return found if scorer.is_known else replace(found, reported=found.score([t.predicted for t in trials]))


def _trials(validation: CrossValidation, respond: Respond) -> tuple[Trial, ...]:
    from sklearn.base import clone

    def fitted(inputs: Any, target: Any) -> Any:
        with quietly():
            return clone(validation.estimator).fit(inputs, target)

    def trial(train: Ints, test: Ints) -> Trial:
        inputs, target = rows_of(validation.inputs, train), rows_of(validation.target, train)
        tested: Snapshot = rows_of(validation.inputs, test)
        model = fitted(inputs.data, target.data)
        return Trial(
            train=inputs,
            train_target=target,
            test=tested,
            actual=rows_of(validation.target, test),
            predicted=respond(model, tested.data),
            model=model,
            again=lambda inputs, target, test: respond(fitted(inputs, target), test),
            source=validation,
        )

    if not validation.folds:
        raise CannotMeasureError("The folds of the cross-validation were not seen. Give `cv` a splitter.")
    try:
        return tuple(trial(train, test) for train, test in validation.folds)
    except Exception as error:  # The user's model may raise anything.
        raise CannotMeasureError(
            f"The folds of the cross-validation could not be fitted again: {describe(error)} "
            "Score the model on a test split as well."
        ) from error
