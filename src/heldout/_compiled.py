"""Numba's compiler, as every kernel uses it. Importing this module imports Numba."""

from collections.abc import Callable
from typing import Any

from numba import njit


def cached(function: Callable[..., Any]) -> Any:
    try:
        return njit(nogil=True, cache=True, error_model="numpy")(function)
    except RuntimeError:  # no folder can be written to
        return njit(nogil=True, error_model="numpy")(function)
