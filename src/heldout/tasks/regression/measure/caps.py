"""A pile of rows at the target's top or bottom."""

from typing import Literal

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.schema.piles import Cap

_FEWEST_VALUES = 22  # more than a scale from 0 to 20 has
_NEIGHBOURS = 10
_SCALE_TOPS = (1, 4, 5, 7, 10, 100)  # where shares, grades and ratings end
_LONG_TAIL = 0.4  # a median under this share of the top


def measure_caps(study: Study) -> tuple[Cap, ...]:
    actual = study.actual
    if study.past:  # A series that never changes is no pile.
        series = study.past.timeline.series
        firsts = actual[np.unique(series, return_index=True)[1]]
        changes = np.bincount(series, actual != firsts[series]) > 0
        actual = actual[changes[series]]
    values, counts = np.unique(actual, return_counts=True)
    if len(values) < _FEWEST_VALUES:
        return ()
    return tuple(filter(None, [_cap("top", values[::-1], counts[::-1]), _cap("bottom", values, counts)]))


def _cap(side: Literal["top", "bottom"], values: Floats, counts: Ints) -> Cap | None:
    """`values` run inwards from that side."""
    # People favour round numbers, so look far enough in to meet other round ones.
    rows, rival = int(counts[0]), int(counts[1 : 1 + max(_NEIGHBOURS, len(values) // 10)].max())
    if rows < 2 * rival or rows - rival < 3.3 * np.sqrt(rows + rival):
        return None
    # A pile that stands far from the rest is a placeholder.
    if abs(values[0] - values[1]) > abs(values[1] - values[-1]) / 4:
        return None
    natural = values[0] == 0 or (_ends_a_scale(values, counts) if side == "top" else _starts_a_scale(values))
    return Cap(side=side, value=values[0], rows=rows, share=rows / counts.sum(), natural=bool(natural))


def _ends_a_scale(falling: Floats, counts: Ints) -> bool:
    """Grades and percentages fill their scale. An amount that was cut at a round number has a long tail."""
    top, median = falling[0], falling[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
    return bool(top in _SCALE_TOPS and falling[-1] >= 0 and (top == 1 or median >= _LONG_TAIL * top))


def _starts_a_scale(rising: Floats) -> bool:
    """One unit of a count, or the 1 of a rating."""
    bottom = rising[0]
    return bool(bottom > 0 and (not (rising % bottom).any() or (bottom == 1 and rising[-1] in _SCALE_TOPS)))
