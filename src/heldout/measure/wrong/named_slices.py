"""The slices that the user asked for, whether or not they are weak."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from heldout.measure.once import settled
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.at_worst import Penalty, finish_at_worst, penalty_in, summarise_at_worst
from heldout.measure.wrong.conditions import commonest, round_cuts
from heldout.measure.wrong.slice_figures import Selection, finish_slice, meeting, summarise_slice
from heldout.schema.slices import Condition, Slice
from heldout.tables.formula import parse_formula
from heldout.tables.table import fold_name

_MOST_LEVELS = 24
_MOST_LIMITED_LEVELS = 200  # a limit holds for each level, and pooling would hide one that misses it
_MOST_NUMBERS = 12
_RANGES = 4


def _summarise(study: Study) -> Summary:
    return {
        at: (summarise_slice(study, selection) if len(study.split.test) else {})
        | summarise_at_worst(study, selection, penalty)
        for at, (selection, penalty) in enumerate(
            zip(named_selections(study), _penalties(study), strict=True)
        )
    }


def _finish(study: Study, summary: Summary) -> tuple[Slice, ...]:
    return tuple(
        finish_slice(study, selection, sums).model_copy(
            update={"lost_rows": sums["lost"], "at_worst": finish_at_worst(study, sums)}
        )
        for selection, sums in zip(named_selections(study), summary.values(), strict=True)
        if sums["rows"] or sums["lost"] or not selection.besides
    )


measure_named_slices = Summed(_summarise, _finish, counts_lost_rows=True)


@settled
def _penalties(study: Study) -> list[Penalty | None]:
    return [penalty_in(study, selection) for selection in named_selections(study)]


@settled
def named_selections(study: Study) -> list[Selection]:
    selections = []
    limited = [limit.where for limit in study.settings.limits if limit.where]
    for text in dict.fromkeys([*study.settings.slice, *limited]):
        name = text if text in study.table.types else text.strip().removeprefix('"').removesuffix('"')
        if fold_name(name) in map(fold_name, study.table.types):
            most = _MOST_LIMITED_LEVELS if text in limited else _MOST_LEVELS
            found = _by_column(study, study.table.find(name, "slice"), most)
        else:
            found = [_by_condition(study, text)]
        selections += [replace(selection, named=text) for selection in found]
    return selections


def _by_condition(study: Study, text: str) -> Selection:
    extra = {"actual", "predicted"}
    names = [name for name in parse_formula(text, "slice").meta.root_names() if fold_name(name) not in extra]
    columns = tuple(dict.fromkeys(study.table.find(name, "slice") for name in names))
    return Selection(text, columns, formula=text)


def _by_column(study: Study, name: str, most_levels: int) -> list[Selection]:
    """Slices that hold every test row once."""
    table, rows = study.table, study.planned.test
    column, kind = table.column(name).gather(rows), table.types[name]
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
    rest = Selection(f"{name} is any other value", (name,), besides=tuple(conditions))
    return [*(meeting(study, [condition]) for condition in conditions), rest]
