"""Numbers that are given for classes: whether they are probabilities, and where to cut them if they are scores."""

import numpy as np

from heldout._arrays import Floats
from heldout._rows import are_known
from heldout.models.classes import squashed
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed

_SLACK = 1e-6  # float32 may overshoot
_ROUNDING = 0.005  # of each probability, if it is written with two decimals
_MOST_ROUNDING = 0.05
_MOSTLY = 0.75


def are_shares(values: Floats) -> bool:
    return not ((values < -_SLACK) | (values > 1 + _SLACK)).any()


def checked_shares(values: Floats, what: str) -> Floats:
    """One probability a row, or one for each class. `what` names them in a message."""
    if not are_shares(values):
        low, high = np.nanmin(values), np.nanmax(values)
        way_out = (
            "If they are percentages, divide them by 100."
            if low >= 0 and 2 < high <= 100
            else "If they are scores, give them as `prediction`."
        )
        span = revealed(f"{low:.6g} to {high:.6g}")
        raise HeldoutError(f"{what} run from {span}, and a probability lies between 0 and 1. {way_out}")
    if values.ndim == 2 and len(sums := values.sum(axis=1)[are_known(values)]):
        gaps = np.abs(sums - 1)
        if off := int((gaps > min(_ROUNDING * values.shape[1], _MOST_ROUNDING) + _SLACK).sum()):
            raise HeldoutError(
                f"{what} do not sum to 1 in {words.count(off, 'row')}: one sums to {sums[gaps.argmax()]:.6g}. "
                "Give a probability for every class, or divide each row by its sum."
            )
    return values.clip(0, 1)


def plain_cutoff(scores: Floats, share: float) -> float:
    """For scores that come with none, as `squashed` holds it. `share` of the rows are positive.

    Probabilities that stray, as a straight line's do, are cut at a half, and scores of both signs at 0. Others have
    no natural point, so as many rows are called positive as are.
    """
    scores = scores[np.isfinite(scores)]
    if not len(scores):
        return 0.5
    if np.mean((scores >= 0) & (scores <= 1)) >= _MOSTLY and np.abs(scores - 0.5).max() < 1.5:
        return float(squashed(np.array(0.5)))
    if scores.min() < 0 < scores.max():
        return 0.5
    return float(squashed(np.array(np.quantile(scores, 1 - share, method="higher"))))
