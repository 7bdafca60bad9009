"""scikit-learn's permutation importance, with the same numbers in less time."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from sklearn.utils import Bunch, _safe_indexing, check_random_state
from sklearn.utils.random import sample_without_replacement

from heldout._arrays import Floats
from heldout.api.boundary import guarded
from heldout.importance.drops import score_drops
from heldout.importance.scoring import ArgumentError, Scoring
from heldout.importance.shuffles import shuffler
from heldout.schema.exceptions import suggestion


@guarded()
def permutation_importance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    n_repeats: int = 5,
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    sample_weight: Any = None,
    max_samples: float = 1.0,
    groups: Iterable[Any] | None = None,
) -> Any:
    """How much a fitted model's score drops when each column is shuffled.

    It gives the numbers of `sklearn.inspection.permutation_importance` for the same `random_state`.

    Args:
        estimator: A fitted model.
        X: An array, or a pandas or Polars frame. It is never changed.
        y: The target.
        scoring: None for the estimator's own `score`, a metric's name, a scorer, or a list or dict of them.
        n_repeats: How often each column is shuffled.
        n_jobs: Threads for linear models and trees (None is every core), and processes for other models
            (None is one).
        random_state: Fixes the shuffles.
        sample_weight: Each row's weight in the score.
        max_samples: A count or a share of the rows. Both the plain and the shuffled score use only those.
        groups: Lists of columns, by label or position. Each is shuffled as one and gets one importance.

    Returns:
        A `Bunch` with `importances` (columns by repeats), `importances_mean`, `importances_std` and `path`
        ("linear", "trees" or "general"). With several metrics, a dict that has one for each.

    Examples:
        >>> import numpy as np
        >>> from sklearn.linear_model import LinearRegression
        >>> X = np.random.RandomState(0).normal(size=(500, 3))
        >>> y = 2 * X[:, 0] + X[:, 1]
        >>> model = LinearRegression().fit(X, y)
        >>> result = permutation_importance(model, X, y, random_state=0)
        >>> result.importances_mean.round(1), result.path
        (array([1.6, 0.4, 0. ]), 'linear')
        >>> permutation_importance(model, X, y, random_state=0, groups=[[0, 1]]).importances_mean.round(1)
        array([2.])
    """
    data = _table(X)
    count = len(data)
    if not _is_whole(n_repeats) or n_repeats < 1:
        raise ArgumentError(f"`n_repeats` is {n_repeats!r}. Give a whole number, 1 or more.")
    if n_jobs is not None and not (_is_whole(n_jobs) and n_jobs):
        raise ArgumentError(f"`n_jobs` is {n_jobs!r}. Give a number of cores, or -1 for all of them.")
    if y is not None and (length := np.shape(y)[:1]) != (count,):
        raise ArgumentError(f"`y` has {sum(length)} rows and `X` has {count}. Give one target for each row.")
    weights, sets, size = _weights(sample_weight, count), _sets(groups, data), _sample(max_samples, count)
    try:
        random = shuffler(check_random_state(random_state))
    except ValueError as error:
        raise ArgumentError(
            f"`random_state` is {random_state!r}. Give a whole number from 0 to 2**32 - 1, or a RandomState."
        ) from error
    if size < count:
        rows = sample_without_replacement(count, size, random_state=random)
        data, y, weights = (
            None if each is None else _safe_indexing(each, rows) for each in (data, y, weights)
        )

    scorer = Scoring(estimator, scoring, y, weights)
    drops, path = score_drops(estimator, data, scorer, sets, n_repeats, random, n_jobs)
    results = {
        name: Bunch(
            importances_mean=each.mean(axis=1), importances_std=each.std(axis=1), importances=each, path=path
        )
        for name, each in drops.items()
    }
    return results.get(None, results)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _table(given: Any) -> Any:
    data = given if is_pandas_dataframe(given) or is_polars_dataframe(given) else np.asarray(given)
    if len(data.shape) != 2 or 0 in data.shape:
        raise ArgumentError(
            f"`X` is a {type(given).__name__} that reads as shape {data.shape}. "
            "Give a dense array or a pandas or Polars frame, with rows and columns."
        )
    return data


def _weights(given: Any, count: int) -> Floats | None:
    if given is None:
        return None
    weights = np.asarray(given)
    if weights.shape != (count,):
        raise ArgumentError(
            f"`sample_weight` has shape {weights.shape}. Give one weight for each of {count} rows."
        )
    try:
        weights = weights.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"`sample_weight` must hold numbers: {error}.") from error
    if not 0 < (total := weights.sum()) < np.inf:
        raise ArgumentError(f"`sample_weight` adds up to {total}. Give finite weights with a sum above 0.")
    return weights


def _sample(most: Any, count: int) -> int:
    size = (
        most
        if _is_whole(most)
        else int(float(most) * count)
        if isinstance(most, Real) and 0 < float(most) <= 1
        else 0
    )
    if not 1 <= size <= count:
        raise ArgumentError(
            f"`max_samples` is {most!r}. Give a count from 1 to {count}, or a share up to 1.0 that leaves a row."
        )
    return int(size)


def _sets(groups: Iterable[Any] | None, data: Any) -> list[list[int]]:
    width = data.shape[1]
    if groups is None:
        return [[at] for at in range(width)]
    positions = {label: at for at, label in enumerate(getattr(data, "columns", ()))}

    def position(column: Any) -> int:
        if np.ndim(column) == 0 and column in positions:
            return positions[column]
        if _is_whole(column) and 0 <= column < width:
            return int(column)
        advice = suggestion(str(column), map(str, positions)) if positions else f"Give 0 to {width - 1}."
        raise ArgumentError(f"`groups` names {column!r}, which is no column of `X`. {advice}")

    members = map(_listed, _listed(groups.values() if isinstance(groups, Mapping) else groups))
    sets = [sorted(set(map(position, group))) for group in members]
    if not sets or not all(sets):
        raise ArgumentError(f"`groups` is {groups!r}. Give lists that each have at least one column.")
    return sets


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
