"""Followers of the calls that work out a metric."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from heldout.tracing.hooks.boosters import library_of
from heldout.tracing.hooks.containers import rows_of
from heldout.tracing.hooks.estimators import log_use, predict
from heldout.tracing.hooks.fitted import last_step
from heldout.tracing.hooks.hook import Call, Following, Hook, thread
from heldout.tracing.log import Score, Snapshot

# Tables and curves, and the one number that stands for each.
SUMMARIES = {
    "classification_report": "accuracy_score",
    "confusion_matrix": "accuracy_score",
    "precision_recall_fscore_support": "accuracy_score",
    "roc_curve": "roc_auc_score",
}


def metric(call: Call) -> Following:
    value = yield
    if not isinstance(value, Real) and call.name not in SUMMARIES:
        return
    function, options = call.function, call.after(1)
    actual, predicted = call.snapshot(call.at(0)), call.snapshot(call.at(1))
    if call.name in SUMMARIES:
        if call.name == "roc_curve" and options.get("pos_label") not in (None, np.unique(actual.data)[-1]):
            return
        function = _metric_named(SUMMARIES[call.name])
        options = {"sample_weight": options.get("sample_weight")}
        if (value := _worked_out(_with(function, options), actual, predicted.data)) is None:
            return
    function = _with(function, options)
    call.log(Score, call.name, function=function, actual=actual, predicted=predicted, value=float(value))


def score(call: Call) -> Following:
    """`estimator.score`."""
    return _scored(call, call.args[0], None, first=1)


def scorer(call: Call) -> Following:
    return _scored(call, call.at(1), call.args[0], first=2)


def _scored(call: Call, estimator: Any, scorer: Any, first: int) -> Following:
    """The predictions are overheard, since making them again would take time and perhaps random numbers."""
    if call.at(first) is None:
        return
    inputs, actual = rows_of(call, call.at(first), call.at(first + 1))[:2]
    heard = thread.overheard = {}
    value = yield
    thread.overheard = None
    if actual is None or not isinstance(value, Real):
        return
    value = float(value)
    if predict in heard:
        method, output = heard[predict][0].name, heard[predict][1]
    elif library_of(last_step(estimator)) == "catboost":  # which scores by a private method
        method, output = "predict", estimator.predict(call.at(first))
    else:
        return
    if method == "predict" and metric in heard and heard[metric][1] == value:
        # A wrapper may have changed the predictions, so take them as the metric did.
        inner = heard[metric][0]
        function, choices = _with(inner.function, inner.after(1)), [inner.at(1)]
        output = inner.at(1) if scorer is None else output
    else:
        function, sign = _metric_of(estimator, scorer, call.after(first + 1))
        value *= sign
        choices = [
            each for each in _readings(output) if _is_close(_worked_out(function, actual, each), value)
        ]
    if np.shape(output)[:1] != (inputs.rows,):
        return
    log_use(call, estimator, method, inputs, call.snapshot(output))
    if not choices:
        call.recorder.fault(
            call.line, f"The metric behind this score of {type(estimator).__name__} is not known."
        )
        return
    name = getattr(getattr(function, "func", function), "__name__", "score")
    call.log(Score, name, function=function, actual=actual, predicted=call.snapshot(choices[0]), value=value)


def _metric_of(estimator: Any, scorer: Any, options: dict[str, Any]) -> tuple[Any, int]:
    """With the sign that makes the result its value."""
    scorer = scorer or getattr(estimator, "scorer_", None)
    if isinstance(scorer, dict):
        scorer = scorer.get(estimator.refit)
    if hasattr(scorer, "_score_func"):
        return _with(_plain(scorer._score_func), scorer._kwargs | options), scorer._sign
    has_classes = len(getattr(estimator, "classes_", ())) > 0
    return _with(_metric_named("accuracy_score" if has_classes else "r2_score"), options), 1


def _readings(output: Any) -> Iterator[Any]:
    """A scorer gives its metric only the positive class's column."""
    if np.ndim(output) == 2 and output.shape[1] == 2:
        yield from (output[:, 1], output[:, 0])
    yield output


def _worked_out(function: Any, actual: Snapshot, predicted: Any) -> float | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return float(function(actual.data, predicted))
        except (TypeError, ValueError):
            return None


def _is_close(found: float | None, value: float) -> bool:
    return found is not None and math.isclose(found, value, rel_tol=1e-6, abs_tol=1e-9)


def _with(function: Any, options: dict[str, Any]) -> Any:
    if options.get("sample_weight") is None:
        options = {name: value for name, value in options.items() if name != "sample_weight"}
    else:
        options = options | {"sample_weight": np.array(options["sample_weight"])}
    return partial(function, **options) if options else function


def _metric_named(name: str) -> Any:
    from sklearn import metrics

    return _plain(getattr(metrics, name))


def _plain(function: Any) -> Any:
    return function.__wrapped__ if type(function) is Hook else function
