"""Draws a script's split again, on other rows."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from heldout._arrays import Ints

Folds = list[tuple[Ints, Ints]]
Redraw = Callable[[Any, Any], Folds]


def of_train_test_split(function: Any, options: dict[str, Any]) -> Redraw:
    settings = {name: value for name, value in options.items() if name != "stratify"}
    return partial(_draw_one, function, copy.deepcopy(settings), options.get("stratify") is not None)


def of_splitter(splitter: Any, groups: Any) -> Redraw | None:
    """Groups and ready-made folds belong to the script's own rows."""
    name = type(splitter).__name__
    if groups is not None or name in ("PredefinedSplit", "_CVIterableWrapper"):
        return None
    is_plain = type(splitter).__module__.startswith("sklearn.")
    return partial(_draw_folds, copy.deepcopy(splitter) if is_plain else copy.copy(splitter))


def _draw_one(
    function: Any, settings: dict[str, Any], is_stratified: bool, inputs: Any, target: Any
) -> Folds:
    rows = np.arange(np.shape(inputs)[0])
    train, test = function(rows, stratify=target if is_stratified else None, **copy.deepcopy(settings))
    return [(train, test)]


def _draw_folds(splitter: Any, inputs: Any, target: Any) -> Folds:
    return list(copy.deepcopy(splitter).split(inputs, target))
