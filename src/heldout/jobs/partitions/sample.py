"""The sample of partitioned data: each side at its own rate, and then the training twins of its test rows.

Two rows drawn at random are seldom a pair, so a leak would hardly show. Taking or leaving all equal rows
together would show it, but where few rows are distinct that sample is neither fair nor bounded.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from heldout.jobs.loading import check_columns
from heldout.jobs.partitions.likeness import Likeness
from heldout.jobs.partitions.passes import Drawn, Rows
from heldout.jobs.partitions.plan import Plan
from heldout.jobs.partitions.twin_search import Wanted, find_twins, first_of_each
from heldout.jobs.workers import Workers
from heldout.match import copy_groups, twin_groups
from heldout.measure.honest.ids import id_columns
from heldout.measure.study import Study
from heldout.schema.exceptions import HeldoutError
from heldout.split.folds import Fold
from heldout.tables.partitions import typed
from heldout.tables.table import Places

_FAIR_PART = 0.2  # of the sample, which the smaller side may fill


def draw_sample(
    plan: Plan, workers: Workers, size: float, keys: tuple[str, ...]
) -> tuple[Study, list[Drawn]]:
    """The study of about `size` rows, split as the whole is. Rows with equal `keys` are drawn together."""
    shares = _shares(plan, workers, size)
    drawn = workers.map(partial(plan.passes.draw, shares, keys), plan.pieces)
    parts = [part.rows for part in drawn]
    study = study_of(plan, parts, drawn)
    if shares[0] < 1 and plan.passes.rule.kind != "none":
        # At one rate, declared twins have come together already.
        declared = [Likeness(keys, is_key=True)] if keys and shares[0] < shares[1] else []
        if wanted := [_lacking(study, likeness) for likeness in (*_copies(study), *declared)]:
            twins = workers.fold(partial(find_twins, plan.passes, wanted), plan.pieces, first_of_each)
            study = study_of(plan, [*parts, twins], drawn) if len(twins.marks) else study
    return study, drawn


def _shares(plan: Plan, workers: Workers, size: float) -> tuple[float, float]:
    """The rates at which training rows and test rows are drawn."""
    even = min(1.0, size / plan.rows)
    if even == 1 or plan.passes.rule.kind == "none":
        return even, even
    sides = np.sum(workers.map(plan.passes.side_rows, plan.pieces), axis=0)
    small, large = sorted(map(int, sides))
    taken = min(small, _FAIR_PART * size)
    if taken <= even * small:
        return even, even
    more, less = taken / small, min(1.0, (size - taken) / large)
    return (more, less) if sides[0] < sides[1] else (less, more)


def _copies(study: Study) -> list[Likeness]:
    """What makes two rows copies, unless chance explains the equal rows: more of those would pass for a leak."""
    table, ids = study.table, id_columns(study)
    # The built-in models leave out text and times, so rows that differ only there are copies to them.
    unread = () if study.settings.prediction_columns else ("text", "time")
    inputs = [name for name in study.inputs if name not in ids and table.types[name] not in unread]
    likeness = Likeness((*inputs, study.target), is_key=False)
    is_chance = likeness.hashes(table).n_unique() < len(table) and (
        copy_groups(table, inputs, study.target) is None
    )
    return [likeness] if inputs and not is_chance else []


def _lacking(study: Study, likeness: Likeness) -> Wanted:
    """The test rows that have no twin among the sample's training rows."""
    hashes = likeness.hashes(study.table)
    test, train = (hashes.gather(rows).drop_nulls() for rows in (study.split.test, study.split.train))
    return Wanted(likeness, test.filter(~test.is_in(train.implode())).unique())


def study_of(plan: Plan, parts: list[Rows], drawn: list[Drawn]) -> Study:
    settings, labels = plan.passes.settings, {part.piece: part.label for part in drawn}
    marks = pl.concat([part.marks.select("piece", "number", "side") for part in parts])
    marks = marks.with_row_index().unique(["piece", "number"], keep="first").sort("piece", "number")
    sides = marks["side"].to_numpy()
    if not (sides == 1).any():
        raise HeldoutError("The split leaves no test rows. Check `split` and `test_from`.")
    source = np.searchsorted(list(labels), marks["piece"].to_numpy())
    places = Places(tuple(labels.values()), source, marks["number"].to_numpy())
    frame = pl.concat([part.frame for part in parts], how="diagonal_relaxed")[marks["index"]]
    table = typed(frame, places, plan.source, settings, settings.time, plan.passes.clock)
    check_columns(table, settings, plan.passes.task)
    fold = Fold(np.flatnonzero(sides == 0), np.flatnonzero(sides == 1))
    groups = twin_groups(table, settings.same, {}) if settings.same else None
    return replace(plan.passes.study(table, fold), groups=groups)
