"""What is hooked in each library. None is imported here: its hooks wait for the script to import it."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import wrapt

from heldout.tracing.hooks import containers, estimators, functions, native, reads, scores, splits
from heldout.tracing.hooks.hook import Call, Follower, Following, Hook
from heldout.tracing.hooks.patches import Patches


def _then_mend(follower: Follower, call: Call) -> Following:
    """For a call that may send estimators to workers."""
    yield from follower(call)
    for patches in _open:
        patches.mend()


_PREDICTIONS = ("predict", "predict_proba", "predict_log_proba", "decision_function", "score_samples")
_ESTIMATOR: dict[str, Follower] = {
    **dict.fromkeys(
        ("fit", "partial_fit", "fit_transform", "fit_predict", "fit_resample"),
        partial(_then_mend, estimators.fit),
    ),
    **dict.fromkeys(("transform", "inverse_transform"), estimators.transform),
    **dict.fromkeys(_PREDICTIONS, estimators.predict),
    "score": scores.score,
}
_CONTAINER: dict[str, Follower] = {
    **dict.fromkeys(("__init__", "create_valid"), containers.construct),
    **dict.fromkeys(("set_label", "set_weight"), containers.amend),
    **dict.fromkeys(("subset", "slice"), containers.select),
}


def _starting(module: Any, *prefixes: str) -> list[str]:
    return [name for name in vars(module) if name.startswith(prefixes)]


def _numpy(patches: Patches, module: Any) -> None:
    patches.functions(module, ("load", "loadtxt", "genfromtxt", "fromfile"), reads.read)
    patches.methods(module.lib.npyio.NpzFile, {"__getitem__": reads.read_part})


def _pandas(patches: Patches, module: Any) -> None:
    patches.functions(module, _starting(module, "read_"), reads.read)
    patches.methods(module.io.parsers.TextFileReader, {"read": reads.read_part})
    patches.methods(module.ExcelFile, {"parse": reads.read})


def _polars(patches: Patches, module: Any) -> None:
    readers = [name for name in _starting(module, "read_") if not name.endswith(("_schema", "_metadata"))]
    patches.functions(module, readers, reads.read)
    patches.methods(module.LazyFrame, {"collect": reads.collect})


def _datasets(patches: Patches, module: Any) -> None:
    patches.functions(module, _starting(module, "load_", "fetch_", "make_"), reads.read)


def _base(patches: Patches, module: Any) -> None:
    patches.family(module.BaseEstimator, _ESTIMATOR, module._SetOutputMixin)


def _selection(patches: Patches, module: Any) -> None:
    patches.functions(module, ["train_test_split"], splits.train_test_split)
    patches.functions(module, _starting(module, "cross_val"), partial(_then_mend, splits.cross_validate))
    for root in (
        module.BaseCrossValidator,
        module.BaseShuffleSplit,
        module.RepeatedKFold,
        module.RepeatedStratifiedKFold,
    ):
        patches.family(root, {"split": splits.split})


def _metrics(patches: Patches, module: Any) -> None:
    """A metric is a function whose first argument is the truth."""
    found = {name: inspect.unwrap(each) for name, each in vars(module).items() if inspect.isfunction(each)}
    names = [name for name, each in found.items() if each.__code__.co_varnames[:1] in (("y_true",), ("y1",))]
    patches.functions(module, names, scores.metric)
    if module.__name__ == "sklearn.metrics":
        patches.methods(module._scorer._BaseScorer, {"__call__": scores.scorer})


def _preprocessing(patches: Patches, module: Any) -> None:
    patches.functions(module, functions.SCALERS, functions.scale)


def _columns(patches: Patches, module: Any) -> None:
    names = ("chi2", "f_classif", "f_regression", "r_regression", *_starting(module, "mutual_info_"))
    patches.functions(module, names, functions.rank_columns)


def _utilities(patches: Patches, module: Any) -> None:
    patches.functions(module, ["resample"], functions.resample)


def _booster(container: str, model: str, patches: Patches, module: Any) -> None:
    patches.functions(module, ["train"], native.train)
    patches.family(getattr(module, container), _CONTAINER)
    patches.family(getattr(module, model), _ESTIMATOR | {"inplace_predict": estimators.predict})


_LIBRARIES: dict[str, Callable[[Patches, Any], None]] = {
    "numpy": _numpy,
    "pandas": _pandas,
    "polars": _polars,
    "sklearn.base": _base,
    "sklearn.datasets": _datasets,
    "sklearn.feature_selection": _columns,
    "sklearn.metrics": _metrics,
    "sklearn.model_selection": _selection,
    "sklearn.preprocessing": _preprocessing,
    "sklearn.utils": _utilities,
    "imblearn.metrics": _metrics,
    "lightgbm": partial(_booster, "Dataset", "Booster"),
    "xgboost": partial(_booster, "DMatrix", "Booster"),
    "catboost": partial(_booster, "Pool", "CatBoost"),
}
_open: list[Patches] = []
_awaited: set[str] = set()  # wrapt cannot take back a request, so each is made once


@contextmanager
def hooked_libraries() -> Iterator[None]:
    _open.append(patches := Patches())
    try:
        for name in _LIBRARIES:
            if sys.modules.get(name) is not None:
                _hook(name, sys.modules[name])
            elif name not in _awaited and name not in sys.modules:
                _awaited.add(name)
                wrapt.register_post_import_hook(partial(_hook, name), name)
        patches.follow_earlier_imports()
        yield
    finally:
        _open.remove(patches)
        patches.remove()


def _hook(name: str, module: Any) -> None:
    _awaited.discard(name)
    if _open and Hook.recorder is not None:
        try:
            _LIBRARIES[name](_open[-1], module)
        except Exception as error:
            Hook.recorder.log.faults.append(f"This version of {name} could not be followed ({error!r}).")
