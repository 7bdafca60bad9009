"""A fitted estimator seen as steps that treat each column by itself, and the model that comes after them.

Behind such steps, shuffling a column is the same as shuffling whatever they made of it. Only scikit-learn's
own classes count: a subclass may do anything.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._arrays import Ints

_ONE_TO_ONE = {
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "OrdinalEncoder",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
    "TargetEncoder",
}


class _MixesColumnsError(Exception):
    """A step is not known to treat each column by itself."""


@dataclass(frozen=True)
class Columnwise:
    steps: tuple[Any, ...]
    last: Any
    sources: Ints  # for each column that `last` reads, the input column that it was made from

    def transform(self, data: Any) -> Any:
        for step in self.steps:
            data = step.transform(data)
        return data


def read_columnwise(estimator: Any, width: int) -> Columnwise | None:
    """None if a step may mix the `width` columns."""
    *steps, last = _flatten(estimator)
    try:
        return Columnwise(tuple(steps), last, _through(steps, np.arange(width)))
    except (_MixesColumnsError, AttributeError):  # some of the attributes are private, and may move
        return None


def sklearn_class(model: Any) -> str:
    """The name of its class, if that is scikit-learn's own."""
    return type(model).__name__ if type(model).__module__.startswith("sklearn.") else ""


def _flatten(model: Any) -> list[Any]:
    if sklearn_class(model) == "Pipeline":
        return [step for _, part in model.steps for step in _flatten(part)]
    if sklearn_class(model) == "FrozenEstimator":
        return _flatten(model.estimator)
    if sklearn_class(model).endswith("SearchCV") and hasattr(model, "best_estimator_"):
        return _flatten(model.best_estimator_)
    return [] if model is None or isinstance(model, str) else [model]


def _through(steps: list[Any], sources: Ints) -> Ints:
    for step in steps:
        sources = sources[_sources(step, len(sources))]
    return sources


def _sources(step: Any, width: int) -> Any:
    """For each column that `step` puts out, the position of the one that it read."""
    kind, columns = sklearn_class(step), np.arange(width)
    if kind in _ONE_TO_ONE:
        return columns
    if kind == "FunctionTransformer" and (step.func is None or isinstance(step.func, np.ufunc)):
        return columns
    if kind == "OneHotEncoder":
        return np.repeat(columns, step._n_features_outs)
    if kind == "KBinsDiscretizer":
        return columns if step.encode == "ordinal" else np.repeat(columns, step.n_bins_)
    if kind == "SplineTransformer":
        return np.repeat(columns, step.n_features_out_ // width)
    if kind == "SimpleImputer":
        kept = columns if step.keep_empty_features else columns[step.statistics_ == step.statistics_]
        return np.concatenate([kept, step.indicator_.features_]) if step.add_indicator else kept
    if kind and hasattr(step, "get_support"):
        return step.get_support(indices=True)
    if kind == "ColumnTransformer":
        read = step._transformer_to_input_indices
        return np.concatenate(
            [
                _through(_flatten(part), np.array(read[name]))
                for name, part, _ in step.transformers_
                if part != "drop" and len(read[name])
            ]
        )
    raise _MixesColumnsError
