"""New rows that are unlike any in the reference, of which it can therefore say nothing."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats
from heldout._rows import as_series
from heldout.measure.learned.extrapolation import usual_range
from heldout.monitoring.record import Outside
from heldout.monitoring.watch import Watch

_MOST_COMBINED = 6
_FEWEST_LEVELS = 8
_NEAREST_FAR = 0.12  # in ranks from 0 to 1
_RARE = 0.995  # a quantile of the reference's own distances
_FURTHER = 1.25  # how far beyond it a row must be
_MOST_NEIGHBOURS = 20_000
_COLUMNS_KEPT = 10


class Strangers(NamedTuple):
    rows: Bools  # for every row of the table
    record: Outside


def find_strangers(watch: Watch, mattering: list[str]) -> Strangers:
    """`mattering` are the inputs that bear on the predictions or their errors, the strongest first."""
    table, old, names = watch.both.table, watch.old, [name for name in mattering if name not in watch.clocks]
    beyond, by_chance = {}, 0.0
    for name in names:
        values = table.numbers(name)
        is_level = table.types[name] == "category"
        beyond[name] = _unseen(values, values[old]) if is_level else _beyond(values, values[old])
        if not np.isnan(values[old]).any():
            beyond[name] |= np.isnan(values)
        # The share of levels that came only once is about that of rows with a new one (Good 1953).
        by_chance += (
            (np.unique(values[old], return_counts=True)[1] == 1).sum() / len(old)
            if is_level
            else 1 / len(old)
        )
    if not watch.both.task.classes:
        beyond[watch.both.column or "the prediction"] = _beyond(
            watch.predicted, as_series(watch.predicted[old])
        )
    alone = np.any([np.zeros(len(table), np.bool_), *beyond.values()], axis=0)
    numbers = [
        n
        for n in names
        if table.types[n] == "number" and len(np.unique(table.numbers(n)[old])) >= _FEWEST_LEVELS
    ]
    combined = numbers[:_MOST_COMBINED] if len(numbers) > 1 else []
    together = _far_from_all(watch, combined) & ~alone
    shares = {name: float(rows[watch.new].mean()) for name, rows in beyond.items() if rows[watch.new].any()}
    record = Outside(
        share=(alone | together)[watch.new].mean(),
        by_chance=min(1, by_chance + (1 - _RARE) * bool(combined)),
        columns=dict(sorted(shares.items(), key=lambda item: -item[1])[:_COLUMNS_KEPT]),
        combined=combined,
        combined_share=together[watch.new].mean(),
    )
    return Strangers(alone | together, record)


def _beyond(values: Floats, known: Floats) -> Bools:
    low, high = usual_range(known)
    return (values < low) | (values > high)


def _unseen(values: Floats, known: Floats) -> Bools:
    return ~np.isin(values, known) & ~np.isnan(values)


def _far_from_all(watch: Watch, names: list[str]) -> Bools:
    """Each value may be usual and their combination not, as after a join on the wrong key."""
    from scipy.spatial import KDTree

    table, far = watch.both.table, np.zeros(len(watch.both.table), np.bool_)
    if not names:
        return far
    old = watch.old[:: 1 + len(watch.old) // _MOST_NEIGHBOURS]
    new = np.arange(len(watch.reference.table), len(table))
    points = np.column_stack([_ranks(table.numbers(name), table.numbers(name)[old]) for name in names])
    tree = KDTree(points[old])
    reach = max(_NEAREST_FAR, _FURTHER * np.quantile(np.asarray(tree.query(points[old], 2)[0])[:, 1], _RARE))
    far[new] = np.isinf(tree.query(points[new], distance_upper_bound=reach)[0])
    return far


def _ranks(values: Floats, known: Floats) -> Floats:
    """From 0 to 1, and in the middle where missing."""
    levels, counts = np.unique(known[~np.isnan(known)], return_counts=True)
    ranks: Floats = np.interp(values, levels, (counts.cumsum() - counts / 2) / counts.sum())
    return np.nan_to_num(ranks, nan=0.5)
