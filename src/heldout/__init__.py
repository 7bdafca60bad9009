"""Tells you whether a model's score can be believed, and what it is worth.

The names in `__all__` are the public interface. Every other module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from heldout._collector import collecting_seldom
from heldout.schema.exceptions import HeldoutError

if TYPE_CHECKING:
    from heldout import datasets
    from heldout.api.audit import audit
    from heldout.api.compare import compare
    from heldout.api.gap import gap
    from heldout.api.importance import permutation_importance
    from heldout.api.monitor import monitor
    from heldout.api.overlap import overlap
    from heldout.api.report import Report, load
    from heldout.api.splitters import GroupSplit, SpaceSplit, TimeSplit
    from heldout.api.trace import trace
    from heldout.schema.own import Metric

__all__ = [
    "GroupSplit",
    "HeldoutError",
    "Metric",
    "Report",
    "SpaceSplit",
    "TimeSplit",
    "audit",
    "compare",
    "datasets",
    "gap",
    "load",
    "monitor",
    "overlap",
    "permutation_importance",
    "trace",
]

# Imported on first use, so that `heldout --help` does not wait for Polars and scikit-learn.
_HOMES = {
    "GroupSplit": "api.splitters",
    "Metric": "schema.own",
    "Report": "api.report",
    "SpaceSplit": "api.splitters",
    "TimeSplit": "api.splitters",
    "audit": "api.audit",
    "compare": "api.compare",
    "gap": "api.gap",
    "load": "api.report",
    "monitor": "api.monitor",
    "overlap": "api.overlap",
    "permutation_importance": "api.importance",
    "trace": "api.trace",
}


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module("heldout.datasets")
    if name == "__version__":
        return import_module("importlib.metadata").version("heldout")
    if name in _HOMES:
        with collecting_seldom():
            return getattr(import_module(f"heldout.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'heldout' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
