"""What the user's own metric is handed for classes, and the constant that it is set against."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout._rows import by_class, centre, likeliest
from heldout.measure.good.own_metric import Guarded
from heldout.models.classes import Answers, Classes, unsquashed
from heldout.schema import own
from heldout.stats.function_metric import Function, function_metric, or_nan
from heldout.stats.metric import Constant, Metric
from heldout.stats.scores import UndefinedError

_ROWS_FOR_CONSTANT = 20_000
_CHANCES_TRIED = 21
_NEAR_AN_END = 1e-9  # a score that is squashed to 0 or 1 was infinite


@dataclass(frozen=True)
class _Handing:
    classes: Classes
    answers: Answers
    takes_labels: bool
    as_in_data: bool  # the classes, and not as 0 and 1

    def __call__(self, actual: Floats, predicted: Floats) -> tuple[Any, Any]:
        if self.takes_labels:
            return self._labels(actual, 0.5), self._labels(predicted, self.answers.cutoff)
        if self.answers.form == "scores":
            return self._labels(actual, 0.5), unsquashed(predicted.clip(_NEAR_AN_END, 1 - _NEAR_AN_END))
        return self._labels(actual, 0.5), predicted.clip(0, 1)

    def _labels(self, values: Floats, cutoff: float) -> Any:
        return self.classes.labels(values, cutoff) if self.as_in_data else likeliest(values, cutoff)


def for_classes(
    metric: own.Metric, classes: Classes, answers: Answers, loss: Callable[..., Floats], balanced: Metric
) -> Metric:
    """One that a constant can satisfy, as recall, is ranked as `balanced`."""
    actual, right, wrong = _trial_rows(classes)
    ways = [_guarded(metric, way) for way in _ways(metric, classes)]
    found = next((way for way in ways if _tells_apart(way, actual, right, wrong)), ways[0])
    assert isinstance(found.handing, _Handing)
    is_gameable = any(
        or_nan(found, actual, np.full(actual.shape, row), None) == or_nan(found, actual, actual, None)
        for row in actual[: len(classes)]
    )
    function = replace(found, handing=replace(found.handing, answers=answers))
    constant = Constant(
        "constant", partial(_best, function, metric.higher_is_better), adds_up=False, is_shared=True
    )
    made = function_metric(metric.name, function, metric.higher_is_better, loss, constant)
    if is_gameable:
        made = replace(made, ranks_as=balanced, is_gameable=True)
    if found.handing.takes_labels:
        return made
    is_unavailable = answers.form == "labels" and metric.takes == "probabilities"
    reason = "It needs probabilities, and the predictions are labels." if is_unavailable else None
    return replace(made, punishes_certainty=answers.form == "probabilities", unavailable=reason)


def _ways(metric: own.Metric, classes: Classes) -> list[_Handing]:
    labels = [False, True] if metric.takes is None else [metric.takes == "labels"]
    as_in_data = [False, True] if len(classes) == 2 else [True]
    return [_Handing(classes, Answers(), takes, plain) for plain, takes in product(as_in_data, labels)]


def _guarded(metric: own.Metric, way: _Handing) -> Guarded:
    """With the arguments that scikit-learn's functions lack for many classes, or for rows without some class."""
    try:
        defaults = {
            name: each.default for name, each in inspect.signature(metric.function).parameters.items()
        }
    except ValueError:  # Some built-in functions have no signature.
        return Guarded(metric, way)
    extra: dict[str, Any] = {}
    if len(way.classes) > 2:
        changes = ("average", "binary", "macro"), ("multi_class", "raise", "ovr")
        extra = {name: new for name, old, new in changes if str(defaults.get(name)) == old}
    if not way.takes_labels and defaults.get("labels", ()) is None:
        extra["labels"] = list(way.classes.values) if way.as_in_data else [0, 1]
    return Guarded(replace(metric, function=partial(metric.function, **extra)), way)


def _trial_rows(classes: Classes) -> tuple[Floats, Floats, Floats]:
    """Rows of every class, with probabilities that lean the right way, and others that lean the wrong way."""
    count = len(classes)
    positions = np.arange(max(100, 2 * count)) % count
    actual, others = classes.encode(positions), classes.encode((positions + 1) % count)
    sure = np.linspace(0.6, 0.99, len(actual)).reshape(-1, *[1] * (actual.ndim - 1))
    return actual, sure * actual + (1 - sure) / count, sure * others + (1 - sure) / count


def _tells_apart(function: Function, actual: Floats, right: Floats, wrong: Floats) -> bool:
    return abs(or_nan(function, actual, right, None) - or_nan(function, actual, wrong, None)) > 0


def _best(
    function: Function, higher_is_better: bool, actual: Floats, weights: Floats | None
) -> float | Floats:
    """The prevalence, unless certainty of a class, or for two classes any other probability, scores better."""
    prevalence, step = centre(actual, weights), -(-len(actual) // _ROWS_FOR_CONSTANT)
    actual, weights = actual[::step], None if weights is None else weights[::step]
    order = by_class(prevalence[None])[0].argsort()[[-1, 0]]
    others = np.linspace(0, 1, _CHANCES_TRIED) if actual.ndim == 1 else np.eye(actual.shape[1])[order]
    tried = [prevalence, *others]
    scores = np.array([or_nan(function, actual, np.full(actual.shape, each), weights) for each in tried])
    if np.isnan(scores).all():
        if np.isnan(or_nan(function, actual, actual, weights)):
            raise UndefinedError("The metric has no value for a constant prediction.")
        return prevalence  # It may be a correlation, which gets its ties broken.
    best = np.nanmax(scores) if higher_is_better else np.nanmin(scores)
    return tried[int(np.isclose(scores, best, rtol=1e-9, atol=0).argmax())]
