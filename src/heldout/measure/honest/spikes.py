"""Values that many rows share at the far end of a column, as a code for "unknown" would be."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Study
from heldout.schema.piles import Spike

_ROWS = 30_000
_FEWEST_ROWS = 4
_FEWEST_VALUES = 10  # a column with fewer is a set of codes or tiers
_MOST_CODES = 3  # surveys use several, such as 97, 98 and 99


def measure_spikes(study: Study) -> tuple[Spike, ...]:
    rows = study.sampler.draw(np.arange(len(study.table)), _ROWS, "the search for placeholders")
    found = []
    target = [study.target] if study.strata is None else []  # the code of a class is no measurement
    for name in (*target, *study.inputs_of("number")):
        column = study.table.numbers(name)
        some = column[rows]
        values, counts = np.unique(some[~np.isnan(some)], return_counts=True)
        codes = [*_far_values(values, counts), *_far_values(values[::-1], counts[::-1])]
        if codes and len(others := some[~np.isnan(some) & ~np.isin(some, codes)]):
            found += [_spike(name, column, code, others) for code in codes]
    return tuple(found)


def _far_values(values: Floats, counts: Ints) -> Floats:
    """Those of the first few values that stand apart from all the rest."""
    for taken in range(1, min(_MOST_CODES, len(values) - 2) + 1):
        codes, rest = values[:taken], values[taken:]
        nines = any(map(_is_nines, codes))
        if counts[taken - 1] < _FEWEST_ROWS or 0 in codes:
            break
        if taken > 1 and not nines:
            continue
        gap, span = abs(rest[0] - codes[-1]), abs(rest[len(rest) // 20] - rest[-1 - len(rest) // 20])
        steps = np.abs(np.diff(rest[: _FEWEST_VALUES + 1]))
        towers = counts[:taken].max() >= 3 * counts[taken : taken + _FEWEST_VALUES].max()
        only_negative = bool((codes <= -1).all() and (codes % 1 == 0).all() and rest.min() >= 0)
        if len(rest) < _FEWEST_VALUES:
            apart = nines and gap >= 5 * span and (steps == 1).all()
        elif only_negative:
            apart = towers or gap >= 2 * np.median(steps)
        else:
            # A long tail has wide gaps too, but no pile at its end.
            apart = gap >= span / 4 and (towers or gap >= 10 * steps.max()) and (nines or gap >= span)
        if apart:
            return codes
    return values[:0]


def _is_nines(value: float) -> bool:
    return set(f"{abs(value):.15g}") - {"."} == {"9"} and (value < 0 or value >= 99)


def _spike(name: str, column: Floats, value: float, others: Floats) -> Spike:
    rows = int(np.count_nonzero(column == value))
    low, high = np.quantile(others, [0.01, 0.99], method="nearest")
    return Spike(
        column=name,
        value=value,
        rows=rows,
        share=rows / len(column),
        low=low,
        high=high,
        looks_like_code=bool(_is_nines(value) or value < 0 <= others.min()),
        distance=np.abs(others - value).min() / (high - low or np.ptp(others) or 1),
    )
