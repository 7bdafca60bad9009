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
    wrapped = inner(model, step)
    return [model] if wrapped is None else [model, *spine(wrapped, step)]


def final_estimator(model: Any) -> Any:
    """The one that predicts, within any pipeline or search."""
    return spine(model)[-1]


def members(model: Any) -> list[Any]:
    """Of a vote or a stack, the fitted ones if there are any."""
    if not is_a(model, "VotingRegressor", "StackingRegressor"):
        return []
    return list(getattr(model, "estimators_", [each for _, each in model.estimators if each != "drop"]))


def readers(model: Any) -> list[Any]:
    """The estimators that get the input as it is given."""
    first = spine(model, 0)[-1]
    within = [first.estimator] if is_a(first, "FrozenEstimator") else members(first)
    return [reader for each in within for reader in readers(each)] or [first]


def parts(model: Any) -> Iterator[Any]:
    """Itself, and every setting of it and of the estimators within it."""
    yield model
    if hasattr(model, "get_params"):
        yield from (part for part in model.get_params(deep=True).values() if not isinstance(part, type))
