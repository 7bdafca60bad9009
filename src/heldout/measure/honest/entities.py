"""What recurs in the table, such as a patient or a car, when the user has named nothing.

Keys are proposed widely, and a quick refit shows which of them matter. Its structure tells a thing from a category.
"""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Ints
from heldout.measure.honest.ids import id_columns
from heldout.measure.honest.key_evidence import MOVES_THE_TARGET, Evidence, Examiner
from heldout.measure.honest.keys import Key, Naming, id_parts, is_a_scale, joint_keys, single_keys
from heldout.measure.honest.places import coordinates
from heldout.measure.honest.sheet import Sheet
from heldout.measure.honest.time_column import Evidence as TimeEvidence
from heldout.measure.honest.time_column import calendar_columns, find_time
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.stats import layout
from heldout.stats.series import come_in_runs, distance_at_random, distances, restlessness

_MOST_TRIED, _MOST_CATEGORIES_TRIED, MOST_PROPOSED = 5, 3, 2
# By what share the quick refit's error rises on new values.
_RISE_OF_A_THING, _RISE_OF_A_CATEGORY, _RISE_OF_A_CROWD = 0.05, 0.12, 0.2
_SAME_THING = 0.3  # two keys that are this alike within each other point at one thing
_FAR_WORSE, _AS_MUCH = 2, 0.9
_LONGEST_CYCLE = 31
_CALENDAR = {12, 24, 31, 48, 52, 53, 365, 366}  # months, hours and so on, in one round
_RESTLESS = 0.8


class Entity(NamedTuple):
    key: Key
    constant: tuple[str, ...]
    is_named: bool  # its columns name it, and are not measurements of it or a longer id


class Recurring(NamedTuple):
    things: list[Entity]  # best first
    category: Entity | None  # an ordinary one, on whose new values the error would rise
    labels: set[str]  # every column that identifies a thing by itself, and not only the best one for each


@once
def find_recurring(study: Study) -> Recurring:
    examiner = Examiner(study)
    sheet, time = examiner.sheet, _time(study)
    taken = {time, *calendar_columns(study), *(coordinates(study) or ())}
    names = [name for name in sheet.keys if name not in taken and not _tells_the_time(sheet, name, time)]
    ids = {*id_columns(study), *(name for name, kind in sheet.table.types.items() if kind == "text")} - taken
    singles = [
        Evidence(examiner, key)
        for key in single_keys(sheet, names)
        + id_parts(sheet, [name for name in study.descriptive if name in ids])
    ]
    things = _things(singles, sheet, time)
    if not any(found.is_name and (found.is_panel or found.is_label) for found in things):
        moments = None if time is None else sheet.keys.get(time)
        together = joint_keys(sheet, _worth_joining(sheet, names, singles), moments)
        things += _things([Evidence(examiner, key) for key in together], sheet, time)
    categories = [
        found
        for found in _categories(singles, things)
        if found.sure_rise >= _RISE_OF_A_THING and found.rise >= _RISE_OF_A_CATEGORY
    ]
    things += [found for found in categories if found.is_a_crowd and found.sure_rise >= _RISE_OF_A_CROWD]
    chosen = _one_of_each(things)
    category = None if chosen else max(categories, key=lambda found: found.rise, default=None)
    return Recurring(
        [_entity(found) for found in chosen],
        _entity(category) if category else None,
        {
            found.key.columns[0]
            for found in singles
            if (found in things and found.is_label) or found.recodes_a_text
        },
    )


def key_columns(study: Study) -> set[str]:
    found = find_recurring(study)
    return found.labels | {thing.key.columns[0] for thing in found.things if len(thing.key.columns) == 1}


def _entity(found: Evidence) -> Entity:
    return Entity(found.key, found.constant, found.is_name and not found.key.part)


def _time(study: Study) -> str | None:
    found = find_time(study)
    return study.settings.time or (found.column if found and found.evidence > TimeEvidence.NAME else None)


def _tells_the_time(sheet: Sheet, name: str, time: str | None) -> bool:
    """Dates do, and so does what is the same throughout each period, such as a price index or the month."""
    if sheet.table.types[name] == "time":
        return True
    if time is None:
        return False
    key, order = sheet.keys[name], np.argsort(sheet.table.numbers(time), kind="stable")
    if key.max() + 1 in _CALENDAR and layout.goes_round(key) and restlessness(sheet.target) < _RESTLESS:
        return True
    if time not in sheet.keys:
        return layout.goes_round(key[order])
    if not layout.settles(sheet.keys[time], key):
        return False
    # But where each day has one patient, the patient is the same throughout it too.
    is_visitor = sheet.table.types[name] != "number" and key.max() >= _LONGEST_CYCLE
    return not is_visitor or layout.lies_together(key[order])


