"""Small forests whose every prediction comes from trees that did not learn from that row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns

Leaves = NDArray[np.int32]

_TREES = 60
_MOST_DRAWN = 4000  # rows for each tree
_LEAST_WEIGHT = 0.02  # where the mean is 1, so that no row drops out
_SURE = 2.0  # standard errors of skill, under which a forest is ignored


class Learned(NamedTuple):
    """For the rows that it learned from, and then for the others."""

    predicted: Floats
    importances: Floats  # of the features; they add up to 1
    leaves: Leaves  # of each row, tree by tree


def learn(
    features: Floats, target: Floats, seed: int, *, trees: int = _TREES, is_exact: bool = False
) -> Learned:
    """The first rows have a `target`. One that `is_exact` has no noise, and is followed more closely."""
    from sklearn.ensemble import RandomForestRegressor

    known, columns = len(target), features.shape[1]
    drawn, scale = min(max(2, known * 7 // 10), _MOST_DRAWN), float(target.std()) or 1.0
    forest = RandomForestRegressor(
        trees,
        min_samples_leaf=3 if is_exact else int(np.clip(drawn // 100, 5, 15)),
        max_features=min(columns, 40) if is_exact else min(columns, max(3, columns // 3), 15),
        max_samples=drawn,
        random_state=seed,
    ).fit(features[:known], target / scale)
    # Other rows get as few trees as those do, or their predictions would be smoother than the reference's.
    random, unseen = np.random.default_rng(seed), np.exp(-drawn / known)
    totals, counts = np.zeros((len(features), as_columns(target).shape[1])), np.zeros(len(features))
    leaves = np.empty((trees, len(features)), np.int32)
    for at, (tree, bag) in enumerate(zip(forest.estimators_, forest.estimators_samples_, strict=True)):
        leaves[at] = tree.tree_.apply(features)
        counts_here = np.append(
            np.bincount(bag, minlength=known) == 0, random.random(len(features) - known) < unseen
        )
        totals += tree.tree_.value[leaves[at], :, 0] * counts_here[:, None]
        counts += counts_here
    predicted = np.where(
        counts[:, None] > 0, scale * totals / counts.clip(min=1)[:, None], target.mean(axis=0)
    )
    return Learned(predicted.reshape(len(features), *target.shape[1:]), forest.feature_importances_, leaves)


def trusted_slope(guess: Floats, truth: Floats, weights: Floats | None = None) -> float:
    """Of the truth on a guess, both centred. It shrinks to 0 where chance could have made it."""
    guess, truth = as_columns(guess), as_columns(truth)
    pull = guess if weights is None else guess * weights[:, None]
    if (size := float((pull * guess).sum())) <= 0:
        return 0.0
    slope = float((pull * truth).sum()) / size
    error = float(np.sqrt((((truth - slope * guess) * pull).sum(axis=1) ** 2).sum())) / size
    return float(np.clip(slope * (1 - (_SURE * error / slope) ** 4), 0, 1.5)) if slope > 0 else 0.0


def likeness_weights(leaves: Leaves, known: int, wanted: Ints) -> Floats:
    """How much each row that was learned from stands for the `wanted` rows, by the leaves that they share."""
    weights = np.zeros(known)
    for tree in leaves:
        ours = np.bincount(tree[:known], minlength=tree.max() + 1)
        weights += (np.bincount(tree[wanted], minlength=len(ours)) / ours.clip(min=1))[tree[:known]]
    return weights * known / (float(weights.sum()) or 1) + _LEAST_WEIGHT
