"""Numbers that are given for classes: whether they are probabilities, and where to cut them if they are scores."""

from collections.abc import Callable

import numpy as np

from heldout._arrays import Bools, Floats
from heldout._rows import are_known, as_columns
from heldout.models.classes import squashed
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.schema.privacy import revealed

_SLACK = 1e-6  # float32 may overshoot
_ROUNDING = 0.005  # of each probability, if it is written with two decimals
_MOST_ROUNDING = 0.05
_MOSTLY = 0.75
_NEARLY_ALL = 0.9
_ALIKE = 0.01  # of the rows that a cutoff flags
# To ask for one of these is to say that only the order of the predictions counts.
METRICS_OF_ORDER = ("auc", "average_precision")


def are_shares(values: Floats) -> bool:
    return not _are_outside(values).any()


def _are_outside(values: Floats) -> Bools:
    return (values < -_SLACK) | (values > 1 + _SLACK)


def look_like_percentages(values: Floats) -> bool:
    return bool(np.nanmin(values) >= -_SLACK and 2 < np.nanmax(values) <= 100 + _SLACK)


def are_shares_with_strays(values: Floats) -> bool:
    """A code such as -1 is one stray, however many rows have it."""
    if are_shares(values):
        return False
    known = values[~np.isnan(values)]
    return any(np.mean(~_are_outside(each)) >= _NEARLY_ALL for each in (known, np.unique(known)))


def stray_error(
    values: Floats, what: str, place: Callable[[int], str], *, may_be_scores: bool
) -> HeldoutError:
    """Read as scores, they would be judged by their order alone, and bad probabilities would pass."""
    outside = _are_outside(as_columns(values))
    rows = np.flatnonzero(outside.any(axis=1))
    first = revealed(f"{as_columns(values)[rows[0]][outside[rows[0]]][0]:.7g}")
    return HeldoutError(
        f"{what} look like probabilities, but lie outside 0 to 1 in {words.count(len(rows), 'row')}: the first is "
        f"{first}, at {place(int(rows[0]))}. Clip such values to 0 and 1, or leave them empty if they mean no answer."
        + " If they are scores, of which only the order counts, set `metric` to auc."
        * may_be_scores
    )


def checked_shares(values: Floats, what: str) -> Floats:
    """One probability a row, or one for each class. `what` names them in a message."""
    if not are_shares(values):
        low, high = np.nanmin(values), np.nanmax(values)
        way_out = (
            "If they are percentages, divide them by 100."
            if look_like_percentages(values)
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
    return float(squashed(np.array(_rounded(float(np.quantile(scores, 1 - share, method="higher")), scores))))


def _rounded(cutoff: float, scores: Floats) -> float:
    """To as few digits as flag about the same rows."""
    flagged = int(np.sum(scores >= cutoff))
    tries = (float(f"{cutoff:.{digits}g}") for digits in range(2, 10))
    return next((each for each in tries if abs(np.sum(scores >= each) - flagged) <= _ALIKE * flagged), cutoff)
