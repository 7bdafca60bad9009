"""Fit a copy of an estimator as its user would: with its early stop, categories, groups and weights."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any

from heldout.models import rounds
from heldout.models.adapter import Training, library
from heldout.models.nesting import final_estimator, inner, is_a, members, parts, readers, spine, wrapped
from heldout.schema import words

# A setting that holds an estimator, and the attribute that holds its fitted copy.
_FITTED_AS = {
    "regressor": "regressor_",
    "estimator": "best_estimator_",
    "final_estimator": "final_estimator_",
}


def refit(model: Any, data: Any, training: Training) -> Any:
    from sklearn import config_context

    fresh = _Copier(training).copy(model, model)
    for first, fitted in zip(readers(fresh), readers(model), strict=False):
        _keep_columns(first, fitted)
    given = {"sample_weight": training.weights, "groups": training.groups}
    given = {name: values.copy() for name, values in given.items() if values is not None}
    if is_routed := _is_routed(fresh):
        arguments = {name: values for name, values in given.items() if _consumes(fresh, name)}
    else:
        names: dict[str, list[Any]] = {
            "sample_weight": [_weight_argument(fresh)],
            "groups": _groups_arguments(fresh),
        }
        arguments = {each: values for name, values in given.items() for each in names[name] if each}
        if type(last := final_estimator(model)) is type(final_estimator(fresh)) and is_fitted(last):
            arguments |= {_path(fresh) + name: value for name, value in rounds.fit_arguments(last).items()}
    with config_context(enable_metadata_routing=is_routed):
        fresh.fit(data, training.target.copy(), **arguments)
    return fresh


def can_refit(model: Any) -> bool:
    """A frozen estimator ignores `fit`, so a "fresh" copy would still know the test rows."""
    last = final_estimator(model)
    is_frozen = is_a(last, "FrozenEstimator") or str(getattr(last, "cv", "")) == "prefit"
    within = (*members(last), *wrapped(last))
    return not is_frozen and not rounds.has_lost_settings(last) and all(map(can_refit, within))


def takes_weights(model: Any) -> bool:
    return _consumes(model, "sample_weight") if _is_routed(model) else _weight_argument(model) is not None


def refit_notes(model: Any, has_groups: bool) -> list[str]:
    """Where a refit cannot do just what the user's own training did."""
    notes = [
        f"The search is not repeated, since {reason}. Its best settings are refitted."
        for each in spine(model)
        if (reason := _why_settled(each, has_groups))
    ]
    if kept := _kept_rounds(model):
        notes.append(f"The booster is refitted for the {words.count(kept, 'round')} that its training kept.")
    if library(last := final_estimator(model)) and is_fitted(last) and rounds.had_offset(last):
        notes.append(
            "The booster seems to have been trained with `init_score`, which a refit lacks. "
            "To audit it with that offset, give a function that adds it."
        )
    return notes


def is_fitted(model: Any) -> bool:
    """When in doubt it is not: a needless refit is harmless, and an unfitted model's output is not."""
    if is_a(model, "Pipeline"):
        return is_fitted(inner(model, -1))
    if library(model) == "catboost":
        return bool(model.is_fitted())
    if hasattr(model, "__sklearn_is_fitted__"):
        return bool(model.__sklearn_is_fitted__())
    learned = getattr(model, "__dict__", {}).items()
    return any(
        name.endswith("_") and not name.startswith("__") and value is not None for name, value in learned
    )


@dataclass(frozen=True)
class _Copier:
    training: Training

    def copy(self, given: Any, fitted: Any) -> Any:
        """An unfitted copy of `given`. Some wrappers fit a copy of their own, which is then `fitted`."""
        from sklearn.base import clone

        fitted = fitted if type(fitted) is type(given) else given
        if library(given) and hasattr(given, "fit"):
            # Their libraries have a fixed seed, so leaving it repeats the user's own training.
            seed = self.training.seed if self.training.other_luck else None
            return rounds.booster_copy(given, fitted if is_fitted(fitted) else None, seed)
        if is_a(given, "FrozenEstimator"):
            return given
        if _why_settled(fitted, self.training.groups is not None):
            return self.copy(fitted.best_estimator_, None)
        if is_a(given, "Pipeline"):  # step by step, since `clone` may refuse CatBoost's
            fresh = copy.copy(given)
            fresh.steps = self._named(given.steps, dict(fitted.steps))
            return fresh
        fresh = clone(given, safe=False)
        self._seed(fresh)
        for name, attribute in _FITTED_AS.items():
            if attribute in getattr(fitted, "__dict__", ()) or _holds_booster(given, name):
                learned = getattr(fitted, attribute, next(iter(wrapped(fitted)), None))
                setattr(fresh, name, self.copy(getattr(given, name), learned))
        if members(given):
            fresh.estimators = self._named(given.estimators, getattr(fitted, "named_estimators_", {}))
        return fresh

    def _named(self, given: Any, fitted: Any) -> list[tuple[str, Any]]:
        return [(name, self.copy(each, fitted.get(name))) for name, each in given]

    def _seed(self, fresh: Any) -> None:
        frozen = {id(part) for each in parts(fresh) if is_a(each, "FrozenEstimator") for part in parts(each)}
        for part in parts(fresh):
            # Splitters take a seed only if they shuffle.
            is_unshuffled = hasattr(part, "get_n_splits") and not getattr(part, "shuffle", True)
            is_left = is_unshuffled or library(part) or id(part) in frozen
            if getattr(part, "random_state", 0) is None and not is_left:
                part.random_state = self.training.seed


