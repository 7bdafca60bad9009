"""scikit-learn's trees, forests and boosters."""

from typing import Any

import numpy as np

from heldout._arrays import Floats
from heldout.importance.ensembles.ensemble import Ensemble
from heldout.importance.ensembles.nodes import Trees, UnsupportedError, from_nodes, join

_LINKS: dict[str, Any] = {"IdentityLink": np.asarray, "LogLink": np.exp}


def read_forest(model: Any, data: Any) -> tuple[Ensemble, Floats]:
    members = getattr(model, "estimators_", [model])
    trees = join([_tree(member.tree_) for member in members])
    return Ensemble(trees, single=True, scale=1 / len(members)), _matrix(model, data, np.float32)


def read_boosting(model: Any, data: Any) -> tuple[Ensemble, Floats]:
    if model.init not in (None, "zero"):
        raise UnsupportedError
    offset = 0.0 if model.init == "zero" else float(model.init_.constant_.item())
    trees = join([_tree(member.tree_) for member in model.estimators_[:, 0]])
    ensemble = Ensemble(trees, single=True, offset=offset, scale=float(model.learning_rate))
    return ensemble, _matrix(model, data, np.float32)


def read_histogram_boosting(model: Any, data: Any) -> tuple[Ensemble, Floats]:
    trees = join([_histogram_tree(predictor) for (predictor,) in model._predictors])
    if model.is_categorical_ is None:
        matrix = _matrix(model, data, np.float64)
    else:  # its preprocessor makes unknown categories missing, and moves the categorical columns to the front
        source = np.argsort(~model.is_categorical_, kind="stable")
        matrix = model._preprocess_X(data, reset=False)[:, np.argsort(source)]
        trees = trees._replace(column=source[trees.column].astype(np.int32))
    link = _LINKS[type(model._loss.link).__name__]
    return Ensemble(trees, single=False, offset=float(model._baseline_prediction.item()), link=link), matrix


def _matrix(model: Any, data: Any, dtype: type) -> Floats:
    from sklearn.utils.validation import validate_data

    return np.asarray(
        validate_data(model, data, reset=False, dtype=dtype, ensure_all_finite=False), np.float64
    )


def _tree(tree: Any) -> Trees:
    if tree.n_outputs != 1:
        raise UnsupportedError
    left, right = tree.children_left, tree.children_right
    return from_nodes(
        left < 0, left, right, tree.feature, tree.threshold, tree.missing_go_to_left, tree.value[:, 0, 0]
    )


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
