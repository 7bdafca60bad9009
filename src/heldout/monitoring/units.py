"""Whether some numbers are others in another unit."""

import numpy as np

from heldout._arrays import Floats
from heldout.stats.shift import number_gap

_FEWEST_ROWS = 20
_MOST_ROWS = 2000
_LEAST_FACTOR, _LEAST_IF_SIGNED, _PLAIN_FACTOR = 1.45, 3, 50
_FAR_FACTOR = 9
_SHARES = np.linspace(0.1, 0.9, 17)
_TEMPERATURES = ((1.8, 32), (1 / 1.8, -32 / 1.8), (1, 273.15), (1, -273.15))
_FITS = 0.06  # the gap that may be left, besides chance
_BEYOND = 0.03


def changed_unit(old: Floats, new: Floats) -> tuple[float, float] | None:
    """A factor and an offset. `old` is sorted, and neither has gaps.

    A change of unit keeps the shape. So may a change of clientele, but that brings no values of a new size or kind.
    """
    new = np.sort(new)[:: 1 + len(new) // _MOST_ROWS]
    if min(len(old), len(new)) < _FEWEST_ROWS:
        return None
    ours, theirs = (side[side != 0] for side in (old, new))  # Zeros stay zeros, and may be most of the rows.
    if min(len(ours), len(theirs)) >= _FEWEST_ROWS / 2:
        sizes = [np.quantile(np.abs(side), _SHARES) for side in (ours, theirs)]
        factor = float(np.median(sizes[1] / sizes[0]))
        times = max(factor, 1 / factor)
        # Values around zero may simply spread out, but whole numbers stay whole.
        may_spread = old[len(old) // 20] < 0 and ((old % 1).any() or not (new % 1).any())
        is_large = times >= (_LEAST_IF_SIGNED if may_spread else _LEAST_FACTOR)
        if (
            is_large
            and _fits(ours, theirs, factor, 0)
            and (times >= _PLAIN_FACTOR or _are_strange(ours, theirs))
        ):
            return factor, 0
    is_far = abs(np.median(new) - np.median(old)) > 3 * np.subtract(*np.quantile(old, [0.75, 0.25])) > 0
    spreads = [np.subtract(*np.quantile(side, [0.9, 0.1])) for side in (old, new)]
    for factor, offset in (
        _TEMPERATURES if is_far or (spreads[0] and abs(np.log(spreads[1] / spreads[0] + 1e-9)) > 0.35) else ()
    ):
        if _fits(old, new, factor, offset) and _are_strange(old, new):
            return factor, offset
    return None


def far_unit(old: Floats, strays: Floats) -> float | None:
    """The factor, if the values beyond the old range are the old ones in a far larger or smaller unit."""
    factor, offset = changed_unit(old, strays) or (1, 0)
    return factor if not offset and max(factor, 1 / factor) >= _FAR_FACTOR else None


def _fits(old: Floats, new: Floats, factor: float, offset: float) -> bool:
    """Whether the gap between the two is surely there, and is gone once the new numbers are converted back."""
    chance, gap = (1 / len(old) + 1 / len(new)) ** 0.5, number_gap(old, new).size
    back = (new - offset) / factor
    # Whole numbers come back a little off, and would seem to lie wholly to one side of their own value.
    levels = np.unique(old)
    back = (
        levels[np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, back)]
        if len(levels) < len(old) / 2
        else back
    )
    left = number_gap(old, back).size
    return gap > 2.5 * chance and left <= min(_FITS + 2 * chance, gap / 2)


def _are_strange(old: Floats, new: Floats) -> bool:
    """Whether many lie outside the old range, or between the few values that it had."""
    beyond = np.mean((new < old[0]) | (new > old[-1]))
    counts = np.unique(old, return_counts=True)[1]
    seen_again = 1 - (counts == 1).sum() / len(old)
    is_off_the_grid = seen_again > 0.3 and np.isin(new, old).mean() < seen_again / 2
    return bool(beyond >= _BEYOND + 6 / len(old) or is_off_the_grid)
