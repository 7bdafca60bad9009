"""What LightGBM, XGBoost and CatBoost know about their input, and what their predictions mean."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from heldout.models.adapter import Adapter, Needs, library
from heldout.schema.exceptions import HeldoutError
from heldout.schema.terms import Form

# How the names of objectives begin.
_CLASSIFYING = ("binary", "multi")
_OTHER_FORMS: dict[str, Form] = {
    "binary:logitraw": "scores",
    "binary:hinge": "labels",
    "multi:softmax": "labels",
    "multiclassova": "scores",  # its probabilities do not sum to 1
}
_RANKING = (
    "rank",
    "lambdarank",
    "xendcg",
    "survival:cox",
    "YetiRank",
    "PairLogit",
    "LambdaMart",
    "Stochastic",
)
_CATBOOST_LOGARITHMIC = ("Poisson", "Tweedie")
_FIRST_TO_READ_POLARS = {"lightgbm": (4, 7), "xgboost": (3, 1)}


def bare_booster(booster: Any) -> Adapter:
    """A booster without its estimator, and so without all that it would take to train it again."""
    name, predict, notes = type(booster).__name__, booster.predict, []
    if library(booster) == "catboost" and not booster.is_fitted():
        raise HeldoutError(f"The model {name} is not fitted. Fit it, or give a CatBoostRegressor.")
    check_objective(booster)
    form = booster_form(booster)
    if library(booster) == "xgboost":
        predict = _xgboost_predict(booster)
    if library(booster) == "catboost":
        if form:
            predict = partial(booster.predict, prediction_type="Probability")
        elif objective(booster).startswith(_CATBOOST_LOGARITHMIC):
            predict = partial(booster.predict, prediction_type="Exponent")
            notes.append("The model's loss has a log link, so it predicts as a CatBoostRegressor would.")
    adapter = Adapter(
        booster, predict, replace(booster_needs(booster), runs_own_code=False, reads_arrow=False)
    )
    adapter.notes, adapter.form = tuple(notes), form
    return adapter


def is_bare(model: Any) -> bool:
    return bool(library(model)) and type(model).__name__ in ("Booster", "CatBoost")


def booster_form(booster: Any) -> Form | None:
    """What a bare one predicts, if it is a classifier."""
    if library(booster) == "catboost":
        is_classifier = booster.is_fitted() and (
            len(booster.classes_) or objective(booster) == "CrossEntropy"
        )
        return "probabilities" if is_classifier else None
    if library(booster) == "xgboost" and "regressor" in (booster.attr("scikit_learn") or ""):
        return None
    loss = objective(booster)
    return _OTHER_FORMS.get(loss, "probabilities") if loss.startswith(_CLASSIFYING) else None


def objective(model: Any) -> str:
    """Of a booster, or of an estimator whether fitted or not. Empty for any other model."""
    if library(model) == "catboost":
        settings = model.get_all_params() if model.is_fitted() else model.get_params()
        return str(settings.get("objective") or settings.get("loss_function"))
    if library(model) and hasattr(model, "get_params"):
        return str(model.objective or "rank" * type(model).__name__.endswith("Ranker"))
    if library(model) == "lightgbm":
        return str(lightgbm_settings(model).get("objective"))
    if library(model) == "xgboost":
        return str(json.loads(model.save_config())["learner"]["objective"]["name"])
    return ""


def check_objective(model: Any) -> None:
    if objective(model).startswith(_RANKING):
        raise HeldoutError(
            f"The model {type(model).__name__} only ranks rows, so its scores are not in the target's unit. "
            "Give a `model` that predicts the target."
        )


def _xgboost_predict(booster: Any) -> Callable[[Any], Any]:
    """As its estimator's does."""
    import xgboost

    if json.loads(booster.save_config())["learner"]["gradient_booster"]["name"] == "gblinear":
        return lambda data: booster.predict(xgboost.DMatrix(data))
    rounds = int(booster.attr("best_iteration") or -1) + 1
    return partial(booster.inplace_predict, iteration_range=(0, rounds))


