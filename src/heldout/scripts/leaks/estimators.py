"""What a fitted step learns, and from what."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from heldout._arrays import Floats, Ints
from heldout.scripts.leaks.columns import prints, rows_at
from heldout.scripts.leaks.refits import attempt
from heldout.scripts.values import array_of
from heldout.tracing.log import Fit

_ROWS_TRIED = 2000

# They learn a list of levels, or the number of columns, and no more.
_LEARN_NOTHING = {
    "DictVectorizer",
    "GaussianRandomProjection",
    "LabelBinarizer",
    "LabelEncoder",
    "MissingIndicator",
    "MultiLabelBinarizer",
    "OneHotEncoder",
    "OrdinalEncoder",
    "PolynomialFeatures",
    "SparseRandomProjection",
}


def learns(fit: Fit) -> bool:
    return any(map(_learns, _parts(fit.estimator)))


def saw_answers(fit: Fit) -> bool:
    """A scaler ignores the targets that it is handed."""
    if fit.target is None:
        return False
    parts = list(_parts(fit.estimator))
    if fit.role in {"model", "search"} or any(map(_needs_answers, parts)):
        return True
    is_foreign = any(not type(part).__module__.startswith("sklearn.") for part in parts)
    return is_foreign and _heeds(fit.estimator, fit.inputs.data, fit.target.data)


def _heeds(step: Any, inputs: Any, target: Any) -> bool:
    """Whether shuffled targets change what it makes. A step of the user's own declares nothing."""
    rows = np.random.default_rng(0).permutation(inputs.shape[0])[:_ROWS_TRIED]
    some = rows_at(inputs, np.sort(rows))

    def made(order: Ints) -> list[int]:
        answers = array_of(target)[order]
        if hasattr(target, "iloc"):  # pandas would put them back in order by their index
            answers = type(target)(answers, index=target.index[np.sort(rows)])
        return prints(fresh(step).fit(some, answers).transform(some))

    return attempt(lambda: made(np.sort(rows)), 0) != attempt(lambda: made(rows), 0)


def _parts(estimator: Any) -> Iterator[Any]:
    """The steps within pipelines, unions and column transformers."""
    for name in ("steps", "transformer_list", "transformers_"):
        if members := getattr(estimator, name, None):
            for member in members:
                yield from _parts(member[1])
            return
    if not (estimator is None or isinstance(estimator, str)):
        yield estimator


def _learns(step: Any) -> bool:
    if type(step).__name__ in _LEARN_NOTHING or getattr(step, "strategy", None) == "constant":
        return False
    return not isinstance(step, BaseEstimator) or bool(get_tags(step).requires_fit)


def _needs_answers(step: Any) -> bool:
    # Selectors do not all declare that they need targets.
    if hasattr(step, "get_support") and (hasattr(step, "estimator") or hasattr(step, "score_func")):
        return True
    return isinstance(step, BaseEstimator) and bool(get_tags(step).target_tags.required)


def fresh(step: Any) -> Any:
    """An unfitted copy, which puts up with levels that only the test rows have."""
    copy = clone(step)
    for part in (copy, *copy.get_params().values()):
        if getattr(part, "handle_unknown", None) == "error":
            if type(part).__name__ == "OneHotEncoder":
                part.set_params(handle_unknown="ignore")
            elif type(part).__name__ == "OrdinalEncoder":
                part.set_params(handle_unknown="use_encoded_value", unknown_value=-1)
    return copy


def merits(estimator: Any) -> Floats | None:
    """What a script can choose columns by. The best column has the most."""
    estimator = getattr(estimator, "best_estimator_", estimator)
    if hasattr(estimator, "ranking_"):
        return -np.asarray(estimator.ranking_, float)
    for name in ("scores_", "feature_importances_", "coef_"):
        if isinstance(values := getattr(estimator, name, None), np.ndarray):
            return np.asarray(np.nan_to_num(np.abs(np.atleast_2d(values)), nan=0).sum(axis=0), float)
    return None


def chosen(estimator: Any, count: int | None) -> Ints | None:
    """The best `count` columns, or with None those that a selector keeps."""
    if count is None:
        return np.flatnonzero(estimator.get_support()) if hasattr(estimator, "get_support") else None
    values = merits(estimator)
    return None if values is None else np.sort(np.argsort(-values, kind="stable")[:count])
