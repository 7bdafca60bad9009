"""LightGBM's trees, from its text format."""

from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.importance.ensembles.ensemble import Ensemble, Reading
from heldout.importance.ensembles.nodes import Array, Trees, UnsupportedError, join, with_members
from heldout.importance.links import Link

_LINKS: dict[str, Any] = {
    **dict.fromkeys(
        ("regression", "regression_l1", "huber", "fair", "quantile", "mape", "custom"), np.asarray
    ),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), np.exp),
}
_OF_CLASSES = ("binary", "cross_entropy", "multiclass")
_ZERO = float(np.float32(1e-35))  # LightGBM reads anything this small as zero
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8  # bits of a decision type


def read_lightgbm(model: Any, data: Any) -> Reading:
    booster = getattr(model, "booster_", model)
    text = booster.model_to_string()  # up to the best iteration, as `predict` is
    header, *blocks = map(_fields, text.partition("\nend of trees")[0].split("\nTree="))
    objective, *options = header.get("objective", "custom").split()
    if any(block.get("is_linear") == "1" for block in blocks):
        raise UnsupportedError
    grown, outputs = [_tree(block) for block in blocks], int(header["num_tree_per_iteration"])
    trees = join(grown)
    matrix = _matrix(booster, data)
    kinds = np.concatenate([_numbers(block, "decision_type", np.int32) for block in blocks])
    zero_is_missing = kinds & (_ZERO_IS_MISSING | _CATEGORICAL) == _ZERO_IS_MISSING
    if zero_is_missing.any():
        matrix = matrix.copy()
        for at in np.unique(trees.column[zero_is_missing]):
            matrix[np.abs(matrix[:, at]) <= _ZERO, at] = np.nan
    scale = outputs / len(blocks) if "average_output" in header else 1.0
    if objective in _OF_CLASSES:
        scale *= float(dict(option.split(":") for option in options).get("sigmoid", 1))
        members = [Ensemble(join(grown[at::outputs]), single=False, scale=scale) for at in range(outputs)]
        return Reading(members, matrix, Link(outputs > 1))
    if outputs > 1:
        raise UnsupportedError
    link = _signed_square if "sqrt" in options else _LINKS[objective]
    return Reading([Ensemble(trees, single=False, scale=scale, link=link)], matrix)


def _signed_square(values: Floats) -> Floats:
    return values * np.abs(values)


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _numbers(block: dict[str, str], name: str, dtype: type) -> Array:
    return np.fromstring(block.get(name, ""), dtype, sep=" ")


def _tree(block: dict[str, str]) -> Trees:
    kinds, threshold = _numbers(block, "decision_type", np.int32), _numbers(block, "threshold", float)
    categorical = kinds & _CATEGORICAL > 0
    # A column that had no missing values in training reads one as zero.
    missing_left = np.where(
        kinds & (_ZERO_IS_MISSING | _NAN_IS_MISSING), kinds & _DEFAULT_LEFT > 0, threshold >= 0
    )
    threshold[threshold == -_ZERO] = np.nextafter(-_ZERO, -1)
    tree = Trees(
        np.array([0 if len(kinds) else ~0], np.int32),
        _numbers(block, "left_child", np.int32),
        _numbers(block, "right_child", np.int32),
        _numbers(block, "split_feature", np.int32),
        threshold,
        missing_left & ~categorical,
        categorical,
        _numbers(block, "leaf_value", float),
        np.empty(0, np.uint32),
    )
    edges, words = _numbers(block, "cat_boundaries", np.int64), _numbers(block, "cat_threshold", np.int64)
    return with_members(tree, [words[edges[at] : edges[at + 1]] for at in threshold[categorical].astype(int)])


def _matrix(booster: Any, data: Any) -> Floats:
    if hasattr(data, "iloc"):
        from lightgbm.basic import _data_from_pandas

        data = _data_from_pandas(data, "auto", "auto", booster.pandas_categorical)[0]
    elif isinstance(data, np.ndarray) and data.dtype != np.float64:
        data = data.astype(np.float32)
    elif hasattr(data, "schema") and not all(
        dtype.is_numeric() or dtype.to_python() is bool for dtype in data.dtypes
    ):
        raise UnsupportedError
    matrix = np.asarray(data, np.float64)
    if matrix.shape[1:] != (booster.num_feature(),):
        raise UnsupportedError
    return matrix
