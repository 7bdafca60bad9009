"""Followers of the calls that fit an estimator or use it."""

from typing import Any

from heldout.tracing.hooks import boosters
from heldout.tracing.hooks.containers import rows_of
from heldout.tracing.hooks.fitted import last_step, light_copy
from heldout.tracing.hooks.hook import Call, Following
from heldout.tracing.hooks.refits import Refit
from heldout.tracing.hooks.snapshots import copy_of, is_table
from heldout.tracing.log import Fit, Snapshot, Use


def fit(call: Call) -> Following:
    estimator, fitted, method = call.args[0], call.recorder.fitted, call.name
    is_partial = method == "partial_fit"
    goes_on = is_partial and hasattr(estimator, "n_features_in_")
    fitted.set_aside(estimator, goes_on=is_partial)
    options = call.after(2)
    rows = rows_of(call, call.at(1), call.at(2) if call.at(2) is not None else options.pop("y", None))
    weights = next((value for name, value in options.items() if name.endswith("sample_weight")), None)
    weights = (
        rows.weights if weights is None else call.optional(weights if hasattr(weights, "__len__") else None)
    )
    watched = boosters.watched(call, options, rows.inputs)
    result = yield
    kept = light_copy(estimator)
    output, output_target = result[:2] if method == "fit_resample" else (result, None)
    output = None if method in ("fit", "partial_fit") else call.snapshot(output)
    stops_early = bool(watched) and boosters.stops_early(estimator)
    is_repeatable = not goes_on and not (watched and hasattr(last_step(estimator), "best_params_"))
    event = call.log(
        Fit,
        type(estimator).__name__,
        role=_role(estimator, method),
        estimator=estimator,
        inputs=rows.inputs,
        target=rows.target,
        weights=weights,
        output=None if method == "fit_predict" else output,
        output_target=call.optional(output_target),
        watched=watched,
        stops_early=stops_early,
        again=Refit.of(call, kept, rows, options, has_watched=bool(watched)) if is_repeatable else None,
    )
    fitted.copies[event] = kept
    if method == "fit_predict" and output is not None:
        log_use(call, estimator, "predict", rows.inputs, output)


def transform(call: Call) -> Following:
    """A follower of its own, so that a score overhears only predictions."""
    return predict(call)


def predict(call: Call) -> Following:
    estimator, data = call.args[0], call.at(1)
    if data is None:
        return
    streak = call.recorder.streaks.get((call.line, id(estimator), call.name))
    contained = call.recorder.containers.get(id(data))
    if streak and streak.takes(row := contained.inputs.data if contained else copy_of(data)):
        streak.add(row, _first((yield)))
        return
    inputs = rows_of(call, data).inputs
    result = _first((yield))
    if is_table(result) or (isinstance(result, list) and len(result) == inputs.rows):
        log_use(call, estimator, call.name, inputs, call.snapshot(result))


def _first(result: Any) -> Any:
    """It may come with its spread, or with the transformed target."""
    return result[0] if isinstance(result, tuple) else result


def log_use(call: Call, estimator: Any, method: str, inputs: Snapshot, output: Snapshot) -> None:
    made = call.recorder.fitted.fit_of(estimator)
    if made is not None and made.role in ("model", "step"):
        # One that can both transform and predict is a model if the script ever predicts with it.
        if "transform" not in method and method != "score_samples":
            object.__setattr__(made, "role", "model")
        elif method == "transform" and not call.recorder.fitted.is_used(made):
            object.__setattr__(made, "role", "step")
    name = type(estimator).__name__
    call.log(Use, name, fit=made, estimator=estimator, method=method, inputs=inputs, output=output)


def _role(estimator: Any, method: str) -> str:
    last = last_step(estimator)
    if method == "fit_resample" or hasattr(last, "fit_resample"):
        return "sampler"
    if hasattr(last, "best_params_"):
        return "search"
    if method == "fit_transform" or hasattr(last, "get_support"):
        return "step"
    return "model" if hasattr(last, "predict") or hasattr(last, "fit_predict") else "step"
