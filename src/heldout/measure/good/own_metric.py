"""The user's own metric: calling it safely, and making sure that it can be judged by."""

import inspect
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.measure.study import Study
from heldout.schema import own
from heldout.schema.exceptions import HeldoutError, contained, describe
from heldout.schema.gate import COSTS
from heldout.stats.function_metric import FunctionMetric, function_metric, is_total, nudges
from heldout.stats.metric import Metric
from heldout.stats.scores import UndefinedError

# Shared code reads these metrics by name, so the user's own cannot take their place.
_RESERVED = {*COSTS, "rmse", "mse", "r2", "max_error", "mape"}
_RESERVED |= {"brier", "auc", "accuracy", "balanced_accuracy", "precision", "recall"}


def _copies(actual: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    return actual.copy(), predicted.copy()


@dataclass(frozen=True)
class Guarded:
    metric: own.Metric
    handing: Callable[[Floats, Floats], tuple[Any, Any]] = _copies  # what it gets, which it is free to change

    @cached_property
    def takes_weights(self) -> bool:
        try:
            return "sample_weight" in inspect.signature(self.metric.function).parameters
        except ValueError:  # Some built-in functions have no signature.
            return False

    def __call__(self, actual: Floats, predicted: Floats, weights: Floats | None) -> float:
        extra = {"sample_weight": weights.copy()} if weights is not None and self.takes_weights else {}
        try:
            # We also try it on constants and resamples, and warnings about those would only puzzle.
            with warnings.catch_warnings(action="ignore"), contained():
                result = np.asarray(self.metric.function(*self.handing(actual, predicted), **extra))
        except Exception as error:
            raise UndefinedError(f"The metric {self.metric.name} failed. {describe(error)}") from error
        if result.size != 1 or result.dtype.kind not in "iuf" or not math.isfinite(result.item()):
            gave = repr(result.item())[:40] if result.size == 1 else f"{result.size:,} values"
            raise UndefinedError(
                f"The metric {self.metric.name} gave {gave}, and must give one finite number."
            )
        return float(result.item())


def with_own(metrics: dict[str, Metric], metric: own.Metric, yardstick: Metric) -> dict[str, Metric]:
    made = function_metric(metric.name, Guarded(metric), metric.higher_is_better, yardstick.loss)
    return joined(metrics, made)


def joined(metrics: dict[str, Metric], made: Metric) -> dict[str, Metric]:
    """The user's metric takes the place of a built-in one of its name, so that a new one breaks no program."""
    name = made.label
    if name.lower() in _RESERVED & {*metrics, *COSTS}:
        raise HeldoutError(
            f"Your metric is called {name}, like one of heldout's own. Name it otherwise, as in "
            f'heldout.Metric("my_{name}", function).'
        )
    return {key: each for key, each in metrics.items() if key != name.lower()} | {name: made}


def check_own_metric(study: Study, metric: own.Metric | None) -> Study:
    """Refuse one that has no value for the model or its form of predictions, or by which a verdict would be wrong."""
    if lack := study.metric.unavailable:
        usable = [name for name, each in study.task.metrics.items() if not each.unavailable]
        raise HeldoutError(
            f"The setting `metric` cannot be '{study.settings.metric}'. {lack} Choose from {', '.join(usable)}."
        )
    if metric is None or study.failure:
        return study
    assert isinstance(study.metric, FunctionMetric)
    assert isinstance(study.metric.given, Guarded)
    scored, function, notes = study.scored, study.metric.given, []
    try:
        study.metric.value(scored.actual, scored.predicted, scored.weights)
    except UndefinedError as reason:
        raise HeldoutError(str(reason)) from reason.__cause__
    for check in (_check_order, _check_sign, _check_direction):
        with suppress(UndefinedError):
            check(study, function)
    if is_total(function, scored.actual, scored.predicted, scored.weights):
        if study.positions is None:  # as in a sample of partitions
            raise HeldoutError(
                f"The metric {metric.name} is a total, and of partitioned data it may get only a sample. "
                "Make it a mean, or give a `cost` formula."
            )
        notes.append(f"{metric.name} is a total, so its values on more rows and on fewer cannot be compared.")
    if scored.weights is not None and not function.takes_weights:
        notes.append(f"{metric.name} has no argument sample_weight, so it counts every row alike.")
    return replace(study, table=study.table.noting(*notes)) if notes else study


def _check_order(study: Study, function: Guarded) -> None:
    """Resamples, folds and slices hand it the rows in other orders."""
    scored = study.scored
    actual, predicted = scored.actual + nudges(scored.actual), scored.predicted + nudges(scored.predicted)
    order = study.sampler.random("own metric").permutation(len(actual))
    value = function(actual, predicted, None)
    if not math.isclose(value, function(actual[order], predicted[order], None), rel_tol=1e-4, abs_tol=1e-9):
        raise HeldoutError(
            f"The metric {function.metric.name} gives another value for the same rows in another order, so it "
            "cannot be resampled. To use other columns, give `weight` or a `cost` formula. To use the order, "
            "write a rule that reads report.rows()."
        )


def _check_direction(study: Study, function: Guarded) -> None:
    metric, random = function.metric, study.sampler.random("own metric")
    if any(_beats_perfect(study, function, random.permutation(study.scored.actual)) for _ in range(3)):
        raise HeldoutError(
            f"The metric {metric.name} scores perfect predictions worse than shuffled ones. Give its direction: "
            f'heldout.Metric("{metric.name}", function, higher_is_better={not metric.higher_is_better}).'
        )


def _check_sign(study: Study, function: Guarded) -> None:
    """By a signed error, a model gets better the further it misses to one side."""
    actual = study.scored.actual
    high, low = (_beats_perfect(study, function, actual + sign * actual.std()) for sign in (1, -1))
    if high != low:  # If both do, it only points the other way.
        raise HeldoutError(
            f"The metric {function.metric.name} scores predictions that are all too {'high' if high else 'low'} "
            "better than perfect ones. If it is a signed error, take its absolute value."
        )


def _beats_perfect(study: Study, function: Guarded, predicted: Floats) -> bool:
    actual, weights = study.scored.actual, study.scored.weights
    perfect, value = function(actual, actual, weights), function(actual, predicted, weights)
    is_better = value > perfect if function.metric.higher_is_better else value < perfect
    return is_better and not math.isclose(perfect, value, rel_tol=1e-6, abs_tol=1e-9 * max(1, actual.std()))
