"""A booster's copy, with the settings that repeat what its training got through `fit`."""

from typing import Any

from heldout.models.adapter import library
from heldout.models.boosters import booster_of, lightgbm_categorical
from heldout.models.nesting import is_a

# Each library takes a setting under any of several names.
_ROUNDS = {
    *("n_estimators", "iterations", "num_iterations", "num_iteration", "n_iter", "max_iter", "nrounds"),
    *("num_tree", "num_trees", "num_round", "num_rounds", "num_boost_round"),
}
_PATIENCE = {"early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"}
_CATEGORICAL = {
    "categorical_feature",
    "categorical_features",
    "categorical_column",
    "cat_feature",
    "cat_column",
}
_MEAN_OBJECTIVES = ("poisson", "gamma", "tweedie", "regression")
_SEEDS = {"seed", "random_seed", "random_state"}
_LOGGING = {"verbose", "verbosity", "silent", "logging_level", "verbose_eval"}
_CATBOOST_STOPPING = {*_PATIENCE, "od_type", "od_wait", "od_pval", "use_best_model"}
# CatBoost chooses these by the number of rounds.
_CATBOOST_DERIVED = ("learning_rate", "max_ctr_complexity", "leaf_estimation_iterations", "boosting_type")


def booster_copy(given: Any, fitted: Any, seed: int | None) -> Any:
    """An unfitted copy of `given`. `fitted` is what the user's training made of it, if anything.

    The rows that stopped that training early are gone, so the copy trains for the rounds that were kept.
    """
    from sklearn.base import clone

    if library(given) == "catboost":
        return type(given)(**_catboost_settings(given, fitted))
    fresh = clone(given)
    settings = fresh.get_params()
    if seed is not None and all(settings.get(name) is None for name in _SEEDS):
        fresh.set_params(random_state=seed)
    if fitted is not None and (rounds := kept_rounds(fitted)):
        fresh.set_params(**dict.fromkeys(_ROUNDS & set(settings), rounds))
        fresh.set_params(**dict.fromkeys(_PATIENCE & set(settings)))
        if callbacks := settings.get("callbacks"):
            fresh.set_params(callbacks=[each for each in callbacks if not is_a(each, "EarlyStopping")])
    if library(given) == "lightgbm":
        if not _LOGGING & set(settings):
            fresh.set_params(verbose=-1)
        # As a setting it reaches a booster wherever that sits, which an argument of `fit` does not.
        categorical = [] if fitted is None else lightgbm_categorical(fitted.booster_)
        if categorical and not _CATEGORICAL & set(settings) and not fitted.booster_.pandas_categorical:
            fresh.set_params(categorical_column=categorical)
    return fresh


def kept_rounds(fitted: Any) -> int | None:
    """If its settings do not tell: it watched other rows to know when to stop, or went on from another model."""
    if library(fitted) == "catboost":
        return None if fitted.get_best_iteration() is None else int(fitted.tree_count_)
    booster = booster_of(fitted)
    if library(fitted) == "lightgbm":
        trained, planned = booster.current_iteration(), booster.params["num_iterations"]
        return int(fitted.best_iteration_) or (trained if trained > planned else None)
    trained = int(booster.num_boosted_rounds())
    if hasattr(fitted, "best_iteration") and fitted.booster != "gblinear":  # which predicts with every round
        return int(fitted.best_iteration) + 1
    is_other = hasattr(fitted, "best_iteration") or trained != fitted.get_num_boosting_rounds()
    return trained if is_other else None


def fit_arguments(fitted: Any) -> dict[str, Any]:
    """Those that said which columns are categories."""
    if library(fitted) == "catboost":
        kinds = {
            "cat_features": fitted.get_cat_feature_indices(),
            "text_features": fitted.get_text_feature_indices(),
            "embedding_features": fitted.get_embedding_feature_indices(),
        }
        return {name: at for name, at in kinds.items() if at and name not in fitted.get_params()}
    # LightGBM would otherwise take just the frame's unordered categories.
    if library(fitted) == "lightgbm" and fitted.booster_.pandas_categorical:
        return {"categorical_feature": lightgbm_categorical(fitted.booster_)}
    return {}


def had_offset(fitted: Any) -> bool:
    """Given `init_score`, LightGBM does not put the target's mean into its first tree. The others leave no trace."""
    if library(fitted) != "lightgbm":
        return False
    settings = fitted.booster_.params
    starts_at_mean = settings.get("objective") in _MEAN_OBJECTIVES and settings.get(
        "boost_from_average", True
    )
    if not starts_at_mean or settings.get("boosting", fitted.boosting_type) != "gbdt":
        return False
    return bool(fitted.booster_.dump_model(num_iteration=1)["tree_info"][0]["shrinkage"] != 1)


def has_lost_settings(fitted: Any) -> bool:
    """XGBoost's `load_model` restores the trees and the starting score, but not how they were grown."""
    return (
        library(fitted) == "xgboost"
        and isinstance(fitted.base_score, str | list)
        and all(getattr(fitted, name) is None for name in ("n_estimators", "learning_rate", "max_depth"))
    )


def _catboost_settings(given: Any, fitted: Any) -> dict[str, Any]:
    settings: dict[str, Any] = given.get_params() | {"allow_writing_files": False}
    if not _LOGGING & set(settings):
        settings["verbose"] = False
    if fitted is not None:
        used = fitted.get_all_params()
        # One that was loaded from a file no longer knows its best round.
        if kept_rounds(fitted) or used.get("use_best_model") or fitted.tree_count_ != used["iterations"]:
            dropped = {*_ROUNDS, *_CATBOOST_STOPPING, "eta"}
            settings = {name: value for name, value in settings.items() if name not in dropped}
            settings |= {name: used[name] for name in _CATBOOST_DERIVED if name in used}
            settings["iterations"] = fitted.tree_count_
    return settings
