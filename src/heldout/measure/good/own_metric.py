"""The user's own metric: calling it safely, and making sure that it can be judged by."""

import inspect
import math
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from heldout._arrays import Floats
from heldout.measure.study import Study
from heldout.schema import own
from heldout.schema.exceptions import HeldoutError, contained, describe
from heldout.schema.gate import COSTS
from heldout.stats.function_metric import function_metric
from heldout.stats.metric import Metric
from heldout.stats.scores import UndefinedError


@dataclass(frozen=True)
class _Guarded:
    metric: own.Metric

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
                result = np.asarray(self.metric.function(actual.copy(), predicted.copy(), **extra))
        except Exception as error:
            raise UndefinedError(f"The metric {self.metric.name} failed. {describe(error)}") from error
        if result.size != 1 or result.dtype.kind not in "iuf" or not math.isfinite(result.item()):
            gave = repr(result.item())[:40] if result.size == 1 else f"{result.size:,} values"
            raise UndefinedError(
                f"The metric {self.metric.name} gave {gave}, and must give one finite number."
            )
        return float(result.item())


def with_own(metrics: dict[str, Metric], metric: own.Metric, yardstick: Metric) -> dict[str, Metric]:
    if metric.name.lower() in (*metrics, *COSTS):
        raise HeldoutError(
            f"Your metric is called {metric.name}, like one of heldout's own. Name it otherwise, as in "
            f'heldout.Metric("my_{metric.name}", function).'
        )
    made = function_metric(metric.name, _Guarded(metric), metric.higher_is_better, yardstick.loss)
    return metrics | {metric.name: made}


def check_own_metric(study: Study, metric: own.Metric | None) -> Study:
    """Refuse one that has no value for the model, or that plainly points the other way."""
    if metric is None or study.failure:
        return study
    scored, sign = study.scored, -1 if metric.higher_is_better else 1

    def badness(predicted: Floats) -> float:
        return sign * study.metric.value(scored.actual, predicted, scored.weights)

    try:
        badness(scored.predicted)
    except UndefinedError as reason:
        raise HeldoutError(str(reason)) from reason.__cause__
    with suppress(UndefinedError):
        spoilt = (study.sampler.random("own metric").permutation(scored.actual) for _ in range(3))
        perfect, others = badness(scored.actual), max(map(badness, spoilt))
        if perfect > others and not math.isclose(perfect, others, abs_tol=1e-9):
            raise HeldoutError(
                f"The metric {metric.name} scores perfect predictions worse than shuffled ones. Give its "
                f'direction: heldout.Metric("{metric.name}", function, higher_is_better={sign == 1}).'
            )
    if scored.weights is None or _Guarded(metric).takes_weights:
        return study
    note = f"{metric.name} has no argument sample_weight, so it counts every row alike."
    return replace(study, table=study.table.noting(note))
