"""Whether a user's model predicts classes or numbers, as far as it says."""

from typing import Any

from heldout.models.adapter import library
from heldout.models.boosters import booster_form, is_bare
from heldout.models.nesting import is_a, layers
from heldout.models.statistical import has_classes

_OF_CLASSIFIERS = ("predict_proba", "decision_function")


def classifies(model: Any) -> bool:
    """False for a function, which does not say."""
    if is_method(model):
        return model.__name__ in _OF_CLASSIFIERS or classifies(model.__self__)
    if isinstance(model, type):
        return False
    if library(model) == "statsmodels":
        return has_classes(model)
    if is_bare(model):
        return booster_form(model) is not None
    last = layers(model)[-1]
    return kind == "classifier" if (kind := _declared_kind(last)) else hasattr(last, "predict_proba")


def only_classifies(model: Any) -> bool:
    """The probabilities of a binomial GLM are also its estimates of an amount, so it leaves the task open."""
    owner = model.__self__ if is_method(model) else model
    return classifies(model) and not (library(owner) == "statsmodels" and hasattr(owner, "family"))


def is_regressor(model: Any) -> bool:
    last = layers(model)[-1]
    return not classifies(model) if library(last) else _declared_kind(last) == "regressor"


def is_method(model: Any) -> bool:
    """Such as `model.predict`."""
    return hasattr(model, "__self__") and getattr(model, "__name__", "") in ("predict", *_OF_CLASSIFIERS)


def _declared_kind(model: Any) -> str | None:
    if hasattr(model, "__sklearn_tags__") and is_a(model, "BaseEstimator"):
        kind: str | None = model.__sklearn_tags__().estimator_type
        return kind or getattr(model, "_estimator_type", None)
    return getattr(model, "_estimator_type", None)