def _keep_columns(fresh: Any, fitted: Any) -> None:
    """A ColumnTransformer may choose by type, and a file's types are not those of its training."""
    if fresh is not fitted and is_a(fresh, "ColumnTransformer") and hasattr(fitted, "transformers_"):
        chosen = {name: columns for name, _, columns in fitted.transformers_}
        fresh.transformers = [
            (name, part, chosen.get(name, columns) if is_a(columns, "make_column_selector") else columns)
            for name, part, columns in fresh.transformers
        ]


def _holds_booster(model: Any, name: str) -> bool:
    return is_a(model, "BaseEstimator") and any(map(library, parts(getattr(model, name, None))))


def _kept_rounds(model: Any) -> int | None:
    last = final_estimator(model)
    return rounds.kept_rounds(last) if library(last) and is_fitted(last) else None


def _why_settled(model: Any, has_groups: bool) -> str | None:
    """Why a fitted search cannot be run again on other rows."""
    if not is_a(model, "BaseSearchCV") or not hasattr(model, "best_estimator_"):
        return None
    folds = model.cv
    if _kept_rounds(model):
        return "the rows that stopped it early are gone"
    if hasattr(folds, "test_fold") or not (
        folds is None or hasattr(folds, "split") or hasattr(folds, "__index__")
    ):
        return "its folds are fixed rows"
    if "Group" in type(folds).__name__ and _takes_groups(folds) and not has_groups:
        return "its folds need groups, which `same` can name"
    return None


def _takes_groups(part: Any) -> bool:
    """Whether it is a splitter that may want them. Ours take times or places under that name too."""
    if not hasattr(part, "get_n_splits") or getattr(part, "same", None) or getattr(part, "close", None):
        return False
    return "Group" in type(part).__name__ or not type(part).__module__.startswith(("sklearn.", "heldout."))


def _groups_arguments(model: Any) -> list[str]:
    """The names under which `fit` hands groups to the searches in it."""
    if is_a(model, "Pipeline"):
        return [f"{name}__{argument}" for name, step in model.steps for argument in _groups_arguments(step)]
    own = ["groups"] if is_a(model, "BaseSearchCV", "RFECV") and _takes_groups(model.cv) else []
    within = inner(model, -1)
    return list(dict.fromkeys(own + ([] if within is None else _groups_arguments(within))))


def _weight_argument(model: Any) -> str | None:
    """The name under which `fit` takes row weights."""
    last = final_estimator(model)
    if within := members(last):
        takes = all(_weight_argument(member) == "sample_weight" for member in within)
    elif is_a(last, "TransformedTargetRegressor"):  # around its default, a linear regression
        takes = True
    else:
        takes = "sample_weight" in inspect.signature(last.fit).parameters
    return _path(model) + "sample_weight" if takes else None


def _path(model: Any) -> str:
    """What goes before an argument of `fit` to take it to the final estimator."""
    return "".join(f"{each.steps[-1][0]}__" for each in spine(model) if is_a(each, "Pipeline"))


def _is_routed(model: Any) -> bool:
    """Whether it takes scikit-learn's metadata routing: its user asked for that, or no argument reaches a splitter."""
    splitters = sum("Group" in type(part).__name__ and _takes_groups(part) for part in parts(model))
    is_asked = any("_metadata_request" in getattr(part, "__dict__", ()) for part in parts(model))
    return is_asked or splitters > len(_groups_arguments(model))


def _consumes(model: Any, name: str) -> bool:
    from sklearn import config_context
    from sklearn.utils.metadata_routing import get_routing_for_object

    if not any(hasattr(part, "get_metadata_routing") and part is not model for part in parts(model)):
        return name in inspect.signature(model.fit).parameters
    with config_context(enable_metadata_routing=True):
        own = name in inspect.signature(model.fit).parameters
        return own or bool(get_routing_for_object(model).consumes("fit", [name]))
