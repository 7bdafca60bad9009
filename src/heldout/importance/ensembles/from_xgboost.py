"""XGBoost's trees, from its JSON format."""

import json
from typing import Any

import narwhals as nw
import numpy as np

from heldout._arrays import Floats
from heldout.importance.ensembles.ensemble import Ensemble, Reading
from heldout.importance.ensembles.nodes import Array, Trees, UnsupportedError, from_nodes, join
from heldout.importance.links import Link
from heldout.models.boosters import booster_of, decoded_levels

_PLAIN = {f"reg:{loss}error" for loss in ("squared", "squaredlog", "pseudohuber", "absolute", "quantile")}
_LOGARITHMIC = {"count:poisson", "reg:gamma", "reg:tweedie"}
_OF_CLASSES = {"binary:logistic", "multi:softprob"}


def read_xgboost(model: Any, data: Any) -> Reading:
    booster = booster_of(model)
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective = learner["objective"]["name"]
    base = np.array(json.loads(learner["learner_model_param"]["base_score"]), np.float32)
    if (
        learner["gradient_booster"]["name"] != "gbtree"
        or objective not in _PLAIN | _LOGARITHMIC | _OF_CLASSES
        or int(learner["learner_model_param"]["num_target"]) > 1
    ):
        raise UnsupportedError
    forest = learner["gradient_booster"]["model"]
    if "weight_drop" in forest:  # newer versions save a booster with dropout under the plain name
        raise UnsupportedError
    best = booster.attr("best_iteration")
    count = forest["iteration_indptr"][-1 if best is None else int(best) + 1]
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in forest["trees"]):
        raise UnsupportedError
    grown = [_tree(tree) for tree in forest["trees"][:count]]
    trees = join(grown)
    matrix = _matrix(data, forest.get("cats", {}).get("enc"))
    if matrix.shape[1:] != (booster.num_features(),):
        raise UnsupportedError
    if (missing := getattr(model, "missing", None)) is not None:
        matrix[matrix == np.float32(missing)] = np.nan
    for at in np.unique(trees.column[trees.categorical]):
        matrix[matrix[:, at] < 0, at] = -1  # or -0.5 would be read as category 0
    if objective == "multi:softprob":
        offsets = np.broadcast_to(base, int(learner["learner_model_param"]["num_class"]))
        members = [
            Ensemble(
                join([tree for tree, of in zip(grown, forest["tree_info"], strict=False) if of == at]),
                single=True,
                offset=float(offset),
            )
            for at, offset in enumerate(offsets)
        ]
        return Reading(members, matrix, Link(is_of_many=True, precision=np.float32))
    if objective == "binary:logistic":
        log_odds = Ensemble(trees, single=True, offset=float(-np.log(1 / base - 1).item()))
        return Reading([log_odds], matrix, Link(is_of_many=False, precision=np.float32))
    if objective in _LOGARITHMIC:
        return Reading([Ensemble(trees, single=True, offset=float(np.log(base.item())), link=np.exp)], matrix)
    return Reading([Ensemble(trees, single=True, offset=base.item())], matrix)


def _tree(tree: dict[str, Any]) -> Trees:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    categorical = np.array(tree["split_type"], bool) & (left >= 0)
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    return from_nodes(
        left < 0,
        np.where(categorical, right, left),  # it sends a set's members right
        np.where(categorical, left, right),
        np.array(tree["split_indices"]),
        np.nextafter(conditions, np.float32(-np.inf)),  # it tests with <
        np.array(tree["default_left"], bool) ^ categorical,
        conditions,
        categorical,
        [
            _words(tree["categories"][start : start + size])
            for node, start, size in spans
            if categorical[node]
        ],
    )


def _words(codes: list[int]) -> Array:
    members = np.zeros(32 * (max(codes, default=0) // 32 + 1), bool)
    members[codes] = True
    return np.packbits(members, bitorder="little").view("<u4")


def _matrix(data: Any, encodings: list[dict[str, Any]] | None) -> Floats:
    frame = nw.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return np.asarray(data, np.float32).astype(np.float64)
    matrix = np.empty(frame.shape, order="F")
    for at, column in enumerate(frame.iter_columns()):
        if column.dtype in (nw.Categorical, nw.Enum):
            matrix[:, at] = _codes(column, encodings[at] if encodings else None)
        else:
            matrix[:, at] = column.cast(nw.Float32).to_numpy()
    return matrix


def _codes(column: Any, encoding: dict[str, Any] | None) -> Floats:
    """XGBoost matches categories by value to those of its training, if it kept them."""
    if column.implementation.is_pandas():
        levels, codes = column.to_native().cat.categories.tolist(), column.to_native().cat.codes.to_numpy()
    elif encoding:
        names = column.cast(nw.String)
        levels = names.drop_nulls().unique().to_list()
        numbered = names.replace_strict(levels, list(range(len(levels))), return_dtype=nw.Int64)
        codes = numbered.fill_null(-1).to_numpy()
    else:
        raise UnsupportedError
    known = decoded_levels(encoding) if encoding else levels
    position = {level: code for code, level in enumerate(known)}
    recoded: Floats = np.array([*(position[level] for level in levels), np.nan])[codes]
    return recoded
