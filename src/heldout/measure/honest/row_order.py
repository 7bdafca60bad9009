"""Whether rows in a given order move like a series, or were merely sorted."""

import numpy as np

from heldout._arrays import Ints
from heldout._rows import as_series
from heldout.measure.honest.sheet import Sheet
from heldout.stats import layout
from heldout.stats.intervals import memory
from heldout.stats.series import come_in_runs, moves_like_a_series, restlessness, sortedness

_SHORTEST_BLOCK = 12  # rows, on average
_CALM = 0.4  # restlessness
_ONE_WAY, _SORTED, _STRICTLY_SORTED = 0.9, 0.95, 0.99  # of the steps
_TIED, _GATHERED = 0.25, 0.5  # how often a value stays from row to row
_MONTHS = 12
_MEASURED = 20  # distinct values
_SLOW = 5  # rows in a row whose targets are worth one independent row


def is_a_series(sheet: Sheet, order: Ints, apart_from: str | None = None) -> bool:
    keys = {name: key[order] for name, key in sheet.partners.items() if name != apart_from}
    target, blocks = sheet.target[order], _blocks(list(keys.values()), len(order))
    is_calm = restlessness(target) < _CALM
    if sheet.classes is None:
        moves = moves_like_a_series(target, blocks)
    elif not (moves := _classes_move(sheet.classes[order], list(keys.values()))):
        return False
    if not (is_calm or moves) or any(map(_is_a_sort_key, keys.values())):
        return False
    # Rows gathered by a category often have smaller clusters within it, so there only a very calm target counts.
    kinds = [
        key for name, key in keys.items() if sheet.table.types[name] != "number" and key.max() + 1 != _MONTHS
    ]
    if restlessness(target) > _CALM / 2 and any(layout.stays(key) > _GATHERED for key in kinds):
        return False
    # Runs of a class help a model only through inputs that move along with them.
    if is_calm and moves and sheet.classes is None:
        return True
    measured = [
        ranked[order]
        for name, ranked in sheet.ranked.items()
        if name != apart_from
        and sheet.table.types[name] == "number"
        and (name not in keys or keys[name].max() >= _MEASURED)
    ]
    moving = sum(moves_like_a_series(ranked, blocks) for ranked in measured)
    if is_calm and not moves:
        # A target that only climbs looks sorted, but sorting by it would not set the other columns wandering.
        return moving >= max(2, len(measured) / 2)
    return moving > 0


def has_a_trend(sheet: Sheet, apart_from: str) -> bool:
    """The target drifts along the rows, and no other column that they were sorted by accounts for it."""
    target = as_series(sheet.target)
    if memory(target) <= _SLOW or sortedness(target) > _ONE_WAY:
        return False
    return not any(
        sortedness(ranked) > _STRICTLY_SORTED
        or (name in sheet.keys and layout.lies_together(sheet.keys[name]))
        for name, ranked in sheet.ranked.items()
        if name != apart_from
    )


def sorts_the_classes(sheet: Sheet, order: Ints) -> bool:
    """Whether the rows in this order go class by class, as when the sick were numbered first."""
    if sheet.classes is None:
        return False
    return restlessness(sheet.target[order]) < _CALM and not come_in_runs(sheet.classes[order])


def _classes_move(classes: Ints, keys: list[Ints]) -> bool:
    """Runs also come of going group by group, and within each group class by class."""
    cells = (layout.joint(key + 1, classes) for key in keys if layout.stays(key) > _GATHERED)
    return come_in_runs(classes) and not any(
        np.count_nonzero(np.diff(cell)) * _ONE_WAY <= cell.max() for cell in cells
    )


def _blocks(keys: list[Ints], rows: int) -> Ints:
    """Stretches of rows in which no column that seldom changes does so."""
    changes = [steps for key in keys if (steps := np.diff(key) != 0).mean() <= 1 / _SHORTEST_BLOCK]
    return np.cumsum(
        np.append(False, np.any(changes, axis=0) if changes else np.zeros(rows - 1, dtype=np.bool_))
    )


def _is_a_sort_key(key: Ints) -> bool:
    """Rows that tie in one are sorted by something else, which makes waves that time has no part in."""
    return (
        bool(key.max() >= _MONTHS) and sortedness(key.astype(float)) > _SORTED and layout.stays(key) > _TIED
    )
