"""Repeats a fit on other rows, once the script has ended."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.tracing.hooks import boosters
from heldout.tracing.hooks.containers import Rows
from heldout.tracing.hooks.fitted import last_step, light_copy, parts
from heldout.tracing.hooks.hook import Call
from heldout.tracing.hooks.snapshots import is_table
from heldout.tracing.log import Snapshot

_BY_ROW = ("weight", "groups", "group", "qid", "group_id", "init_score", "base_margin", "baseline")
_WATCHING = (
    *(
        "eval_",
        "X_val",
        "y_val",
        "sample_weight_val",
        "sample_weight_eval",
        "base_margin_eval",
        "early_stopping",
    ),
    *("use_best_model", "verbose", "silent", "logging_level", "plot", "metric_period", "save_snapshot"),
)


@dataclass(frozen=True)
class Options:
    """The other arguments of a fit. Those with a value for each row are held as snapshots."""

    values: dict[str, Any]
    target: Snapshot | None

    @classmethod
    def of(cls, call: Call, given: dict[str, Any], rows: Rows) -> "Options":
        values = {}
        for name, value in given.items():
            own = name.rpartition("__")[2]
            if value is None or own.startswith(_WATCHING):
                continue
            is_by_row = own.endswith(_BY_ROW) and (is_table(value) or isinstance(value, list))
            values[name] = call.snapshot(value) if is_by_row else value
            if own == "callbacks":
                values[name] = boosters.unwatching(value) or None
        return cls(values, rows.target)

    def for_rows(self, target: Any) -> dict[str, Any]:
        return {
            name: self._by_row(name, value, target) if isinstance(value, Snapshot) else value
            for name, value in self.values.items()
        }

    def _by_row(self, name: str, values: Snapshot, target: Any) -> Any:
        """Other rows can be given theirs only if it goes by the class, as balancing weights do."""
        from heldout.schema.exceptions import CannotMeasureError

        if self.target is not None and target is not None:
            old, new = np.asarray(self.target.data), np.asarray(target)
            if np.array_equal(old, new):
                return values.data
            labels, given = old.ravel().tolist(), np.asarray(values.data).tolist()
            by_label = dict(zip(labels, given, strict=False))
            if [by_label.get(each) for each in labels] == given and by_label.keys() >= set(
                new.ravel().tolist()
            ):
                if len(by_label) <= len(labels) / 2:
                    return np.array([by_label[each] for each in new.ravel().tolist()])
        raise CannotMeasureError(
            f"The fit cannot be repeated on other rows, since their {name} is not known."
        )


@dataclass(frozen=True)
class Refit:
    fitted: Any
    method: str
    options: Options
    is_watched: bool

    @classmethod
    def of(cls, call: Call, fitted: Any, rows: Rows, options: dict[str, Any], *, is_watched: bool) -> "Refit":
        if rows.settings is not None:  # a Pool
            kinds = {name: value for name, value in rows.settings.items() if name != "feature_names"}
            options = options | kinds | {"sample_weight": rows.weights and rows.weights.data}
        method = "partial_fit" if call.name == "partial_fit" else "fit"
        if is_watched and boosters.library_of(last_step(fitted)) == "catboost":
            fitted = light_copy(fitted)
            last = last_step(fitted)
            last._object = last.copy()._object  # which a later fit would overwrite
        return cls(fitted, method, Options.of(call, options, rows), is_watched)

    def __call__(self, inputs: Any, target: Any) -> Any:
        fresh = _unwatched(self.fitted) if self.is_watched else _clone(self.fitted)
        for part in parts(fresh):
            boosters.silence(part)
        given = (inputs,) if target is None else (inputs, target)
        if any(getattr(part, name, True) is False for part in parts(fresh) for name in ("copy", "copy_X")):
            given = tuple(each.copy() if hasattr(each, "copy") else each for each in given)
        getattr(fresh, self.method)(*given, **self.options.for_rows(target))
        return fresh


def _clone(estimator: Any) -> Any:
    from sklearn.base import clone

    if boosters.library_of(estimator) != "catboost":
        return clone(estimator)
    fresh = type(estimator)()  # `clone` refuses one that has lists among its settings
    fresh._init_params = estimator.get_params()
    return fresh


def _unwatched(estimator: Any) -> Any:
    if last_step(estimator) is estimator:
        return boosters.unwatched_copy(estimator)
    fresh = light_copy(estimator)
    *steps, (name, last) = estimator.steps
    fresh.steps = [
        *((n, _clone(step) if hasattr(step, "fit") else step) for n, step in steps),
        (name, _unwatched(last)),
    ]
    return fresh
