"""Estimators in scikit-learn's style: `fit` and `predict`, alone or nested in one another."""

import copy
import inspect
from collections import UserList
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.models import boosters
from heldout.models.adapter import Adapter, Needs, classifier_error, library


class Estimator(Adapter):
    def __init__(self, model: Any, *, is_fitted: bool | None = None) -> None:
        self.is_fitted = _is_fitted(model) if is_fitted is None else is_fitted
        needs = _fitted_needs(model) if self.is_fitted else _unfitted_needs(model)
        needs = replace(needs, reads_arrow=_reads_arrow(model))
        super().__init__(model, lambda data: model.predict(data), needs)  # some gain `predict` in fitting
        last = _innermost(model, -1)
        if _classifies(last):
            raise classifier_error(type(last).__name__)
        # A frozen estimator ignores `fit`, so a "fresh" copy would still know the test rows.
        self.can_refit = not _is_a(last, "FrozenEstimator")
        self.takes_weights = _weight_argument(model) is not None
        self.may_be_linear = hasattr(last, "coef_")

    def fit(self, data: Any, target: Floats, weights: Floats | None, seed: int) -> Adapter:
        from sklearn import config_context

        fresh = _clone(self.model)
        arguments = boosters.repeat_training(self.model, fresh) if self.is_fitted else {}
        for part in _parts(fresh):
            boosters.hush(part)
            # Splitters take a seed only if they shuffle.
            if getattr(part, "random_state", 0) is None and not _is_unshuffled_splitter(part):
                part.random_state = seed
        if weights is not None and (argument := _weight_argument(fresh)):
            arguments[argument] = weights.copy()
        with config_context(enable_metadata_routing=False):
            fresh.fit(data, target.copy(), **arguments)
        return Estimator(fresh, is_fitted=True)


def declared_needs(model: Any) -> Needs:
    """From the attributes in which scikit-learn records what `fit` saw."""
    if (names := getattr(model, "feature_names_in_", None)) is not None:
        return Needs(tuple(map(str, names)))
    return Needs(count=getattr(model, "n_features_in_", None))


def _clone(model: Any) -> Any:
    from sklearn.base import clone

    if library(model) == "catboost":
        return boosters.catboost_clone(model)
    if _is_a(model, "Pipeline"):  # step by step, since the last may be CatBoost's
        pipeline = copy.copy(model)
        pipeline.steps = [(name, _clone(step)) for name, step in model.steps]
        return pipeline
    return clone(model, safe=False)


def _fitted_needs(model: Any) -> Needs:
    first = _innermost(model, 0)
    if library(first):
        return boosters.booster_needs(first)
    needs = declared_needs(first)
    if needs.names and _is_a(first, "ColumnTransformer"):
        return Needs(needs.names, ignored=_ignored(first, needs.names))
    if needs.names and (mask := getattr(first, "is_categorical_", None)) is not None:
        return Needs(needs.names, categories=True, categorical=frozenset(np.flatnonzero(mask).tolist()))
    return needs


def _unfitted_needs(model: Any) -> Needs:
    first = _innermost(model, 0)
    categories = library(first) in ("lightgbm", "xgboost") or _is_a(first, "HistGradientBoostingRegressor")
    reads_text = any(map(_may_read_text, _parts(model)))
    return Needs(reads_text=reads_text, pandas=boosters.needs_pandas(first), categories=categories)


def _reads_arrow(model: Any) -> bool:
    """scikit-learn 1.6 cannot pick columns from a PyArrow table."""
    import sklearn

    return not (sklearn.__version__.startswith("1.6.") and _is_a(_innermost(model, 0), "ColumnTransformer"))


def _may_read_text(part: Any) -> bool:
    if library(part) == "catboost":
        return bool({"cat_features", "text_features"} & set(part.get_params()))
    if not hasattr(part, "fit") or library(part):
        return False
    is_own = not type(part).__module__.startswith("sklearn.")
    return is_own or _is_a(part, "ColumnTransformer", "FunctionTransformer", "TargetEncoder")


def _ignored(transformer: Any, names: tuple[str, ...]) -> frozenset[str]:
    """The columns that a fitted ColumnTransformer passes to none of its parts."""
    read: set[str] = set()
    for _, part, selection in transformer.transformers_:
        if part == "drop":
            continue
        if isinstance(selection, slice) or callable(selection):
            return frozenset()
        # scikit-learn 1.6 wraps the remainder in a list that warns when it is read.
        chosen = np.atleast_1d(selection.data if isinstance(selection, UserList) else selection)
        if len(chosen):
            read.update(chosen if chosen.dtype.kind in "OU" else np.array(names)[chosen])
    return frozenset(names) - read


def _inner(model: Any, step: int) -> Any:
    """The estimator that this one wraps: of a pipeline, the first (0) or last (-1) step. Else None."""
    if _is_a(model, "Pipeline"):
        return [part for _, part in model.steps if part not in (None, "passthrough")][step]
    if _is_a(model, "TransformedTargetRegressor"):
        return getattr(model, "regressor_", model.regressor)
    if _is_a(model, "BaseSearchCV"):
        return getattr(model, "best_estimator_", model.estimator)
    return None


def _innermost(model: Any, step: int) -> Any:
    inner = _inner(model, step)
    return model if inner is None else _innermost(inner, step)


def final_estimator(model: Any) -> Any:
    """The one that predicts, within any pipeline or search."""
    return _innermost(model, -1)


def _parts(model: Any) -> Iterator[Any]:
    """Itself, and every setting of it and of the estimators within it."""
    yield model
    if hasattr(model, "get_params"):
        yield from (part for part in model.get_params(deep=True).values() if not isinstance(part, type))


def _weight_argument(model: Any) -> str | None:
    """The name under which `fit` takes row weights."""
    if (inner := _inner(model, -1)) is not None:
        argument = _weight_argument(inner)
        return f"{model.steps[-1][0]}__{argument}" if argument and _is_a(model, "Pipeline") else argument
    if _is_a(model, "VotingRegressor", "StackingRegressor"):
        members = [member for _, member in model.estimators if member != "drop"]
        takes = all(_weight_argument(member) == "sample_weight" for member in members)
    elif _is_a(model, "TransformedTargetRegressor"):  # around its default, a linear regression
        takes = True
    else:
        takes = "sample_weight" in inspect.signature(model.fit).parameters
    return "sample_weight" if takes else None


def _is_fitted(model: Any) -> bool:
    """When in doubt it is not: a needless refit is harmless, and an unfitted model's output is not."""
    last = _innermost(model, -1) if _is_a(model, "Pipeline") else model
    if library(last) == "catboost":
        return bool(last.is_fitted())
    if hasattr(last, "__sklearn_is_fitted__"):
        return bool(last.__sklearn_is_fitted__())
    learned = getattr(last, "__dict__", {}).items()
    return any(
        name.endswith("_") and not name.startswith("__") and value is not None for name, value in learned
    )


def _classifies(model: Any) -> bool:
    if hasattr(model, "__sklearn_tags__") and _is_a(model, "BaseEstimator"):
        return bool(model.__sklearn_tags__().estimator_type == "classifier")
    return hasattr(model, "predict_proba")


def _is_unshuffled_splitter(part: Any) -> bool:
    return hasattr(part, "get_n_splits") and not getattr(part, "shuffle", True)


def _is_a(model: Any, *class_names: str) -> bool:
    """By name, which imports nothing and also knows the subclasses in other libraries."""
    return any(kind.__name__ in class_names for kind in type(model).__mro__)
