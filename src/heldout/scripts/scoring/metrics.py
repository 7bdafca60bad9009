"""What a metric's own function says about it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.values import Array, array_of, is_numeric

Function = Callable[[Any, Any], float]

_ROUNDING = 1e-6  # log_loss clips certainties, so its best is not quite 0
_FOR_NUMBERS: tuple[str, ...] = (
    "root_mean_squared_error",
    "mean_squared_error",
    "mean_absolute_error",
    "r2_score",
    "mean_absolute_percentage_error",
)


@contextmanager
def quietly() -> Iterator[None]:
    """A metric warns of odd resamples, which are not the user's doing."""
    from sklearn import config_context

    with warnings.catch_warnings(), np.errstate(all="ignore"), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore")
        yield


def on_rows(function: Function, actual: Array, predicted: Array, rows: Ints) -> float:
    """NaN where it has no value."""
    if isinstance(function, partial) and (weights := function.keywords.get("sample_weight")) is not None:
        function = partial(function, sample_weight=np.asarray(weights)[rows % len(weights)])
    return _or_nan(function, actual[rows], predicted[rows])


def ideal(function: Function, actual: Array, predicted: Array) -> tuple[float, bool]:
    """The score of flawless predictions, and whether higher is better."""
    everyone = np.arange(len(actual))
    with quietly():
        tried = ((on_rows(function, actual, each, everyone), each) for each in _flawless(actual, predicted))
        perfect, flawless = next(((v, each) for v, each in tried if np.isfinite(v)), (np.nan, predicted))
        spoiled = (np.roll(flawless, len(flawless) // 2, axis=0), np.roll(flawless, 1, axis=0), predicted)
        gaps = [perfect - on_rows(function, actual, each, everyone) for each in spoiled]
    gap = max(filter(np.isfinite, gaps), key=abs, default=0)
    perfect = perfect if np.isfinite(perfect) else 0
    perfect = round(perfect) if abs(perfect - round(perfect)) < _ROUNDING else perfect
    return float(perfect), bool(gap > 0 if gap else perfect > 0)


def usual_metrics(predicted: Array, *, is_classification: bool) -> dict[str, Function]:
    """For a script that calls none, the likeliest first."""
    from sklearn import metrics

    if not is_classification:
        names = _FOR_NUMBERS
    elif predicted.ndim == 2:
        names = ("log_loss",)
    else:
        names = (
            ("roc_auc_score", "log_loss", "brier_score_loss")
            if are_scores(predicted)
            else ("accuracy_score",)
        )
    return {name: getattr(metrics, name) for name in names}


def _flawless(actual: Array, predicted: Array) -> Iterator[Array]:
    """In each form that the metric may take, the likeliest first."""
    if actual.ndim == 1:
        classes, codes = np.unique(actual, return_inverse=True)
        if predicted.ndim == 2:
            yield np.eye(max(predicted.shape[1], len(classes)))[codes]
    yield actual
    if actual.ndim == 1 and len(classes) == 2:
        yield codes.astype(float)


def are_scores(predicted: Array) -> bool:
    return is_numeric(predicted) and bool((predicted % 1 != 0).any())


def _or_nan(function: Function, actual: Array, predicted: Array) -> float:
    try:
        return float(array_of(function(actual, predicted)))
    except (ValueError, TypeError, ZeroDivisionError):
        return np.nan