def _things(candidates: list[Evidence], sheet: Sheet, time: str | None) -> list[Evidence]:
    orders = [np.arange(len(sheet.rows))] + (
        [np.argsort(sheet.table.numbers(time), kind="stable")] if time else []
    )
    candidates = [
        found
        for found in candidates
        if found.is_label or not any(_cuts_a_series(found, sheet, order) for order in orders)
    ]
    alike = [found for found in candidates if found.shows_in_other_columns]
    # These are worth a note even if they do no harm.
    named = [found for found in alike if found.key.naming >= Naming.CODE]
    others = [found for found in candidates if found not in named and (found in alike or found.has_structure)]
    return named + [found for found in sorted(others, key=_rank)[:_MOST_TRIED] if _matters(found, sheet)]


def _cuts_a_series(found: Evidence, sheet: Sheet, order: Ints) -> bool:
    """A slow measurement keeps its value for some rows, and so its class, where the classes run on and on."""
    codes, target = found.key.codes[order], sheet.target[order]
    if sheet.classes is not None and not found.is_name and come_in_runs(sheet.classes[order]):
        return bool(distances(target)[np.diff(codes) != 0].mean() < _RESTLESS * distance_at_random(target))
    return layout.cuts_a_series(codes, target)


def _matters(found: Evidence, sheet: Sheet) -> bool:
    """The weaker a key's structure, the more damage it takes to believe in it."""
    if found.is_name and found.has_structure:
        return found.rise >= _RISE_OF_A_THING
    # The rise is in the root of the Brier score, which the chance in every label keeps from rising far.
    is_enough = sheet.classes is not None and found.has_structure and found.sure_rise >= _RISE_OF_A_THING
    return is_enough or found.sure_rise >= _RISE_OF_A_CATEGORY


def _worth_joining(sheet: Sheet, names: list[str], singles: list[Evidence]) -> list[str]:
    """First the columns that seldom change from row to row, then those whose rows are alike."""
    alike = {found.key.columns[0]: np.mean([*found.alike.values()] or [0]) for found in singles}

    def promise(name: str) -> tuple[float, int]:
        key = sheet.keys[name]
        return -round(float(max(layout.stays(key), alike.get(name, 0))), 1), -key.max()

    return sorted((name for name in names if not is_a_scale(sheet, name)), key=promise)


def _categories(singles: list[Evidence], things: list[Evidence]) -> list[Evidence]:
    if any(found.is_name for found in things):
        return []
    likely = [
        found
        for found in singles
        if found not in things
        and not found.key.part
        and found.key.naming > Naming.MEASUREMENT
        and found.explained >= MOVES_THE_TARGET
        and found.could_be_a_category
        and found.differs_from_its_neighbours
    ]
    likely = [found for found in likely if not found.recodes_a_text]
    return sorted(likely, key=lambda found: -found.explained)[:_MOST_CATEGORIES_TRIED]


def _rank(found: Evidence) -> tuple[float, ...]:
    """A name before a measurement, and a thing before what holds many things."""
    key, is_built = found.key, found.has_structure or found.is_label
    if found.is_name and is_built:
        return 0, not (found.is_panel or found.is_label), len(key.columns), -key.things, -key.naming
    return 1, not is_built, -float(np.mean([*found.alike.values()] or [0])) - key.naming / 20


def _one_of_each(things: list[Evidence]) -> list[Evidence]:
    """Many keys can point at one thing. A larger thing that holds it is told only if it does far more damage."""
    # Of measurements, the one that does most damage stands best for a thing that has no name.
    worst = max((found.rise for found in things if not found.is_name), default=0.0)
    things = [found for found in things if found.is_name or found.rise >= worst / _FAR_WORSE]
    things = [found for found in things if not any(_only_splits(found, other) for other in things)]
    chosen: list[Evidence] = []
    for found in sorted(things, key=_rank):
        if len(chosen) < MOST_PROPOSED and all(_adds_to(found, earlier) for earlier in chosen):
            chosen.append(found)
    return chosen


def _only_splits(found: Evidence, other: Evidence) -> bool:
    """Whether a composed key is a thing's own with something beside the point, such as the room of each visit."""
    is_finer = found.key.naming == Naming.COMPOSED and found.key.things > other.key.things
    return (
        is_finer
        and other.is_name
        and other.explained >= max(MOVES_THE_TARGET, _AS_MUCH * found.explained)
        and layout.settles(found.key.codes, other.key.codes)
        and not (found.is_panel and not other.is_panel and len(found.key.columns) > 1)
    )


def _adds_to(found: Evidence, earlier: Evidence) -> bool:
    ours, theirs = found.key, earlier.key
    if layout.settles(ours.codes, theirs.codes):
        return False
    if layout.settles(theirs.codes, ours.codes):
        is_thing = found.is_name and (found.has_structure or found.is_label)
        return (
            is_thing
            and earlier.rise < _RISE_OF_A_CROWD
            and found.rise > _FAR_WORSE * max(earlier.rise, _RISE_OF_A_CATEGORY)
        )
    shared = [found.alike.get(name, 1.0) for name in theirs.columns]
    shared += [earlier.alike.get(name, 1.0) for name in ours.columns]
    return found.is_label or (found.is_name and max(shared) < _SAME_THING)
