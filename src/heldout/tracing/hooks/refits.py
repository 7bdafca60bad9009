"""Repeats the fit of an estimator on other rows, once the script has ended."""

from dataclasses import dataclass
from typing import Any

from heldout.tracing.hooks import boosters
from heldout.tracing.hooks.containers import Rows
from heldout.tracing.hooks.fitted import last_step, light_copy, parts
from heldout.tracing.hooks.hook import Call
from heldout.tracing.hooks.options import Options


@dataclass(frozen=True)
class Refit:
    fitted: Any
    method: str
    options: Options
    has_watched: bool

    @classmethod
    def of(
        cls, call: Call, fitted: Any, rows: Rows, options: dict[str, Any], *, has_watched: bool
    ) -> "Refit":
        if rows.settings is not None:  # a Pool
            kinds = {name: value for name, value in rows.settings.items() if name != "feature_names"}
            options = options | kinds | {"sample_weight": rows.weights and rows.weights.data}
        if has_watched and boosters.library_of(last_step(fitted)) == "catboost":
            fitted = light_copy(fitted)
            last = last_step(fitted)
            last._object = last.copy()._object  # which a later fit would overwrite
        method = "partial_fit" if call.name == "partial_fit" else "fit"
        return cls(fitted, method, Options.of(call, options, rows.target), has_watched)

    def __call__(self, inputs: Any, target: Any, watched: tuple[Any, Any] | None = None) -> Any:
        stops = self.has_watched and watched is not None
        fresh = _fresh(self.fitted, keeps_rounds=self.has_watched and not stops)
        options = self.options.for_rows(target, stops=stops)
        if stops:
            watching = boosters.to_watch(last_step(fresh), watched)
            options |= {self.options.route + name: value for name, value in watching.items()}
        given = (inputs,) if target is None else (inputs, target)
        if any(getattr(part, name, True) is False for part in parts(fresh) for name in ("copy", "copy_X")):
            given = tuple(each.copy() if hasattr(each, "copy") else each for each in given)
        getattr(fresh, self.method)(*given, **options)
        return fresh


def _fresh(estimator: Any, *, keeps_rounds: bool) -> Any:
    from sklearn.base import clone

    if not hasattr(estimator, "fit"):  # such as "passthrough"
        return estimator
    if last_step(estimator) is not estimator:
        fresh = light_copy(estimator)
        last = estimator.steps[-1][1]
        fresh.steps = [
            (n, _fresh(step, keeps_rounds=keeps_rounds and step is last)) for n, step in estimator.steps
        ]
        return fresh
    if boosters.library_of(estimator) or keeps_rounds:
        return boosters.fresh_copy(estimator, keeps_rounds=keeps_rounds)
    return clone(estimator)
