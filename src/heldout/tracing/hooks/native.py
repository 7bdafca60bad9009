"""Followers of each booster's own `train` function."""

from dataclasses import dataclass
from typing import Any

from heldout.tracing.hooks import boosters
from heldout.tracing.hooks.containers import rows_of
from heldout.tracing.hooks.hook import Call, Following
from heldout.tracing.hooks.options import Options
from heldout.tracing.hooks.refits import Refit
from heldout.tracing.log import Fit

_KEPT = ("num_boost_round", "callbacks", "obj", "feval", "custom_metric", "maximize", "early_stopping_rounds")


def train(call: Call) -> Following:
    named, library = call.named(), call.function.__module__.partition(".")[0]
    given = next(named[name] for name in ("train_set", "dtrain", "pool") if named.get(name) is not None)
    rows = rows_of(call, given)
    watched = boosters.watched(call, named, rows.inputs)
    settings = dict(named.get("params") or {})
    model = yield
    again: Any = None
    if library == "catboost":
        again = Refit.of(call, model, rows, {}, has_watched=bool(watched))
    elif named.get("init_model") is None and named.get("xgb_model") is None:
        layout = (rows.settings or {}) | {"weight": rows.weights and rows.weights.data}
        options = {name: named[name] for name in _KEPT if name in named}
        retrain = _Retrain(
            model, settings, *(Options.of(call, each, rows.target) for each in (layout, options))
        )
        again = getattr(retrain, library)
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


@dataclass(frozen=True)
class _Retrain:
    model: Any
    settings: dict[str, Any]
    layout: Options  # of the Dataset or DMatrix
    options: Options

    def lightgbm(self, inputs: Any, target: Any, watched: tuple[Any, Any] | None = None) -> Any:
        import lightgbm

        rows = lightgbm.Dataset(inputs, target, **self.layout.for_rows(target))
        options, dropped = self.options.for_rows(target, stops=bool(watched)), {"verbose"}
        if watched:
            options["valid_sets"] = [rows.create_valid(*watched)]
        else:
            options["num_boost_round"] = max(self.model.best_iteration, 0) or self.model.current_iteration()
            dropped |= boosters.ROUNDS | boosters.PATIENCE
        settings = {name: value for name, value in self.settings.items() if name not in dropped}
        return lightgbm.train(settings | {"verbosity": -1}, rows, **options)

    def xgboost(self, inputs: Any, target: Any, watched: tuple[Any, Any] | None = None) -> Any:
        import xgboost

        layout = self.layout.for_rows(target)
        columns = {
            name: value for name, value in layout.items() if name.startswith(("feature", "enable", "miss"))
        }
        options = self.options.for_rows(target, stops=bool(watched))
        if watched:
            options["evals"] = [(xgboost.DMatrix(*watched, **columns), "watched")]
        else:  # a booster predicts with every round that it has, even with those after its best
            options["num_boost_round"] = self.model.num_boosted_rounds()
        rows = xgboost.DMatrix(inputs, target, **layout)
        return _TablePredictor(xgboost.train(self.settings, rows, verbose_eval=False, **options), columns)


@dataclass(frozen=True)
class _TablePredictor:
    """Takes a table, as the log holds, where XGBoost's booster takes only a DMatrix."""

    booster: Any
    columns: dict[str, Any]

    def predict(self, inputs: Any, **options: Any) -> Any:
        from xgboost import DMatrix

        matrix = inputs if isinstance(inputs, DMatrix) else DMatrix(inputs, **self.columns)
        return self.booster.predict(matrix, **options)

    def inplace_predict(self, inputs: Any, **options: Any) -> Any:
        return self.booster.inplace_predict(inputs, **options)
