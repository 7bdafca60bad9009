"""What the data itself says about recurring things and time."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.match import near_groups, twin_groups
from heldout.measure.honest.entities import Entity, find_recurring
from heldout.measure.honest.places import coordinates
from heldout.measure.honest.row_order import is_a_series
from heldout.measure.honest.sheet import content_columns, copies, sheet
from heldout.measure.honest.time_column import Evidence, TimeColumn, find_time
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.honesty import LeakRoute
from heldout.schema.splitting import ROW_ORDER
from heldout.stats.layout import stays

_COVERED = 0.6
_GATHERED = 0.3


@dataclass(frozen=True)
class Grouping:
    source: LeakRoute
    columns: tuple[str, ...]
    groups: Ints
    constant: tuple[str, ...] = ()
    part: str | None = None
    is_named: bool = True


def time_column(study: Study) -> str | None:
    """One of the table's own. The order of the rows is one only where the user says that it is the time."""
    found = _time_in_a_column(study)
    return found.column if found else None


@once
def time_evidence(study: Study) -> TimeColumn | None:
    found = _time_in_a_column(study)
    if (found is None or found.evidence == Evidence.NAME) and _rows_are_a_series(study):
        return TimeColumn(ROW_ORDER, Evidence.ORDER)
    return found


def times_of(study: Study, column: str) -> Floats:
    return study.table.numbers(column) if column in study.table.types else np.arange(float(len(study.table)))


def _time_in_a_column(study: Study) -> TimeColumn | None:
    if study.settings.time:
        return TimeColumn(study.settings.time, Evidence.CLOCK)
    found = find_time(study)
    return None if found and found.only_counts_rows and _rows_are_gathered(study) else found


def _rows_are_a_series(study: Study) -> bool:
    # The order of rows in two files, or of a sample from many, says nothing about time.
    if study.whole or study.pools is not None or study.planned.kind == "given":
        return False
    rows = sheet(study)
    return is_a_series(rows, np.arange(len(rows.rows))) and not _rows_are_gathered(study)


def _rows_are_gathered(study: Study) -> bool:
    """Rows that go place by place, or thing by thing, are alike for that reason."""
    things = find_recurring(study).things
    return bool(coordinates(study)) or any(stays(thing.key.codes) >= _GATHERED for thing in things)


@once
def groupings(study: Study) -> list[Grouping]:
    """The declared twins, and then each other way in which rows turn out to be one thing."""
    declared, content = study.settings.twin_columns, tuple(content_columns(study))
    found = [] if study.groups is None else [Grouping("declared", declared, study.groups)]
    if study.past:  # Its series recur by design, and each has one row for each time.
        return found
    if (copied := copies(study)) is not None:
        found.append(Grouping("copies", content, copied))
    things = find_recurring(study).things
    found += [_grouping(study, "key", thing) for thing in things if not {*thing.key.columns} <= {*declared}]
    near = near_groups(study.table, content, study.settings.seed) if content else None
    if near is not None:
        found.append(Grouping("near", content, near))
    return [one for index, one in enumerate(found) if not any(_covers(other, one) for other in found[:index])]


@once
def categories(study: Study) -> list[Grouping]:
    """Rows of one category are no twins, so only the question of new categories makes use of these."""
    found = None if study.past else find_recurring(study).category
    return [_grouping(study, "category", found)] if found and study.groups is None else []


def _grouping(study: Study, source: LeakRoute, found: Entity) -> Grouping:
    columns, part = found.key.columns, str(found.key.part) if found.key.part else None
    groups = (
        twin_groups(study.table, (), {columns[0]: part}) if part else twin_groups(study.table, columns, {})
    )
    return Grouping(source, columns, groups, found.constant, part, found.is_named)


def _covers(earlier: Grouping, later: Grouping) -> bool:
    """Whether the earlier grouping already joins most of the rows that the later one does."""
    joined = np.flatnonzero(later.groups != np.arange(len(later.groups)))
    return (
        bool(len(joined))
        and (earlier.groups[joined] == earlier.groups[later.groups[joined]]).mean() >= _COVERED
    )
