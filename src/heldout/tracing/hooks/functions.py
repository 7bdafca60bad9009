"""Followers of functions that learn from rows. Each is logged as the estimator that does the same."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from heldout.tracing.hooks.hook import Call, Following
from heldout.tracing.log import Fit

SCALERS = {
    "scale": "StandardScaler",
    "minmax_scale": "MinMaxScaler",
    "maxabs_scale": "MaxAbsScaler",
    "robust_scale": "RobustScaler",
    "quantile_transform": "QuantileTransformer",
    "power_transform": "PowerTransformer",
}


def scale(call: Call) -> Following:
    options = call.after(0) | {"copy": True}
    if options.pop("axis", 0) != 0:
        return  # each row by itself
    if call.name == "quantile_transform" and not isinstance(options.get("random_state"), int):
        options["random_state"] = 0  # so as to draw none of the script's random numbers
    inputs = call.snapshot(call.at(0))
    output = call.snapshot((yield))
    again = partial(_fit_scaler, SCALERS[call.name], options)
    with warnings.catch_warnings(action="ignore"):
        scaler = again(inputs.data, None)
    call.log(Fit, call.name, role="step", estimator=scaler, inputs=inputs, output=output, again=again)


def _fit_scaler(name: str, options: dict[str, Any], inputs: Any, target: Any) -> Any:
    from sklearn import preprocessing

    table = inputs if len(inputs.shape) > 1 else np.asarray(inputs)[:, None]
    return getattr(preprocessing, name)(**options).fit(table)


def rank_columns(call: Call) -> Following:
    from sklearn.feature_selection import SelectKBest

    inputs, target, options = call.snapshot(call.at(0)), call.snapshot(call.at(1)), call.after(1)
    function = partial(call.function, **options) if options else call.function
    result = yield
    ranker = SelectKBest(function, k="all")
    ranker.scores_ = np.array(result[0] if isinstance(result, tuple) else result)
    ranker.n_features_in_ = len(ranker.scores_)
    again = partial(_fit_ranker, function)
    call.log(Fit, call.name, role="step", estimator=ranker, inputs=inputs, target=target, again=again)


def _fit_ranker(function: Any, inputs: Any, target: Any) -> Any:
    from sklearn.feature_selection import SelectKBest

    return SelectKBest(function, k="all").fit(inputs, target)


def resample(call: Call) -> Following:
    if not call.args:
        return
    inputs, target = call.snapshot(call.args[0]), call.optional(call.at(1))
    result = yield
    output, output_target = (result, None) if len(call.args) == 1 else result[:2]
    call.log(
        Fit,
        call.name,
        role="sampler",
        estimator=call.function,
        inputs=inputs,
        target=target,
        output=call.snapshot(output),
        output_target=call.optional(output_target),
    )
