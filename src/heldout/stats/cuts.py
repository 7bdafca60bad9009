"""Whether the levels of a column are a target cut into bands, or clumps that lie apart by nature."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.stats.dependence import level_medians, ranks

# At a border, rows lie this many times as far apart as within the sparser band, if there is a valley.
# Clumps that meet also overlap, so bands without a stray need a deeper one.
_VALLEY, _VALLEY_WITHOUT_STRAYS = 1.6, 2.5
_FEWEST_AT_A_BORDER = 3


@dataclass(frozen=True)
class Bands:
    """The best division of y's range into one band for each level."""

    count: int
    strays: int  # rows outside their level's band
    unexplained: float  # of y's ranks, by the bands
    touching: bool  # y runs on across the borders, as when it was cut up; clumps have valleys between them
    single_valued: int  # bands that hold one value of y


def find_bands(codes: Ints, y: Floats) -> Bands:
    """Rows must be in random order, so that ties in y favour no level."""
    rank, order = ranks(y), np.argsort(y, kind="stable")
    medians = level_medians(codes, rank, int(codes.max()) + 1)
    most_in_place = np.zeros(len(y) + 1, np.int64)  # among the first rows, using the levels so far
    members = []
    for level in np.argsort(medians):
        here = codes[order] == level
        seen = np.append(0, np.cumsum(here))
        most_in_place = np.maximum.accumulate(most_in_place - seen) + seen
        members.append(y[order][here])
    strays, step = len(y) - int(most_in_place[-1]), np.diff(np.unique(y)).min()
    depth = _VALLEY if strays else _VALLEY_WITHOUT_STRAYS
    valleys = [_has_valley(lower, upper, step, depth) for lower, upper in pairwise(members)]
    return Bands(
        count=len(members),
        strays=strays,
        unexplained=min(1.0, float(np.mean((rank - medians[codes]) ** 2) / rank.var())),
        touching=bool(np.mean(valleys) < 0.5),
        single_valued=sum(band[len(band) // 20] == band[-1 - len(band) // 20] for band in members),
    )


def _has_valley(lower: Floats, upper: Floats, step: float, depth: float) -> bool:
    """Wherever a single hump is cut, rows lie about as thickly at the cut as on its thinner side, or more so.

    A narrow clump beside a wide one shows its valley only in logarithms. The bands are sorted.
    """
    reach = max(_FEWEST_AT_A_BORDER, min(len(lower), len(upper)) // 10)
    both = np.sort(np.concatenate([lower, upper]))
    low, high = both.take([len(lower) - reach, len(lower) + reach - 1], mode="clip")
    middles = [band[[len(band) // 4, 3 * len(band) // 4]] for band in (lower, upper)]
    spans = np.array([[low, high - step], *middles])
    rows = np.array([2 * reach - 1, len(lower) / 2, len(upper) / 2])
    if high - low <= 1.5 * step:
        return False
    for scaled in (spans, np.log(spans)) if both[0] > 0 else (spans,):
        border, *within = np.diff(scaled)[:, 0] / rows
        if border > depth * max(within):
            return True
    return False
