"""The settings of an audit or a comparison, and the Python objects that they stand for."""

import copy
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from heldout.api.config import named, text_of
from heldout.api.kinds import check_rule_names
from heldout.api.own_rules import OwnRule, by_name, unwrapped
from heldout.jobs.given import Given
from heldout.models.saved import import_named
from heldout.schema.exceptions import HeldoutError
from heldout.schema.options import listed
from heldout.schema.own import Metric
from heldout.schema.settings import Settings

S = TypeVar("S", bound=Settings)


class Parts(NamedTuple, Generic[S]):
    settings: S
    given: Given
    rules: dict[str, OwnRule]


def parts_of(
    kind: type[S], chosen: Mapping[str, Any], typed: Mapping[str, Any], models: Sequence[str]
) -> Parts[S]:
    """`chosen` holds all settings, and `typed` those that come from no file. `models` name those that hold a model."""
    chosen = dict(chosen)
    _give_way_to_own_split(chosen, typed)
    if hasattr(chosen.get("split"), "_in_audit"):
        chosen = chosen["split"]._in_audit(chosen)
    arrays = {}
    for name in (*models, "prediction", "lower", "upper"):
        if name != "model" and _is_array(chosen.get(name)):
            arrays[column := "<array>" if name == "prediction" else f"<{name}>"] = chosen[name]
            chosen[name] = column

    # A module named in a file is imported only with `trust_model`: the file may be someone else's.
    is_trusted = Settings.parse({"trust_model": chosen.get("trust_model")}).trust_model
    may_import = [name for name in (*models, "metric", "rules") if is_trusted or typed.get(name) is not None]

    def imported(value: Any, setting: str) -> Any:
        is_named = isinstance(value, str) and ":" in value
        return import_named(value, setting, allowed=setting in may_import) if is_named else value

    metric = None if chosen.get("metric") is None else _metric(imported(chosen["metric"], "metric"))
    rules = by_name([imported(rule, "rules") for rule in listed(chosen.get("rules"))])
    texts = named(chosen, *models, "test", "split")
    texts["metric"] = metric.name if isinstance(metric, Metric) else metric
    texts["rules"] = [text_of(rule) for rule in listed(chosen.get("rules"))]
    settings = kind.parse(texts)
    check_rule_names(settings, rules)
    if settings.scheduler and not (is_trusted or typed.get("scheduler")):
        raise HeldoutError(
            "A scheduler can run code here, so one named in a settings file needs `trust_model`."
        )
    given = Given(
        test=chosen.get("test"),
        models={name: chosen[name] for name in models if name in chosen},
        may_import=may_import,
        arrays=arrays,
        splitter=None
        if isinstance(chosen.get("split"), str)
        else _seeded(chosen.get("split"), settings.seed),
        metric=metric if isinstance(metric, Metric) else None,
        metric_text=chosen["metric"]
        if isinstance(metric, Metric) and isinstance(chosen["metric"], str)
        else None,
    )
    return Parts(settings, given, rules)


def _give_way_to_own_split(chosen: dict[str, Any], typed: Mapping[str, Any]) -> None:
    """The user's own folds override a file's way of splitting, and must not silently override a keyword."""
    split = typed.get("split")
    if split is None or (isinstance(split, str) and not split.strip().lower().startswith("folds:")):
        return
    takes_gap = hasattr(split, "_in_audit") and hasattr(split, "gap")
    for name in ("folds", "test_size", "test_from", *(() if takes_gap else ("gap",))):
        if typed.get(name) is not None:
            raise HeldoutError(f"`split` gives the folds, so `{name}` would do nothing. Drop one of them.")
        chosen.pop(name, None)


def _seeded(splitter: Any, seed: int) -> Any:
    """One that gives the same folds every time, and leaves the user's random state as it is."""
    if not hasattr(splitter, "random_state"):
        return splitter
    state, splitter = splitter.random_state, copy.copy(splitter)
    with suppress(AttributeError):  # It may be frozen.
        splitter.random_state = seed if state is None else copy.deepcopy(state)
    return splitter


def _is_array(value: Any) -> bool:
    """As against a column's name or a model."""
    is_other = isinstance(value, str | os.PathLike) or hasattr(value, "predict") or hasattr(value, "fit")
    return not is_other and hasattr(value, "__len__")


def _metric(given: Any) -> Metric | str:
    if isinstance(given, str):
        return given.strip().lower()
    if isinstance(given, Metric):
        return given
    if not callable(given):
        raise HeldoutError(
            f"`metric` is of type {type(given).__name__}. Give a name such as mae, "
            "or a function of (actual, predicted)."
        )
    if hasattr(given, "_score_func"):
        raise HeldoutError(
            "`metric` is a scikit-learn scorer, which takes a model. Give a function of (actual, predicted), "
            "such as sklearn.metrics.mean_absolute_error."
        )
    function = unwrapped(given)
    return Metric(getattr(function, "__name__", type(function).__name__), given)
