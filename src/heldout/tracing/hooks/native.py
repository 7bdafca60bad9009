"""Followers of each booster's own `train` function."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

from heldout.tracing.hooks import boosters
from heldout.tracing.hooks.containers import rows_of
from heldout.tracing.hooks.fitted import light_copy
from heldout.tracing.hooks.hook import Call, Following
from heldout.tracing.hooks.refits import Options, Refit
from heldout.tracing.log import Fit


def train(call: Call) -> Following:
    named, library = call.named(), call.function.__module__.partition(".")[0]
    given = next(named[name] for name in ("train_set", "dtrain", "pool") if named.get(name) is not None)
    rows = rows_of(call, given)
    watched = boosters.watched(call, named, rows.inputs)
    settings = dict(named.get("params") or {})
    model = yield
    again: Any
    if library == "catboost":
        again = Refit.of(call, light_copy(model), rows, {}, is_watched=bool(watched))
    elif named.get("init_model") is None and named.get("xgb_model") is None:
        options = Options.of(
            call, (rows.settings or {}) | {"weight": rows.weights and rows.weights.data}, rows
        )
        extras = {"callbacks": boosters.unwatching(named.get("callbacks") or ())}
        extras |= {"obj": named["obj"]} if "obj" in named else {}
        again = partial(
            _train_lightgbm if library == "lightgbm" else _train_xgboost, model, settings, options, extras
        )
    else:
        again = None
    call.log(
        Fit,
        f"{library}.train",
        role="model",
        estimator=model,
        inputs=rows.inputs,
        target=rows.target,
        weights=rows.weights,
        watched=watched,
        stops_early=bool(watched) and boosters.stops_early(model),
        again=again,
    )


def _train_lightgbm(
    model: Any, settings: dict[str, Any], options: Options, extras: dict[str, Any], inputs: Any, target: Any
) -> Any:
    lightgbm, dropped = sys.modules["lightgbm"], {*boosters.ROUNDS, *boosters.PATIENCE, "verbose"}
    settings = {name: value for name, value in settings.items() if name not in dropped} | {"verbosity": -1}
    rounds = model.best_iteration if model.best_iteration > 0 else model.current_iteration()
    return lightgbm.train(
        settings, lightgbm.Dataset(inputs, target, **options.for_rows(target)), rounds, **extras
    )


def _train_xgboost(
    model: Any, settings: dict[str, Any], options: Options, extras: dict[str, Any], inputs: Any, target: Any
) -> Any:
    """A booster predicts with every round that it has, even with those after its best."""
    xgboost = sys.modules["xgboost"]
    matrix = xgboost.DMatrix(inputs, target, **options.for_rows(target))
    layout = {
        name: value
        for name, value in options.values.items()
        if name.startswith(("feature", "enable", "miss"))
    }
    return _TablePredictor(xgboost.train(settings, matrix, model.num_boosted_rounds(), **extras), layout)


@dataclass(frozen=True)
class _TablePredictor:
    """Takes a table, as the log holds, where XGBoost's booster takes only a DMatrix."""

    booster: Any
    layout: dict[str, Any]

    def predict(self, inputs: Any, **options: Any) -> Any:
        matrix = sys.modules["xgboost"].DMatrix
        return self.booster.predict(
            inputs if isinstance(inputs, matrix) else matrix(inputs, **self.layout), **options
        )
