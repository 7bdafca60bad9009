"""The rows inside a booster's Dataset, DMatrix or Pool, which does not give them back as they were."""

import weakref
from typing import Any, NamedTuple

import numpy as np

from heldout.tracing.hooks.hook import Call, Following
from heldout.tracing.log import Snapshot

_SETTINGS = (
    *("categorical_feature", "feature_name", "params"),
    *("enable_categorical", "feature_names", "feature_types", "missing"),
    *("cat_features", "text_features", "embedding_features"),
)
_BY_ROW = ("group", "qid", "group_id", "init_score", "base_margin", "baseline")


class Rows(NamedTuple):
    inputs: Snapshot
    target: Snapshot | None = None
    weights: Snapshot | None = None
    settings: dict[str, Any] | None = None  # the container's other arguments


def rows_of(call: Call, data: Any, target: Any = None) -> Rows:
    rows: Rows | None = call.recorder.containers.get(id(data))
    return rows or Rows(call.snapshot(data), call.optional(target))


def construct(call: Call) -> Following:
    named = call.named()
    settings = {name: named[name] for name in (*_SETTINGS, *_BY_ROW) if named.get(name) is not None}
    inputs, target = call.snapshot(named["data"]), call.optional(named.get("label"))
    rows = Rows(inputs, target, call.optional(named.get("weight")), settings)
    made = yield
    _remember(call, call.args[0] if made is None else made, rows)


def amend(call: Call) -> Following:
    """`set_label` or `set_weight`."""
    yield
    if rows := call.recorder.containers.get(id(call.args[0])):
        field = "target" if call.name == "set_label" else "weights"
        call.recorder.containers[id(call.args[0])] = rows._replace(**{field: call.optional(call.at(1))})


def select(call: Call) -> Following:
    """`subset` or `slice`."""
    from sklearn.utils import _safe_indexing

    made = yield
    if rows := call.recorder.containers.get(id(call.args[0])):
        at = np.sort(call.at(1)) if call.name == "subset" else np.asarray(call.at(1))
        inputs, target, weights = (each and call.snapshot(_safe_indexing(each.data, at)) for each in rows[:3])
        _remember(call, made, Rows(inputs, target, weights, rows.settings))


def _remember(call: Call, container: Any, rows: Rows) -> None:
    call.recorder.containers[id(container)] = rows
    weakref.finalize(container, call.recorder.containers.pop, id(container), None)
