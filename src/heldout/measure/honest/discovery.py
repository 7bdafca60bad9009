"""What the data itself says about recurring things and time."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Ints
from heldout.match import copy_groups, near_groups, twin_groups
from heldout.measure.honest.entities import find_entities
from heldout.measure.honest.ids import id_columns
from heldout.measure.honest.time_column import Evidence, TimeColumn, find_time
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.honesty import LeakRoute

_COVERED = 0.6


@dataclass(frozen=True)
class Grouping:
    source: LeakRoute
    columns: tuple[str, ...]
    groups: Ints
    constant: tuple[str, ...] = ()


def time_column(study: Study) -> str | None:
    found = time_evidence(study)
    return found.column if found else None


def time_evidence(study: Study) -> TimeColumn | None:
    return TimeColumn(study.settings.time, Evidence.CLOCK) if study.settings.time else find_time(study)


@once
def groupings(study: Study) -> list[Grouping]:
    """The declared twins, and then each other way in which rows turn out to be one thing."""
    table, declared = study.table, study.settings.twin_columns
    found = [] if study.groups is None else [Grouping("declared", declared, study.groups)]
    ids = id_columns(study)
    content = [name for name in study.inputs if name not in ids]
    rows = np.arange(len(table))
    copies = copy_groups(table, content, study.target) if content else None
    if copies is not None:
        found.append(Grouping("copies", tuple(content), copies))
        rows = rows[copies == rows]
    clocks = {name for name, kind in table.types.items() if kind == "time"}
    if (time := time_evidence(study)) and time.evidence >= Evidence.CLOCK:
        clocks.add(time.column)
    for entity in find_entities(study, rows, clocks):
        if not set(entity.columns) <= set(declared):
            found.append(
                Grouping("key", entity.columns, twin_groups(table, entity.columns, {}), entity.constant)
            )
    near = near_groups(table, content, study.settings.seed) if content else None
    if near is not None:
        found.append(Grouping("near", tuple(content), near))
    return [one for index, one in enumerate(found) if not any(_covers(other, one) for other in found[:index])]


def _covers(earlier: Grouping, later: Grouping) -> bool:
    """Whether the earlier grouping already joins most of the rows that the later one does."""
    joined = np.flatnonzero(later.groups != np.arange(len(later.groups)))
    return (
        bool(len(joined))
        and (earlier.groups[joined] == earlier.groups[later.groups[joined]]).mean() >= _COVERED
    )
