"""Copies and undeclared things in partitioned data.

A random sample parts their rows. So each key that might tell them gets a sample of whole groups, and the ordinary
search runs there. Those samples serve nothing else, so all other estimates keep their uniform one.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from heldout.jobs.partitions.candidate_keys import candidate_keys
from heldout.jobs.partitions.group_sample import budget_for, draw_groups
from heldout.jobs.partitions.likeness import Likeness
from heldout.jobs.partitions.passes import Drawn
from heldout.jobs.partitions.plan import Plan
from heldout.jobs.partitions.sample import study_of
from heldout.jobs.workers import Workers
from heldout.match.copies import repeats_too_evenly
from heldout.match.parts import Part
from heldout.measure.honest.discovery import Grouping, groupings
from heldout.measure.honest.entities import MOST_PROPOSED, find_recurring
from heldout.measure.honest.sheet import content_columns, sheet
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.stats import layout

Route = tuple[str, tuple[str, ...]]  # the source of some twins, and their columns


class Thing(NamedTuple):
    study: Study  # of a sample that holds its groups whole
    route: Route
    likeness: Likeness

    def holds(self, study: Study, found: Grouping) -> bool:
        """Whether it stands for what was found in another sample."""
        source, columns = self.route
        return found.source == source and (
            source == "copies"
            or found.columns == columns
            or layout.settles(found.groups, self.likeness.codes(study.table))
        )

    def is_told_by(self, key: Likeness, sample: Study) -> bool:
        """Whether another key makes the same groups. Each is judged in the sample that has its own groups whole."""
        return _settles(self.likeness, key, self.study) and _settles(key, self.likeness, sample)


class Search(NamedTuple):
    things: list[Thing]
    notes: list[str]


def likeness_of(study: Study, found: Grouping) -> Likeness:
    if found.source == "copies":
        return Likeness((*found.columns, study.target), is_key=False)
    return Likeness(found.columns, is_key=True, part=Part.parse(found.part or ""))


def find_things(
    plan: Plan, workers: Workers, study: Study, drawn: list[Drawn], predicted: Callable[[Study], Study]
) -> Search:
    """`study` is that of the random sample, and `drawn` its parts."""
    rate = len(study.table) / plan.rows
    budget = budget_for(plan.columns)
    copies = _copy_keys(study)
    # Across a split in time, a thing that recurs is no leak.
    keys = [] if study.split.kind == "time" else candidate_keys(study, rate, budget.group)
    keys, missed = [*copies, *keys[: budget.keys]], keys[budget.keys :]
    train_rows = sum(part.train_rows for part in drawn)
    samples = draw_groups(plan, workers, study, train_rows, keys, budget) if keys else []
    things: list[Thing] = []
    for key, rows in zip(keys, samples, strict=True):
        source = "copies" if key in copies else "key"
        try:
            sample = replace(study_of(plan, [rows], drawn), spread=study.spread)
            as_read = replace(sample, inputs=study.inputs)
            if not (_are_copied(as_read, key) if key in copies else _is_new_thing(as_read, key, things)):
                continue
            if len(things) == len(copies) + MOST_PROPOSED:
                missed.append(key)
                continue
            sample = predicted(sample)
        except HeldoutError:  # Its rows lack a side of the split, or a class.
            missed += [key] if source == "key" else []
            continue
        for found in groupings(sample):
            own = likeness_of(sample, found)
            # Twins that differ in the key have been parted in this sample too.
            is_whole = found.source == source and _settles(own, key, sample)
            if is_whole and not any(thing.is_told_by(own, sample) for thing in things):
                things.append(Thing(sample, (source, found.columns), own))
                study.sampler.note(_purpose(found), len(sample.table), plan.rows)
                break
    return Search(things, _notes(missed))


def _copy_keys(study: Study) -> list[Likeness]:
    """Whole rows, if the random sample shows copies. Else the inputs, if it has equal rows that might be copies."""
    if shown := [likeness_of(study, found) for found in groupings(study) if found.source == "copies"]:
        return shown
    inputs = tuple(content_columns(study))
    rows = Likeness((*inputs, study.target), is_key=False).hashes(study.table)
    return [Likeness(inputs, is_key=False)] if inputs and rows.n_unique() < len(rows) else []


def _are_copied(sample: Study, key: Likeness) -> bool:
    """Equal rows were drawn together and nearly equal ones were not, so here chance would pass for copying."""
    column = sample.table.column
    return sample.target in key.columns or repeats_too_evenly(
        [*map(column, key.columns)], column(sample.target)
    )


def _is_new_thing(sample: Study, key: Likeness, known: list[Thing]) -> bool:
    """A first look, so that the user's model is fitted only where there is something to measure."""
    codes = key.codes(sample.table)
    if codes.max() + 1 == len(codes) or any(thing.is_told_by(key, sample) for thing in known):
        return False
    found, rows = [thing.key.codes for thing in find_recurring(sample).things], sheet(sample).rows
    return any(layout.settles(each, codes[rows]) for each in found)


def _settles(key: Likeness, other: Likeness, sample: Study) -> bool:
    return layout.settles(key.codes(sample.table), other.codes(sample.table))


def _purpose(found: Grouping) -> str:
    what = "copies" if found.source == "copies" else f"rows with the same {words.listing(found.columns)}"
    return f"refitting on whole groups of {what}"


def _notes(missed: list[Likeness]) -> list[str]:
    notes = ["The sample parts most near copies, so a leak through them can pass."]
    if names := list(dict.fromkeys(" with ".join(key.columns) for key in missed)):
        notes.append(
            f"Rows that share a value of {words.listing(names, 8)} were not drawn together, so a leak through "
            "them can pass. If one of these names a thing, give it as `same`."
        )
    return notes
