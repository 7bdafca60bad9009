"""scikit-learn's `scoring`, and how little it needs to know: the model, its predictions or their errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names

from heldout._arrays import Floats
from heldout.importance.columnwise import sklearn_class
from heldout.importance.swaps import copy_of
from heldout.schema.exceptions import HeldoutError, suggestion

Scores = dict[str | None, Any]
"""By the metric's name, or under None if there is only one. Each is a number, or an array of them."""

_OF_SQUARES = ("r2", "neg_mean_squared_error", "neg_root_mean_squared_error")


class ArgumentError(HeldoutError, ValueError, TypeError):
    """Code that catches scikit-learn's errors for a bad argument catches this too."""


class Scoring:
    def __init__(self, estimator: Any, scoring: Any, target: Any, weights: Floats | None) -> None:
        self.metrics = _by_name(_own_metric(estimator) if scoring is None else scoring)
        for metric in self.metrics.values():
            if isinstance(metric, str) and metric not in (known := get_scorer_names()):
                raise ArgumentError(f"There is no `scoring` '{metric}'. {suggestion(metric, known)}")
        try:
            self._scorer = check_scoring(estimator, scoring)
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"Cannot score with `scoring` {scoring!r}. {error}") from error
        self.target, self._options = target, {} if weights is None else {"sample_weight": weights}
        self.weights, values = weights, np.asarray(target)
        is_numbers = values.dtype.kind in "fiu" and values.ndim > 0 and values.size == len(values)
        self.actual: Floats = values.astype(np.float64).ravel() if is_numbers else np.empty(0)
        self.needs_model = (
            not is_numbers
            or not np.isfinite(self.actual).all()
            or hasattr(estimator, "classes_")
            or not all(map(_reads_only_predictions, self.metrics.values()))
        )
        self._variance = 0.0 if self.needs_model else _variance(self.actual, weights)
        self.needs_only_squares = self._variance > 0 and all(
            metric in _OF_SQUARES for metric in self.metrics.values()
        )

    def of_model(self, estimator: Any, data: Any) -> Scores:
        scores = self._scorer(estimator, data, self.target, **self._options)
        return scores if isinstance(scores, dict) else {None: scores}

    def of_predictions(self, predictions: Floats) -> Scores:
        """Unless it `needs_model`."""
        if self.needs_only_squares:
            return self.of_squares(np.average((predictions - self.actual) ** 2, weights=self.weights))
        return {name: self.one_of_predictions(name, predictions) for name in self.metrics}

    def one_of_predictions(self, name: str | None, predictions: Any) -> Any:
        """One metric that reads only what `predict` gives."""
        return get_scorer(self.metrics[name])(_Echo(), predictions, self.target, **self._options)

    def is_content_with(self, predictions: Floats, estimator: Any, data: Any) -> bool:
        """A metric of the user's own may depend on the shape or type that the model's predictions have."""
        if all(isinstance(metric, str) for metric in self.metrics.values()):
            return True
        expected = self.of_model(estimator, copy_of(data))
        try:
            found = self.of_predictions(predictions.copy())
        except Exception:  # it has just worked with the model itself
            return False
        return all(np.allclose(found[name], score, rtol=1e-6, atol=0) for name, score in expected.items())

    def of_squares(self, mean_square: Any) -> Scores:
        """If it `needs_only_squares`."""
        scores = (1 - mean_square / self._variance, -mean_square, -np.sqrt(np.maximum(mean_square, 0)))
        return {name: scores[_OF_SQUARES.index(metric)] for name, metric in self.metrics.items()}


class _Echo:
    """Hands a scorer predictions that are already made."""

    def predict(self, predictions: Floats) -> Floats:
        return predictions

    def __sklearn_tags__(self) -> Any:
        from sklearn.dummy import DummyRegressor

        return DummyRegressor().__sklearn_tags__()


def _by_name(scoring: Any) -> Mapping[str | None, Any]:
    if isinstance(scoring, list | tuple | set):
        return {str(name): name for name in scoring}
    return scoring if isinstance(scoring, dict) else {None: scoring}


def _own_metric(estimator: Any) -> str | None:
    """What its `score` method computes, where that is known."""
    if sklearn_class(estimator) == "Pipeline":
        return _own_metric(estimator.steps[-1][1])
    if sklearn_class(estimator).endswith("SearchCV") and hasattr(estimator, "best_estimator_"):
        if estimator.scoring is None:
            return _own_metric(estimator.best_estimator_)
        return estimator.scoring if isinstance(estimator.scoring, str) else None
    method = getattr(getattr(estimator, "score", None), "__func__", None)
    return {RegressorMixin.score: "r2", ClassifierMixin.score: "accuracy"}.get(method)


def is_of_calls(metric: Any) -> bool:
    """One of scikit-learn's own, by name, that reads only what `predict` gives."""
    return isinstance(metric, str) and _reads_only_predictions(metric)


def _reads_only_predictions(metric: Any) -> bool:
    scorer = get_scorer(metric) if isinstance(metric, str) else metric
    return sklearn_class(scorer) == "_Scorer" and scorer._response_method == "predict"


def _variance(actual: Floats, weights: Floats | None) -> float:
    return float(np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights))
