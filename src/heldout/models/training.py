"""What a user's fitted model tells of its training, and how to train it again with other luck."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from heldout.models.adapter import library
from heldout.models.boosters import booster_of
from heldout.models.kinds import classifies
from heldout.models.model import Model
from heldout.models.nesting import final_estimator, is_a, wrapped
from heldout.models.refits import refit_notes
from heldout.models.scales import Rescaled
from heldout.models.user import UserModel


def reseeded(model: Model, seed: int) -> Model:
    """Its refits get this seed wherever the user has fixed none."""
    if isinstance(model, Rescaled):
        return replace(model, inner=reseeded(model.inner, seed))
    return replace(model, seed=seed, other_luck=True) if isinstance(model, UserModel) else model


def handling_notes(model: Model, *, stands: bool) -> list[str]:
    """What had to be decided in feeding, refitting and reading a user's model, once it has predicted."""
    if not isinstance(model, UserModel):
        return []
    own = model.feed.notes if stands else refit_notes(model.adapter.model, model.groups is not None)
    return [*model.adapter.notes, *own, *sorted(model.output_notes)]


def stated_rows(model: Model) -> float | None:
    """The rows, or their weight, that its first tree or its kernel saw. Subsampling makes that a fixed share."""
    inner = model.inner if isinstance(model, Rescaled) else model
    if isinstance(inner, UserModel):
        # Most kinds of model keep no such thing.
        with suppress(AssertionError, AttributeError, LookupError, TypeError):
            return float(_rows_of(final_estimator(inner.adapter.model))) or None
    return None


def _rows_of(model: Any) -> Any:
    if library(model) == "lightgbm":
        first = booster_of(model).dump_model(num_iteration=1)["tree_info"][0]
        return first["tree_structure"]["internal_count"]
    if library(model) == "xgboost":
        if classifies(model):  # Its `cover` adds up the loss's curvature, which for classes is no count.
            return 0
        return json.loads(booster_of(model).get_dump(with_stats=True, dump_format="json")[0])["cover"]
    if _weighs_classes(model):
        return 0
    if library(model) == "catboost":
        return model.get_leaf_weights()[: model.get_tree_leaf_counts()[0]].sum()
    if is_a(model, "FrozenEstimator", "FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        return _rows_of(final_estimator(wrapped(model)[0]))
    if is_a(model, "OneVsOneClassifier"):  # Each of its parts saw two classes.
        return 0
    if hasattr(model, "class_count_"):  # naive Bayes
        return model.class_count_.sum()
    if hasattr(model, "estimators_"):
        first = model.estimators_[0]
        return _rows_of(final_estimator(first[0] if isinstance(first, np.ndarray) else first))
    if hasattr(model, "tree_"):
        return model.tree_.weighted_n_node_samples[0]
    if hasattr(model, "_predictors"):
        return model._predictors[0][0].nodes["count"][0]
    return model.shape_fit_[0] if hasattr(model, "shape_fit_") else model.n_samples_fit_


def _weighs_classes(model: Any) -> bool:
    """Then what it adds up is not its rows."""
    if library(model) == "catboost":
        return any(weight != 1 for weight in model.get_all_params().get("class_weights", ()))
    return isinstance(getattr(model, "class_weight", None), dict)
