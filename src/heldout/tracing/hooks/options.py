"""The arguments of a fit besides its inputs and target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.tracing.hooks.hook import Call
from heldout.tracing.hooks.snapshots import is_table
from heldout.tracing.log import Snapshot

_BY_ROW = ("weight", "groups", "group", "qid", "group_id", "init_score", "base_margin", "baseline")
_WATCHED = ("eval_set", "eval_X", "eval_y", "X_val", "y_val")
_OF_WATCHED = ("eval_", "sample_weight_val", "sample_weight_eval", "base_margin_eval")
_OUTPUT = ("verbose", "silent", "logging_level", "plot", "metric_period", "save_snapshot", "log_c")
_STOPPING = ("eval_metric", "feval", "custom_metric", "maximize", "early_stopping_rounds", "use_best_model")
# The callbacks that change a model. The others log, or save.
_SCHEDULES = ("_ResetParameterCallback", "LearningRateScheduler")
_STOPPERS = ("_EarlyStoppingCallback", "EarlyStopping")


@dataclass(frozen=True)
class Options:
    values: dict[str, Any]  # those with a value for each row are snapshots
    target: Snapshot | None
    route: str  # from a pipeline to the step that watched rows, as in "model__"

    @classmethod
    def of(cls, call: Call, given: dict[str, Any], target: Snapshot | None) -> "Options":
        values, route = {}, ""
        for name, value in given.items():
            own = name.rpartition("__")[2]
            if own in _WATCHED:
                route = name.removesuffix(own)
            elif value is not None and (own in _STOPPING or not own.startswith(_OF_WATCHED + _OUTPUT)):
                is_by_row = own.endswith(_BY_ROW) and (is_table(value) or isinstance(value, list))
                values[name] = call.snapshot(value) if is_by_row else value
        return cls(values, target, route)

    def for_rows(self, target: Any, *, stops: bool = False) -> dict[str, Any]:
        """For a fit on rows with this target, which `stops` by rows that it watches or has none to watch."""
        options = {}
        for name, value in self.values.items():
            own = name.rpartition("__")[2]
            if own == "callbacks":
                options[name] = fresh_callbacks(value, stops=stops)
            elif stops or own not in _STOPPING:
                options[name] = self._by_row(name, value, target) if isinstance(value, Snapshot) else value
        return options

    def _by_row(self, name: str, values: Snapshot, target: Any) -> Any:
        """Other rows can be given theirs only if the target tells it, as it does a class's weight."""
        from heldout.schema.exceptions import CannotMeasureError

        if self.target is not None and target is not None:
            old, new = (np.ravel(each).tolist() for each in (self.target.data, target))
            if old == new:
                return values.data
            given = np.asarray(values.data).tolist()
            by_target = dict(zip(old, given, strict=False))
            if [by_target.get(each) for each in old] == given and by_target.keys() >= set(new):
                return np.array([by_target[each] for each in new])
        raise CannotMeasureError(f"The fit cannot be repeated on other rows, whose {name} is not known.")


def fresh_callbacks(callbacks: Any, *, stops: bool) -> list[Any] | None:
    kept = [each for each in callbacks if type(each).__name__ in _SCHEDULES]
    if stops:
        kept += [_restarted(each) for each in callbacks if type(each).__name__ in _STOPPERS]
    return kept or None


def _restarted(stopper: Any) -> Any:
    """It remembers the best score of its last fit."""
    if hasattr(stopper, "stopping_rounds"):
        return type(stopper)(stopper.stopping_rounds, stopper.first_metric_only, False, stopper.min_delta)
    return type(stopper)(
        rounds=stopper.rounds,
        metric_name=stopper.metric_name,
        maximize=stopper.maximize,
        save_best=stopper.save_best,
        min_delta=stopper._min_delta,
    )
