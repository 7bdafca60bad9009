"""A quick guess at what a model gains from having met a row's group before."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, spread, squares

_HALVINGS = 6
_CAPPED = 0.98  # errors above this quantile count as if they were at it
_NEARLY_PERFECT = 0.2  # of the error of guessing


def rise_on_new_groups(x: Floats, y: Floats, groups: Ints, random: np.random.Generator) -> float:
    """By what share random trees' error is higher on groups that they have not met. Groups count from 0.

    `y` is a number for each row, or a column of 0 and 1 for each class.
    """
    x = np.asarray(x, dtype=np.float32, order="F")
    on_new = _errors(x, y, groups, random)
    # Trees seldom single out one group among hundreds, but a model with a term for each would.
    ways_to_recall = (_errors(x, y, np.arange(len(y)), random), _less_the_groups_mean(on_new, groups))
    on_known = min(map(_size, ways_to_recall))
    if y.ndim == 2:
        # Classes can be told without fail, and then a few misses would be a vast rise.
        return (_size(on_new) - on_known) / max(on_known, _NEARLY_PERFECT * spread(y) ** 0.5, 1e-9)
    return _size(on_new) / max(on_known, 1e-9 * y.std(), np.finfo(float).tiny) - 1


def _errors(x: Floats, y: Floats, units: Ints, random: np.random.Generator) -> Floats:
    """Each row is predicted by trees that were grown on a half of the units without its own."""
    from sklearn.tree import ExtraTreeRegressor

    total = np.zeros_like(y)
    for _ in range(_HALVINGS):
        half = random.permutation(units.max() + 1)[units] % 2 == 0
        for train in (half, ~half):
            tree = ExtraTreeRegressor(
                min_samples_leaf=2, max_features=0.7, random_state=random.integers(2**31)
            )
            tree.fit(x, y, sample_weight=train.astype(float), check_input=False)
            total[~train] += tree.predict(x[~train], check_input=False)
    return y - total / _HALVINGS


def _less_the_groups_mean(errors: Floats, groups: Ints) -> Floats:
    columns = as_columns(errors)
    totals = np.column_stack([np.bincount(groups, column) for column in columns.T])
    others = (totals[groups] - columns) / (np.bincount(groups)[groups, None] - 1).clip(min=1)
    others = others.reshape(errors.shape)
    slope = np.clip(np.vdot(others, errors) / max(np.vdot(others, others), np.finfo(float).tiny), 0, 1)
    remaining: Floats = errors - slope * others
    return remaining


def _size(errors: Floats) -> float:
    losses = squares(errors)
    # No miss of a class is wild, and a cap would hide those of a rare one.
    cap = np.quantile(losses, _CAPPED) if errors.ndim == 1 else np.inf
    return float(np.sqrt(losses.clip(max=cap).mean()))
