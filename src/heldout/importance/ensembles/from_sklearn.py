"""scikit-learn's trees, forests and boosters."""

from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.importance.ensembles.ensemble import Ensemble, Reading
from heldout.importance.ensembles.nodes import Trees, UnsupportedError, from_nodes, join
from heldout.importance.links import Link

_MOST_CLASSES = 8  # of a forest. It walks its trees once for all of them, and the kernel once for each
_LINKS: dict[str, Any] = {"IdentityLink": np.asarray, "LogLink": np.exp}


def read_forest(model: Any, data: Any) -> Reading:
    grown = [member.tree_ for member in getattr(model, "estimators_", [model])]
    outputs, classes = grown[0].value.shape[1:]
    if max(outputs, classes) > _MOST_CLASSES or min(outputs, classes) > 1:
        raise UnsupportedError
    members = [
        Ensemble(join([_tree(tree, at) for tree in grown]), single=True, scale=1 / len(grown))
        for at in ([1] if classes == 2 else range(outputs * classes))
    ]
    link = Link(classes > 2, is_log_odds=False) if classes > 1 else None
    return Reading(members, _matrix(model, data, np.float32), link)


def read_boosting(model: Any, data: Any) -> Reading:
    if model.init not in (None, "zero"):
        raise UnsupportedError
    matrix = _matrix(model, data, np.float32)
    offsets = model._raw_predict_init(np.zeros((1, matrix.shape[1]), np.float32))[0]
    stretch = 2 if model.loss == "exponential" else 1  # its sums are half the log odds
    members = [
        Ensemble(
            join([_tree(member.tree_) for member in stages]),
            single=True,
            offset=stretch * float(offset),
            scale=stretch * float(model.learning_rate),
        )
        for stages, offset in zip(model.estimators_.T, offsets, strict=True)
    ]
    return Reading(members, matrix, _link_of_classes(model))


def read_histogram_boosting(model: Any, data: Any) -> Reading:
    each = [join(list(map(_histogram_tree, stages))) for stages in zip(*model._predictors, strict=True)]
    if model.is_categorical_ is None:
        matrix = _matrix(model, data, np.float64)
    else:  # its preprocessor makes unknown categories missing, and moves the categorical columns to the front
        source = np.argsort(~model.is_categorical_, kind="stable")
        matrix = model._preprocess_X(data, reset=False)[:, np.argsort(source)]
        each = [trees._replace(column=source[trees.column].astype(np.int32)) for trees in each]
    of_classes = _link_of_classes(model)
    link = np.asarray if of_classes else _LINKS[type(model._loss.link).__name__]
    members = [
        Ensemble(trees, single=False, offset=float(offset), link=link)
        for trees, offset in zip(each, model._baseline_prediction.ravel(), strict=True)
    ]
    return Reading(members, matrix, of_classes)


def _link_of_classes(model: Any) -> Link | None:
    return Link(len(model.classes_) > 2) if hasattr(model, "classes_") else None


def _matrix(model: Any, data: Any, dtype: type) -> Floats:
    from sklearn.utils.validation import validate_data

    return np.asarray(
        validate_data(model, data, reset=False, dtype=dtype, ensure_all_finite=False), np.float64
    )


def _tree(tree: Any, output: int = 0) -> Trees:
    values = tree.value.reshape(tree.node_count, -1)[:, output]
    left, right = tree.children_left, tree.children_right
    return from_nodes(left < 0, left, right, tree.feature, tree.threshold, tree.missing_go_to_left, values)


def _histogram_tree(predictor: Any) -> Trees:
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"] > 0
    categorical = (nodes["is_categorical"] > 0) & ~is_leaf
    return from_nodes(
        is_leaf,
        nodes["left"],
        nodes["right"],
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["value"],
        categorical,
        predictor.raw_left_cat_bitsets[nodes["bitset_idx"][categorical]],
    )
