"""Number inputs that are really labels, such as 1, 2 and 3 for America, Europe and Japan."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns
from heldout.measure.column_names import name_words
from heldout.measure.honest.discovery import time_column
from heldout.measure.study import Study
from heldout.schema.columns import CodeColumn
from heldout.stats.dependence import ranks

_ROWS = 5000
_MOST_LEVELS = 60
_COLUMNS_COMPARED = 30
_CODE_WORDS = {"code", "class", "type", "category", "kind", "zip", "postcode", "region", "group"}


def measure_codes(study: Study) -> tuple[CodeColumn, ...]:
    rows = study.sampler.draw(np.arange(len(study.table)), _ROWS, "looking for codes")
    numbers = study.inputs_of("number")
    candidates = {name: codes for name in numbers if (codes := _level_codes(study, name, rows)) is not None}
    if not candidates:
        return ()
    target, inputs = as_columns(study.actual)[rows].T, numbers[:_COLUMNS_COMPARED]
    compared = [study.target] * len(target) + inputs
    ranked = np.column_stack([ranks(values) for values in (*target, *study.table.matrix(inputs, rows).T)])
    found = []
    for name, codes in candidates.items():
        others = ranked[codes >= 0][:, [other != name for other in compared]]
        if (continuity := _continuity(codes[codes >= 0], others)) is not None:
            found.append(CodeColumn(column=name, levels=codes.max() + 1, continuity=continuity))
    return tuple(sorted(found, key=lambda column: column.continuity)[:20])


def _level_codes(study: Study, name: str, rows: Ints) -> Ints | None:
    """Each row's level from 0, or -1, if the values count up from 0 or 1 or the name hints at a code."""
    values = study.table.numbers(name)[rows]
    if (values % 1 > 0).any() or name == time_column(study):
        return None
    levels, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    if not 3 <= len(levels) <= _MOST_LEVELS:
        return None
    counts_up = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    # Counts and ratings have one peak, and tail off above it.
    peak, steps = sizes.argmax(), np.diff(sizes)
    tails_off = (steps[:peak] >= 0).all() and (steps[peak:] <= 0).all() and sizes[-1] < 0.15 * sizes[peak]
    if (tails_off or not counts_up) and not name_words(name) & _CODE_WORDS:
        return None
    return np.where(np.isnan(values), -1, np.searchsorted(levels, values))


def _continuity(codes: Ints, others: Floats) -> float | None:
    """How far each step up repeats the last, as the other columns see them; None if chance hides it.

    Along a quantity each step continues the last. Between labels, the steps go anywhere.
    """
    sizes = np.bincount(codes)
    means = np.column_stack([np.bincount(codes, column) / sizes for column in others.T])
    variances = ((others - means[codes]) ** 2).mean(axis=0)
    means, sizes = means[sizes >= 10], sizes[sizes >= 10]
    if len(means) < 3:
        return None
    steps, noise = np.diff(means, axis=0), variances.sum() / sizes
    # A level's chance error lengthens both steps that touch it, and turns them against each other.
    lengths = (steps**2).sum(axis=1) - noise[1:] - noise[:-1]
    along = (steps[1:] * steps[:-1]).sum(axis=1) + noise[1:-1]
    bends = ((np.diff(steps, axis=0)) ** 2).sum(axis=1) / (noise[2:] + 4 * noise[1:-1] + noise[:-2] + 1e-12)
    scale = (lengths[1:] + lengths[:-1]).sum() / 2
    if bends.mean() < 1 + 6 / np.sqrt(len(bends)) or scale <= 0:
        return None
    return float(np.clip(along.sum() / scale, -1, 1))
