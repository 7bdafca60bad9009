"""Python that makes an estimator or a splitter again. It is for people to read and run; heldout never runs it."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

_LONGEST = 2000  # characters
_MOST_ITEMS = 200


class UnwritableError(Exception):
    pass


class Writer:
    def __init__(self, may_quote: Callable[[str], bool]) -> None:
        """`may_quote` is asked of the texts in a list or a mapping, which may be values from the data."""
        self.imports: dict[str, str] = {}  # the module of each name
        self.may_quote = may_quote

    def code(self, value: Any) -> str | None:
        """None for what has no public name, or is too large to read."""
        before = dict(self.imports)
        try:
            if len(text := self._write(value)) <= _LONGEST:
                return text
        except (UnwritableError, RecursionError):
            pass
        self.imports = before
        return None

    def _write(self, value: Any) -> str:
        if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_ITEMS:
            return self._write(value.tolist())
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in {bool, int, float, str, range, slice}:
            return repr(value)
        if type(value) is dict:
            pairs = (f"{self._item(key)}: {self._item(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        if type(value) is list:
            return f"[{', '.join(map(self._item, value))}]"
        if type(value) is tuple:
            return f"({', '.join(map(self._item, value))}{',' * (len(value) == 1)})"
        if inspect.isclass(value) or inspect.isroutine(value) or isinstance(value, np.ufunc):
            return self._name(value)
        if (given := parameters_of(value)) is None:
            raise UnwritableError
        defaults = _defaults(type(value))
        changed = {name: item for name, item in given.items() if repr(item) != defaults.get(name, "None")}
        return f"{self._name(type(value))}({', '.join(f'{k}={self._write(v)}' for k, v in changed.items())})"

    def _item(self, item: Any) -> str:
        if isinstance(item, str) and not self.may_quote(item):
            raise UnwritableError
        return self._write(item)

    def _name(self, named: Any) -> str:
        module, name = public_module(named), str(named.__name__)
        if module in {None, "__main__"} or self.imports.setdefault(name, str(module)) != module:
            raise UnwritableError
        return name


def parameters_of(value: Any) -> Mapping[str, Any] | None:
    """Those that it was made with: an estimator lists them, and a splitter keeps them as attributes."""
    if hasattr(value, "get_params"):
        return dict(value.get_params(deep=False))
    if hasattr(value, "get_n_splits"):
        kept = vars(value) | getattr(value, "cvargs", {})  # where scikit-learn's repeated ones keep theirs
        names = inspect.signature(type(value)).parameters
        return {name: kept[name] for name in names} if set(names) <= set(kept) else None
    return None


def public_module(named: Any) -> str | None:
    """The shortest path that it can be imported from."""
    parts = (getattr(named, "__module__", None) or "numpy").split(".")  # NumPy's own functions may name none
    modules = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
    return next(
        (name for name in modules if getattr(sys.modules.get(name), named.__name__, None) is named), None
    )


def _defaults(kind: type) -> dict[str, str]:
    """With those of the classes that it hands its keywords on to."""
    signatures = [
        inspect.signature(vars(base)["__init__"]) for base in kind.__mro__[:-1] if "__init__" in vars(base)
    ]
    return {
        name: repr(each.default) for found in reversed(signatures) for name, each in found.parameters.items()
    }
