"""The slices that the user asked for, whether or not they are weak."""

from itertools import pairwise

import numpy as np
import polars as pl

from heldout._arrays import Bools
from heldout.measure.study import Study
from heldout.measure.wrong.conditions import commonest, meets, round_cuts
from heldout.measure.wrong.slice_figures import slice_of, slice_where
from heldout.schema.exceptions import HeldoutError
from heldout.schema.slices import Condition, Slice
from heldout.tables.formula import evaluate, parse_formula
from heldout.tables.table import fold_name

_MOST_LEVELS = 24
_MOST_LIMITED_LEVELS = 200  # a limit holds for each level, and pooling would hide one that misses it
_MOST_NUMBERS = 12
_RANGES = 4


def measure_named_slices(study: Study) -> tuple[Slice, ...]:
    slices = []
    limited = [limit.where for limit in study.settings.limits if limit.where]
    for text in dict.fromkeys([*study.settings.slice, *limited]):
        name = text if text in study.table.types else text.strip().removeprefix('"').removesuffix('"')
        if fold_name(name) in map(fold_name, study.table.types):
            most = _MOST_LIMITED_LEVELS if text in limited else _MOST_LEVELS
            found = _by_column(study, study.table.find(name, "slice"), most)
        else:
            found = [_by_condition(study, text)]
        slices += [slice_.model_copy(update={"named": text}) for slice_ in found]
    return tuple(slices)


def rows_where(study: Study, text: str) -> Bools:
    """Which test rows meet the user's condition."""
    scored = study.scored
    extra = {"actual": scored.actual, "predicted": scored.predicted}
    holds = evaluate(text, "slice", study.table, scored.rows, extra)
    if holds.dtype != pl.Boolean:
        raise HeldoutError(
            f"`slice` '{text}' gives values such as '{holds[0]}', not true or false. "
            "Give a condition, such as age > 60, or the name of a column."
        )
    return holds.fill_null(False).to_numpy()


def _by_condition(study: Study, text: str) -> Slice:
    extra = {"actual", "predicted"}
    names = [name for name in parse_formula(text, "slice").meta.root_names() if fold_name(name) not in extra]
    columns = list(dict.fromkeys(study.table.find(name, "slice") for name in names))
    return slice_of(study, rows_where(study, text), text, columns)


def _by_column(study: Study, name: str, most_levels: int) -> list[Slice]:
    """Slices that hold every test row once."""
    table, rows = study.table, study.scored.rows
    column, kind = table.frame[name].gather(rows), table.types[name]
    if kind in {"category", "text"} or (kind == "number" and column.drop_nulls().n_unique() <= _MOST_NUMBERS):
        levels = sorted(level for level, _ in commonest(column, most_levels))
        conditions = [Condition(column=name, kind="is", value=level) for level in levels]
    else:
        values = table.numbers(name)[rows]
        ordered = np.sort(values[~np.isnan(values)])
        # Where one value fills most rows, the cuts come from the distinct values.
        cuts = round_cuts(ordered, _RANGES) or round_cuts(np.unique(ordered), _RANGES)
        conditions = [
            Condition(column=name, kind="range" if cuts else "present", low=low, high=high)
            for low, high in pairwise([None, *cuts, None])
        ]
    if column.has_nulls():
        conditions.append(Condition(column=name, kind="missing"))
    slices = [slice_where(study, [condition]) for condition in conditions]
    if sum(slice_.rows for slice_ in slices) < len(rows):
        listed = np.logical_or.reduce([meets([condition], table, rows) for condition in conditions])
        slices.append(slice_of(study, ~listed, f"{name} is any other value", [name]))
    return slices
