"""The sample in which recurring things and the time are looked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.match import copy_groups
from heldout.measure.honest.ids import id_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats import layout
from heldout.stats.dependence import ranks
from heldout.tables.table import Table

_ROWS = 20_000
_FEWEST_REPEATS = 10
_MOST_COMPARED = 80
_MOST_CLASSES = 16  # more share columns, which keeps the cost down and still gives them no order


@dataclass(frozen=True)
class Sheet:
    rows: Ints  # in the table's order
    table: Table
    target: Floats  # ranked, or a column of 0 and 1 for each class
    keys: dict[str, Ints]  # of every column whose values repeat
    ranked: dict[str, Floats]  # of the columns that keys are compared in
    classes: Ints | None = None  # of each row, as a key

    @cached_property
    def partners(self) -> dict[str, Ints]:
        return {name: key for name, key in self.keys.items() if name in self.ranked}

    def crossed_with(self, key: Ints) -> list[str]:
        return [name for name, other in self.partners.items() if layout.is_crossed(key, other)]


def content_columns(study: Study) -> list[str]:
    """The inputs in which two copies of a row agree."""
    ids = id_columns(study)
    return [name for name in study.inputs if name not in ids]


@once
def copies(study: Study) -> Ints | None:
    content = content_columns(study)
    return copy_groups(study.table, content, study.target) if content else None


@once
def sheet(study: Study) -> Sheet:
    """Copied rows would make every column look like a key, so they are left out."""
    rows, copied = np.arange(len(study.table)), copies(study)
    rows = rows if copied is None else rows[copied == rows]
    rows = study.sampler.draw(rows, _ROWS, "finding recurring things and the time")
    table = study.table.take(rows)
    keys, ranked = {}, dict[str, Floats]()
    for name in study.descriptive:
        values = table.numbers(name)
        key = layout.encode(values)
        repeats = 0 < key.max() < np.count_nonzero(key >= 0) - _FEWEST_REPEATS
        if repeats:
            keys[name] = key
        if key.min() < key.max() and len(ranked) < _MOST_COMPARED * (1 + repeats):
            ranked[name] = ranks(values)
    if study.strata is None:
        return Sheet(rows, table, ranks(study.actual[rows]), keys, ranked)
    classes = np.unique(study.strata[rows], return_inverse=True)[1]
    columns = np.eye(min(classes.max() + 1, _MOST_CLASSES))[classes % _MOST_CLASSES]
    return Sheet(rows, table, columns, keys, ranked, classes)
