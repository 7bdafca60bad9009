"""The levels that a model knows for each of its columns, wherever in a pipeline they were learned."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from heldout.models import boosters
from heldout.models.adapter import library
from heldout.models.nesting import inner, is_a, members, wrapped
from heldout.models.refits import is_fitted
from heldout.models.statistical import formula_levels

Share = Callable[[int, Sequence[Any]], float]
"""Of the distinct values in the input column at a position, the share that are among some levels."""

_Sources = list[int | None]  # for each column that a step gets, the input column that it still is
_MATTERS = 1.0  # percent of CatBoost's own importance


@dataclass(frozen=True)
class Levels:
    values: Sequence[Any] = ()
    missing: Any = np.nan  # how it knows a missing value
    as_category: bool = False  # the column must have a categorical type,
    is_ordered: bool = False  # and an ordered one
    is_hashed: bool = False  # CatBoost keeps no `values`
    is_guess: bool = False  # learned behind a step that may have changed the column, but kept its name
    matters: bool = True  # its predictions clearly depend on the column

    @property
    def are_strings(self) -> bool:
        return all(isinstance(value, str) for value in self.values)


def known_levels(model: Any, names: Sequence[str], share: Share) -> dict[int, Levels]:
    """By position among `names`, which are the model's own for its input."""
    if library(model) == "statsmodels":
        known = formula_levels(model)
        return {at: Levels(known[name]) for at, name in enumerate(names) if name in known}
    tracer = _Tracer(names, share)
    tracer.follow(model, list(range(len(names))))
    return tracer.found


@dataclass
class _Tracer:
    names: Sequence[str]
    share: Share
    found: dict[int, Levels] = field(default_factory=dict)

    def follow(self, step: Any, sources: _Sources) -> _Sources:
        """Records the levels that `step` knows. Returns the sources of its output, as far as they are known."""
        if is_a(step, "Pipeline"):
            return self._follow_steps([each for _, each in step.steps], sources)
        if is_a(step, "ColumnTransformer"):
            return self._follow_columns(step, sources)
        if is_a(step, "FrozenEstimator"):
            return self.follow(step.estimator, sources)
        if step is None or isinstance(step, str) or (is_a(step, "FunctionTransformer") and step.func is None):
            return sources
        if is_a(step, "SimpleImputer"):
            kept = getattr(step, "statistics_", ())
            # It drops a column that it had no value for.
            return [source for source, fill in zip(sources, kept, strict=False) if fill == fill]
        for each in [
            inner(step, -1),
            *members(step),
            *wrapped(step),
            *dict(getattr(step, "transformer_list", ())).values(),
        ]:
            self.follow(each, sources)
        for at, levels in self._own(step, sources).items():
            if at < len(sources) and (source := sources[at]) is not None:
                earlier = self.found.get(source)
                self.found[source] = earlier if earlier and not levels.as_category else levels
        return []

    def _follow_steps(self, steps: Sequence[Any], sources: _Sources) -> _Sources:
        for step in steps:
            if not sources:
                named = [self._position(str(name)) for name in getattr(step, "feature_names_in_", ())]
                behind = _Tracer(self.names, self.share)
                behind.follow(step, named)
                for at, levels in behind.found.items():
                    self.found.setdefault(at, replace(levels, is_guess=True))
            sources = self.follow(step, sources) if sources else []
        return sources

    def _follow_columns(self, step: Any, sources: _Sources) -> _Sources:
        if not hasattr(step, "transformers_"):
            self._follow_unfitted(step, sources)
            return []
        inputs: _Sources = sources + [None] * (step.n_features_in_ - len(sources))
        if len(sources) == len(self.names) < step.n_features_in_:  # The table lacks columns that it ignores.
            inputs = [self._position(name) for name in map(str, getattr(step, "feature_names_in_", ()))]
        output: _Sources = []
        for name, part, _ in step.transformers_:
            if width := step.output_indices_[name].stop - step.output_indices_[name].start:
                made = self.follow(part, [inputs[at] for at in step._transformer_to_input_indices[name]])
                output += (made + [None] * width)[:width]
        return output

    def _follow_unfitted(self, step: Any, sources: _Sources) -> None:
        """An encoder may have been given its levels."""
        for _, part, selection in step.transformers if sources == list(range(len(self.names))) else ():
            if isinstance(selection, list | tuple) and all(isinstance(name, str) for name in selection):
                self.follow(part, [self._position(name) for name in selection])

    def _position(self, name: str) -> int | None:
        """LightGBM has underscores for spaces."""
        return next((at for at, own in enumerate(self.names) if name in (own, own.replace(" ", "_"))), None)

    def _own(self, step: Any, sources: _Sources) -> dict[int, Levels]:
        if is_a(step, "_BaseEncoder"):
            given = getattr(step, "categories_", step.categories)
            return {} if isinstance(given, str) else dict(enumerate(map(_encoder_levels, given)))
        if is_a(step, "BaseHistGradientBoosting") and getattr(step, "_preprocessor", None) is not None:
            encoder, at = (
                step._preprocessor.named_transformers_["encoder"],
                np.flatnonzero(step.is_categorical_),
            )
            return dict(zip(at.tolist(), map(_encoder_levels, encoder.categories_), strict=True))
        if not library(step) or (hasattr(step, "fit") and not is_fitted(step)):
            return {}
        if library(step) == "xgboost":
            return {
                at: Levels(known, as_category=True) for at, known in boosters.xgboost_levels(step).items()
            }
        return self._of_lightgbm(step, sources) if library(step) == "lightgbm" else _of_catboost(step)

    def _of_lightgbm(self, model: Any, sources: _Sources) -> dict[int, Levels]:
        """It lists the levels of its categorical columns in their order, but not which columns those were."""
        from scipy.optimize import linear_sum_assignment

        booster = boosters.booster_of(model)
        lists, categorical = booster.pandas_categorical or [], boosters.lightgbm_categorical(booster)
        if not lists or not sources:
            return {}
        ranges = booster.dump_model(num_iteration=1)["feature_infos"]
        fits = np.zeros((len(lists), booster.num_feature()))
        for at, name in enumerate(booster.feature_name()):
            source, highest = (
                sources[at] if at < len(sources) else None,
                ranges.get(name, {}).get("max_value", 0),
            )
            for index, values in enumerate(lists):
                if highest % 1 == 0 and highest < len(values):  # so that it may have held their codes
                    matched = 0 if source is None else self.share(source, values)
                    fits[index, at] = 1 + (at in categorical) + 2 * (matched > 0) + matched
        places = np.sort(linear_sum_assignment(fits, maximize=True)[1]).tolist()
        return {
            at: Levels(values, as_category=True, is_ordered=at not in categorical)
            for at, values in zip(places, lists, strict=True)
        }


def _encoder_levels(categories: Any) -> Levels:
    values = categories.tolist() if isinstance(categories, np.ndarray) else list(categories)
    known = [value for value in values if value is not None and value == value]
    return Levels(known, missing=None if None in values else np.nan)


def _of_catboost(model: Any) -> dict[int, Levels]:
    categorical, importance = model.get_cat_feature_indices(), np.zeros(len(model.feature_names_))
    with suppress(Exception):  # Some files lack the weights that this takes.
        importance = (
            model.get_feature_importance(type="PredictionValuesChange") if categorical else importance
        )
    return {at: Levels(is_hashed=True, matters=bool(importance[at] >= _MATTERS)) for at in categorical}
