"""What LightGBM, XGBoost and CatBoost remember about their training, and how to repeat it."""

import json
import re
import sys
from dataclasses import replace
from typing import Any

from heldout.models.adapter import Adapter, Needs, classifier_error, library

_CLASSIFYING = ("binary", "multi")  # how the names of such objectives begin
_CATBOOST_LOGGING = {"verbose", "silent", "logging_level", "verbose_eval"}
_CATBOOST_ROUNDS = {"iterations", "n_estimators", "num_boost_round", "num_trees"}
_FIRST_TO_READ_POLARS = {"lightgbm": (4, 7), "xgboost": (3, 1), "catboost": (1, 2, 9)}


def bare_booster(booster: Any) -> Adapter:
    """A booster without its estimator, and so without all that it would take to train it again."""
    predict = booster.predict
    if library(booster) == "lightgbm":
        classifies = str(_lightgbm_settings(booster).get("objective")).startswith(_CLASSIFYING)
    elif library(booster) == "xgboost":
        objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
        classifies = objective.startswith(_CLASSIFYING)
        # Stop where its estimator would, if training stopped early.
        rounds = int(booster.attr("best_iteration") or -1) + 1

        def predict(data: Any) -> Any:
            return booster.inplace_predict(data, iteration_range=(0, rounds))
    else:
        classifies = len(booster.classes_) > 0
    if classifies:
        raise classifier_error(type(booster).__name__)
    return Adapter(booster, predict, booster_needs(booster))


def needs_pandas(model: Any) -> bool:
    """Whether it is a booster from before its library read Polars frames."""
    if (name := library(model)) not in _FIRST_TO_READ_POLARS:
        return False
    version = tuple(map(int, re.findall(r"\d+", sys.modules[name].__version__)))
    return version < _FIRST_TO_READ_POLARS[name]


def booster_needs(model: Any) -> Needs:
    """Of a fitted booster, or of the estimator around one."""
    needs = _recorded_needs(model)
    return replace(needs, pandas=True) if needs.names and needs_pandas(model) else needs


def _recorded_needs(model: Any) -> Needs:
    if library(model) == "lightgbm":
        booster = getattr(model, "booster_", model)
        names = tuple(booster.feature_name())
        if names == tuple(f"Column_{at}" for at in range(len(names))):
            return Needs(count=len(names))
        # It keeps the training levels of pandas categories, and maps others onto them by value.
        has_levels = bool(booster.pandas_categorical)
        categorical = frozenset(_lightgbm_categorical(booster))
        if len(categorical) > len(booster.pandas_categorical or ()):  # some were plain codes
            categorical = frozenset()
        return Needs(
            names, underscores=True, pandas=has_levels, categories=has_levels, categorical=categorical
        )
    if library(model) == "xgboost":
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        if not booster.feature_names:
            return Needs(count=booster.num_features())
        categorical = frozenset(at for at, kind in enumerate(booster.feature_types or ()) if kind == "c")
        by_code = bool(categorical) and not _xgboost_kept_levels(booster)
        return Needs(
            tuple(booster.feature_names),
            categories=bool(categorical),
            categorical=categorical,
            by_code=by_code,
        )
    names = tuple(model.feature_names_)
    return Needs(count=len(names)) if names == tuple(map(str, range(len(names)))) else Needs(names)


def catboost_clone(model: Any) -> Any:
    """scikit-learn's `clone` refuses one with `cat_features`, and would lose those given to `fit`."""
    settings = model.get_params()
    if model.is_fitted():
        settings = {name: value for name, value in settings.items() if name not in _CATBOOST_ROUNDS}
        settings["iterations"] = model.tree_count_
        settings["cat_features"] = model.get_cat_feature_indices() or None
        settings["text_features"] = model.get_text_feature_indices() or None
        settings.pop("use_best_model", None)
        if model.get_best_iteration() is not None and "eta" not in settings:
            settings["learning_rate"] = model.learning_rate_  # its default depends on the rounds
    return type(model)(**settings)


def repeat_training(fitted: Any, clone: Any) -> dict[str, Any]:
    """Give `clone` what `fitted` got through `fit`. Returns the arguments that only `fit` takes.

    The rows that stopped its training early are gone, so the clone trains for as many rounds as were kept.
    """
    if library(fitted) == "xgboost" and hasattr(fitted, "best_iteration"):
        clone.set_params(n_estimators=fitted.best_iteration + 1, early_stopping_rounds=None, callbacks=None)
    if library(fitted) == "lightgbm":
        if fitted.best_iteration_:
            stopping = {name: None for name in clone.get_params() if name.startswith("early_stopping")}
            clone.set_params(n_estimators=fitted.best_iteration_, **stopping)
        if categorical := _lightgbm_categorical(fitted.booster_):
            return {"categorical_feature": categorical}
    return {}


def hush(clone: Any) -> None:
    """Keep a clone's training out of the report's output and out of the working folder."""
    if library(clone) == "lightgbm" and not {"verbose", "verbosity"} & set(clone.get_params()):
        clone.set_params(verbose=-1)
    if library(clone) == "catboost":
        clone.set_params(allow_writing_files=False)
        if not _CATBOOST_LOGGING & set(clone.get_params()):
            clone.set_params(verbose=False)


def _xgboost_kept_levels(booster: Any) -> bool:
    """A model that was trained before version 3.1 has none, whichever version loads it."""
    return hasattr(booster, "get_categories") and not booster.get_categories().empty()


def _lightgbm_settings(booster: Any) -> Any:
    """LightGBM 4.6 leaves `params` empty in a booster that it read from a string."""
    return booster.params or booster._get_loaded_param()


def _lightgbm_categorical(booster: Any) -> list[int]:
    settings = _lightgbm_settings(booster)
    given = settings.get("categorical_column") or settings.get("categorical_feature") or ()
    return [at for at in given if isinstance(at, int)]