def needs_pandas(model: Any) -> bool:
    """Whether it is a booster that cannot be given a Polars frame. Some columns of one crash CatBoost."""
    if (name := library(model)) not in _FIRST_TO_READ_POLARS:
        return name == "catboost"
    version = tuple(map(int, re.findall(r"\d+", sys.modules[name].__version__)))
    return version < _FIRST_TO_READ_POLARS[name]


def booster_needs(model: Any) -> Needs:
    """Of a fitted booster, or of the estimator around one."""
    needs = _recorded_needs(model)
    return replace(needs, pandas=True) if needs.names and needs_pandas(model) else needs


def booster_of(model: Any) -> Any:
    """Of LightGBM or XGBoost."""
    return model.get_booster() if hasattr(model, "get_booster") else getattr(model, "booster_", model)


def _recorded_needs(model: Any) -> Needs:
    if library(model) == "catboost":
        names = tuple(model.feature_names_)
        is_numbered = not any(names) or names == tuple(map(str, range(len(names))))
        return Needs(count=len(names)) if is_numbered else Needs(names)
    booster = booster_of(model)
    if library(model) == "lightgbm":
        names = tuple(booster.feature_name())
        if names == tuple(f"Column_{at}" for at in range(len(names))):
            return Needs(count=len(names))
        return Needs(names, underscores=True, pandas=bool(booster.pandas_categorical))
    if not booster.feature_names:
        return Needs(count=booster.num_features())
    categorical = frozenset(at for at, kind in enumerate(booster.feature_types or ()) if kind == "c")
    if not categorical or (_takes_codes(model) and not _xgboost_kept_levels(booster)):
        return Needs(tuple(booster.feature_names))
    return Needs(
        tuple(booster.feature_names),
        categories=True,
        categorical=categorical,
        by_code=not _xgboost_kept_levels(booster),
    )


def _takes_codes(model: Any) -> bool:
    """Whether its user marked columns of plain numbers as categories. Loading a file marks them too."""
    return getattr(model, "feature_types", None) is not None and getattr(model, "booster", "") is None


def _xgboost_kept_levels(booster: Any) -> bool:
    """A model that was trained before version 3.1 has none, whichever version loads it."""
    return hasattr(booster, "get_categories") and not booster.get_categories().empty()


def xgboost_levels(model: Any) -> dict[int, list[Any]]:
    """By position. They are read from its JSON format, since `get_categories` needs PyArrow to list them."""
    booster = booster_of(model)
    if "c" not in (booster.feature_types or ()) or not _xgboost_kept_levels(booster):
        return {}
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    encodings = trees.get("gbtree", trees)["model"]["cats"]["enc"]
    levels = {at: decoded_levels(each) for at, each in enumerate(encodings) if each["values"]}
    # It cuts other strings at the wrong bytes, so that only it can match them.
    return {at: known for at, known in levels.items() if all(str(level).isascii() for level in known)}


def decoded_levels(encoding: dict[str, Any]) -> list[Any]:
    """XGBoost stores strings as one run of bytes."""
    if "offsets" not in encoding:
        return list(encoding["values"])
    text = np.array(encoding["values"]).astype(np.uint8).tobytes()
    return [text[start:stop].decode(errors="replace") for start, stop in pairwise(encoding["offsets"])]


def lightgbm_settings(booster: Any) -> Any:
    """LightGBM 4.6 leaves `params` empty in a booster that it read from a string."""
    return booster.params or booster._get_loaded_param()


def lightgbm_categorical(booster: Any) -> list[int]:
    """The positions of the columns that it splits as categories."""
    settings = lightgbm_settings(booster)
    given = settings.get("categorical_column") or settings.get("categorical_feature") or ()
    return [at for at in given if isinstance(at, int)]
