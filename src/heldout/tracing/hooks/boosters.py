"""The rows that a booster watches as it learns, and the rounds that they choose."""

import inspect
from typing import Any

from heldout.tracing.hooks.containers import rows_of
from heldout.tracing.hooks.fitted import last_step
from heldout.tracing.hooks.hook import Call
from heldout.tracing.hooks.options import fresh_callbacks
from heldout.tracing.log import Snapshot

Watched = tuple[tuple[Snapshot, Snapshot], ...]

# Each library takes a setting under any of several names.
ROUNDS = {
    *("n_estimators", "iterations", "num_iterations", "num_iteration", "n_iter", "max_iter", "nrounds"),
    *("num_tree", "num_trees", "num_round", "num_rounds", "num_boost_round"),
}
PATIENCE = {"early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"}
_CATBOOST_STOPPING = {"od_type", "od_wait", "od_pval", "use_best_model", "best_model_min_trees", "eta"}
# CatBoost chooses these by the number of rounds, and by whether it watches.
_CATBOOST_DERIVED = ("learning_rate", "max_ctr_complexity", "leaf_estimation_iterations", "boosting_type")
_LOGGING = {"verbose", "verbosity", "silent", "logging_level", "verbose_eval", "metric_period"}


def library_of(model: Any) -> str | None:
    homes = (cls.__module__.partition(".")[0] for cls in type(model).__mro__)
    return next((home for home in homes if home in ("lightgbm", "xgboost", "catboost")), None)


def watched(call: Call, options: dict[str, Any], trained: Snapshot) -> Watched:
    given = {name.rpartition("__")[2]: value for name, value in options.items() if value is not None}
    sets: Any
    if "X_val" in given:
        sets = [(given["X_val"], given.get("y_val"))]
    elif "eval_X" in given:
        inputs, target = given["eval_X"], given.get("eval_y")
        sets = (
            list(zip(inputs, target or (), strict=False)) if isinstance(inputs, tuple) else [(inputs, target)]
        )
    elif "evals" in given and call.function.__module__.startswith("xgboost"):
        sets = [matrix for matrix, _ in given["evals"]]
    else:
        sets = next((given[name] for name in ("eval_set", "valid_sets", "evals") if name in given), [])
        is_several = isinstance(sets, list | tuple) and all(
            isinstance(each, list | tuple) or id(each) in call.recorder.containers for each in sets
        )
        sets = sets if is_several else [sets]
    found = [
        rows_of(call, *each[:2]) if isinstance(each, list | tuple) else rows_of(call, each) for each in sets
    ]
    pairs = [(rows.inputs, rows.target) for rows in found if rows.target is not None]
    if pairs and "lightgbm" in (
        library_of(last_step(call.at(0))),
        call.function.__module__.partition(".")[0],
    ):
        pairs.sort(key=lambda pair: pair[0] is not trained)  # it never stops by its training rows
    return tuple(pairs)


def stops_early(estimator: Any) -> bool:
    """Of one that watched rows. A set that was only logged chose nothing."""
    model = last_step(getattr(estimator, "best_estimator_", estimator))
    match library_of(model):
        case "lightgbm":
            return bool(getattr(model, "booster_", model).best_iteration > 0)
        case "xgboost":
            return hasattr(model, "best_iteration")
        case "catboost":
            used = model.get_all_params()
            return bool(used.get("use_best_model") or used.get("od_wait") or used.get("od_pval"))
    return bool(getattr(model, "do_early_stopping_", False))


def fresh_copy(model: Any, *, keeps_rounds: bool) -> Any:
    """Unfitted and silent. With `keeps_rounds` it needs no rows to watch, and trains for the rounds that were kept."""
    from sklearn.base import clone

    library = library_of(model)
    if library == "catboost":
        return _fresh_catboost(model, keeps_rounds)
    fresh = clone(model)
    settings = fresh.get_params()
    if library == "lightgbm" and not _LOGGING & set(settings):
        fresh.set_params(verbose=-1)
    if settings.get("callbacks"):
        fresh.set_params(callbacks=fresh_callbacks(settings["callbacks"], stops=not keeps_rounds))
    if not keeps_rounds or not stops_early(model):
        return fresh
    if library is None:
        return fresh.set_params(max_iter=model.n_iter_, early_stopping=False)
    rounds = model.best_iteration_ if library == "lightgbm" else model.best_iteration + 1
    fixed = dict.fromkeys(ROUNDS & set(settings), rounds) | dict.fromkeys(PATIENCE & set(settings))
    return fresh.set_params(**fixed)


def _fresh_catboost(model: Any, keeps_rounds: bool) -> Any:
    """`clone` refuses one that has a list among its settings."""
    dropped = _LOGGING | (ROUNDS | PATIENCE | _CATBOOST_STOPPING if keeps_rounds else set())
    settings = {name: value for name, value in model.get_params().items() if name not in dropped}
    if keeps_rounds:
        used = model.get_all_params()
        settings |= {name: used[name] for name in _CATBOOST_DERIVED if name in used}
        settings["iterations"] = model.tree_count_
    fresh = type(model)()
    fresh._init_params = settings | {"logging_level": "Silent", "allow_writing_files": False}
    return fresh


def to_watch(model: Any, rows: Any) -> dict[str, Any]:
    """The arguments of `fit` that make it watch these inputs and targets."""
    taken = inspect.signature(model.fit).parameters
    for names in (("X_val", "y_val"), ("eval_X", "eval_y")):
        if names[0] in taken:
            return dict(zip(names, rows, strict=True))
    return {"eval_set": [tuple(rows)]} | ({"verbose": False} if library_of(model) == "xgboost" else {})
