"""Estimators within estimators: pipelines, searches, transformed targets, votes and stacks."""

from collections.abc import Iterator
from typing import Any


def is_a(model: Any, *class_names: str) -> bool:
    """By name, which imports nothing and also knows the subclasses in other libraries."""
    return any(kind.__name__ in class_names for kind in type(model).__mro__)


def inner(model: Any, step: int) -> Any:
    """The estimator that this one wraps: of a pipeline, the first (0) or last (-1) step. Else None."""
    if is_a(model, "Pipeline"):
        return [part for _, part in model.steps if part not in (None, "passthrough")][step]
    if is_a(model, "TransformedTargetRegressor"):
        return getattr(model, "regressor_", model.regressor)
    if is_a(model, "BaseSearchCV"):
        return getattr(model, "best_estimator_", model.estimator)
    return None


def spine(model: Any, step: int = -1) -> list[Any]:
    """Itself, the estimator that it wraps, and so on."""
    within = inner(model, step)
    return [model] if within is None else [model, *spine(within, step)]


def final_estimator(model: Any) -> Any:
    """The one that predicts, within any pipeline or search."""
    return spine(model)[-1]


def members(model: Any) -> list[Any]:
    """Of a vote or a stack, the fitted ones if there are any."""
    if not is_a(model, "_BaseVoting", "_BaseStacking"):
        return []
    return list(getattr(model, "estimators_", [each for _, each in model.estimators if each != "drop"]))


def wrapped(model: Any) -> list[Any]:
    """The estimator within one that only reworks its answers: a fitted copy, if there is any."""
    if is_a(model, "FrozenEstimator"):
        return [model.estimator]
    if is_a(model, "CalibratedClassifierCV"):
        within = getattr(model, "calibrated_classifiers_", [model])[0].estimator
    elif is_a(model, "BaseThresholdClassifier"):
        within = getattr(model, "estimator_", model.estimator)
    elif is_a(model, "OneVsRestClassifier", "OneVsOneClassifier"):
        within = getattr(model, "estimators_", [model.estimator])[0]
    else:
        within = None
    return [] if within is None else [within]


def layers(model: Any) -> list[Any]:
    """Its spine, which here goes on into a frozen estimator."""
    *outer, last = spine(model)
    return [*outer, last, *(layers(last.estimator) if is_a(last, "FrozenEstimator") else [])]


def readers(model: Any) -> list[Any]:
    """The estimators that get the input as it is given."""
    first = spine(model, 0)[-1]
    within = wrapped(first) or members(first)
    return [reader for each in within for reader in readers(each)] or [first]


def parts(model: Any) -> Iterator[Any]:
    """Itself, and every setting of it and of the estimators within it."""
    yield model
    if hasattr(model, "get_params"):
        yield from (part for part in model.get_params(deep=True).values() if not isinstance(part, type))
