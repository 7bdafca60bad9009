"""The search for any number of columns of which a target is a weighted sum.

Columns are the rows of `x`, and missing values are NaN. One regression on all of them shows the relation, once
it is rid of the rows with a gap or a slip in a column that counts. So rows and columns are narrowed in turn.
"""

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.formulas import ROWS_A_COEFFICIENT, Formula, fit_formula, rounded
from heldout.stats.trimmed_fit import centre_and_scale, clipped

_MOST_COLUMNS = 500
_WILD = 10  # times a column's usual distance from its median
_MOST_LEFT_BY_ROUND = (0.9, 0.3, 0.1, 0.1)  # of the variance; a search that leaves more is given up
_STRAY = 4  # times the miss that three quarters of the rows stay under
_CLEAR = 16  # a squared t statistic
_NEEDED = 0.25  # the rise in the squared error, as a share, without a column that belongs
_ROUNDING = 1e-12


def find_long_sum(x: Floats, y: Floats, half: Bools, most_unexplained: float) -> Formula | None:
    pool = np.arange(len(x))
    if len(x) > _MOST_COLUMNS:
        pool = np.sort(np.argsort(-np.abs(clipped(x) @ clipped(y)))[:_MOST_COLUMNS])
    joint = np.vstack([x[pool], y])
    centre, scale = centre_and_scale(joint)
    scores = (joint - centre) / scale
    is_sound = np.abs(scores) <= _WILD
    scores = np.nan_to_num(scores.clip(-_WILD, _WILD))
    kept = is_sound[-1]
    for most_left in _MOST_LEFT_BY_ROUND:
        if kept.sum() < 3 * ROWS_A_COEFFICIENT:
            return None
        centred = scores - scores[:, kept].mean(1, keepdims=True)
        gram = centred[:, kept] @ centred[:, kept].T
        chosen = _forward(gram, kept.sum() // 3)
        inverse = np.linalg.inv(gram[np.ix_(chosen, chosen)])
        slopes = inverse @ gram[chosen, -1]
        misses = np.abs(centred[-1] - slopes @ centred[chosen])
        left = max(misses[kept] @ misses[kept], _ROUNDING * gram[-1, -1])
        if not len(chosen) or left > most_left * gram[-1, -1]:
            return None
        clear = chosen[slopes**2 / np.diag(inverse) > _CLEAR * left / (kept.sum() - len(chosen))]
        kept = is_sound[[*clear, -1]].all(0)
        if kept.any():
            kept &= misses <= _STRAY * np.quantile(misses[kept], 0.75) + _ROUNDING**0.5
    if left > most_unexplained * gram[-1, -1]:
        return None
    columns = np.sort(pool[chosen[_backward(inverse, slopes, left)]])
    if not len(columns):
        return None
    formula = fit_formula([((int(column), 1.0),) for column in columns], x, y, half)
    return rounded(formula, x, y) if formula.unexplained <= most_unexplained else None


def _forward(gram: Floats, most: int) -> Ints:
    """Columns in the order of their use for the last one, without those that the earlier ones repeat."""
    factor = np.zeros((min(most, len(gram) - 1), len(gram)))
    own, links = np.diag(gram).copy(), gram[-1].copy()  # what the chosen columns leave of each
    chosen: list[int] = []
    for step in range(len(factor)):
        is_new = own[:-1] > 1e-9 * np.diag(gram)[:-1]
        if not is_new.any() or own[-1] <= _ROUNDING * gram[-1, -1]:
            break
        best = int(np.where(is_new, links[:-1] ** 2 / np.where(is_new, own[:-1], 1), -1).argmax())
        factor[step] = (gram[best] - factor[:step, best] @ factor[:step]) / np.sqrt(own[best])
        own -= factor[step] ** 2
        links -= factor[step] * factor[step, -1]
        chosen.append(best)
    return np.array(chosen, dtype=np.int64)


def _backward(inverse: Floats, slopes: Floats, left: float) -> Bools:
    """The columns that stay when the least useful is taken out, again and again."""
    stays = np.ones(len(slopes), dtype=np.bool_)
    while stays.any():
        rises = np.where(stays, slopes**2 / np.where(stays, np.diag(inverse), 1), np.inf)
        least = rises.argmin()
        if rises[least] > _NEEDED * left:
            break
        along = inverse[least] / inverse[least, least]
        slopes, inverse = slopes - along * slopes[least], inverse - np.outer(along, inverse[least])
        stays[least] = False
    return stays
