"""Estimators in scikit-learn's style: `fit` and `predict`, alone or nested in one another."""

from collections import UserList
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.models import boosters, refits
from heldout.models.adapter import Adapter, Needs, Training, library
from heldout.models.nesting import final_estimator, is_a, parts, readers


class Estimator(Adapter):
    def __init__(self, model: Any, *, original: Any = None) -> None:
        """`original` is the user's own object, if `model` is a refit of it."""
        self.is_fitted = original is not None or refits.is_fitted(model)
        self.original = model if original is None else original
        super().__init__(model, lambda data: model.predict(data), _needs(model, self.is_fitted))
        last = final_estimator(model)
        boosters.check_objective(last)
        self.can_refit = refits.can_refit(self.original)
        self.takes_weights = refits.takes_weights(self.original)
        self.may_be_linear = hasattr(last, "coef_")

    def fit(self, data: Any, training: Training) -> Adapter:
        return Estimator(refits.refit(self.original, data, training), original=self.original)


def declared_needs(model: Any) -> Needs:
    """From the attributes in which scikit-learn records what `fit` saw."""
    if (names := getattr(model, "feature_names_in_", None)) is not None:
        return Needs(tuple(map(str, names)))
    return Needs(count=getattr(model, "n_features_in_", None))


def _needs(model: Any, is_fitted: bool) -> Needs:
    firsts = readers(model)
    each = [_fitted_needs(first) if is_fitted else _unfitted_needs(first) for first in firsts]
    # LightGBM's names are not quite the user's, so another member's are better.
    needs = min(each, key=lambda needs: (needs.names is None, needs.underscores))
    return replace(
        needs,
        ignored=frozenset.intersection(*(needs.ignored for needs in each)),
        pandas=any(needs.pandas for needs in each),
        categories=any(needs.categories for needs in each),
        reads_text=is_fitted or any(map(_may_read_text, parts(model))),
        runs_own_code=any(map(_runs_own_code, parts(model))),
        # Each of these fails on some PyArrow tables.
        reads_arrow=not any(library(first) or is_a(first, "ColumnTransformer") for first in firsts),
    )


def _fitted_needs(first: Any) -> Needs:
    if library(first):
        return boosters.booster_needs(first)
    needs = declared_needs(first)
    if needs.names and is_a(first, "ColumnTransformer"):
        return Needs(needs.names, ignored=_ignored(first, needs.names))
    if needs.names and (mask := getattr(first, "is_categorical_", None)) is not None:
        return Needs(needs.names, categories=True, categorical=frozenset(np.flatnonzero(mask).tolist()))
    return needs


def _unfitted_needs(first: Any) -> Needs:
    categories = library(first) in ("lightgbm", "xgboost") or is_a(first, "BaseHistGradientBoosting")
    # LightGBM reads categories only from pandas. Those of a Polars frame can end the process.
    pandas = boosters.needs_pandas(first) or library(first) == "lightgbm"
    return Needs(pandas=pandas, categories=categories)


def _may_read_text(part: Any) -> bool:
    if library(part) == "catboost":
        return bool({"cat_features", "text_features"} & set(part.get_params()))
    return _runs_own_code(part) or is_a(part, "ColumnTransformer", "TargetEncoder")


def _runs_own_code(part: Any) -> bool:
    if not hasattr(part, "fit") or library(part):
        return False
    return not type(part).__module__.startswith("sklearn.") or is_a(part, "FunctionTransformer")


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
