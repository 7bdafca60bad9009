"""How each input moved, and what that does to the score."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.monitoring.record import Move
from heldout.monitoring.watch import Watch
from heldout.stats.bands import bands_like
from heldout.stats.shift import level_gap, number_gap

_ROWS_A_SIDE = 5000
_BANDS = 10
_PRIOR_ROWS = 5  # a band that the reference hardly has stays near its mean


def find_moves(watch: Watch, rows: Ints, mattering: list[str], harm: Floats | None) -> list[Move]:
    """Of these new rows, the worst first. `harm` is each reference row's expected error, as a rise over the mean."""
    table, found = watch.both.table, []
    names = [name for name in watch.inputs if name not in watch.absent]
    random = watch.both.sampler.random("comparing the reference and the new rows")
    old, new = (np.sort(random.permutation(len(side))[:_ROWS_A_SIDE]) for side in (watch.old, rows))
    dependence = np.mean([len(side) / watch.count_units(side) for side in (watch.old[old], rows[new])])
    for name in names:
        before, after = table.numbers(name)[watch.old], table.numbers(name)[rows]
        is_level = table.types[name] == "category"
        gap = (level_gap if is_level else number_gap)(before[old], after[new], float(dependence))
        figures = {
            f"{side}_{what}": figure(values)
            for side, values in (("reference", before), ("new", after))
            for what, figure in (("mean", np.nanmean), ("sd", np.nanstd))
            if not (is_level or np.isnan(values).all())
        }
        effect = (
            None if harm is None else _effect(before, after, harm, is_level=is_level) * (name in mattering)
        )
        move = Move(
            column=name,
            size=gap.size,
            p_value=min(1, gap.p_value * len(names)),
            effect=effect,
            matters=name in mattering,
            tells_time=name in watch.clocks,
            **figures,
        )
        found.append(move)
    return sorted(found, key=lambda move: (-round(move.effect or 0, 2), not move.matters, -move.size))


def _effect(before: Floats, after: Floats, harm: Floats, *, is_level: bool) -> float:
    """The mean harm, had the reference the new rows' shares of this column's values."""
    values, known = np.append(before, after), ~np.isnan(before)
    if not is_level and known.any():
        values = bands_like(before[known], values, _BANDS)
    ours, theirs = np.split(np.nan_to_num(values + 1).astype(np.int64), [len(before)])
    size = max(ours.max(), theirs.max()) + 1
    means = np.bincount(ours, harm, size) / (np.bincount(ours, minlength=size) + _PRIOR_ROWS)
    return float(means[theirs].mean() - means[ours].mean())
