"""Summarise and merge: the scores of one partition's test rows, in a form that adds up."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.jobs.partitions.totals import Terms, Totals
from heldout.measure.study import Study
from heldout.measure.wrong.conditions import meets
from heldout.measure.wrong.cost import costs_of
from heldout.measure.wrong.named_slices import rows_where
from heldout.schema.errors import WorstRow
from heldout.schema.exceptions import HeldoutError
from heldout.schema.metrics import METRICS
from heldout.schema.slices import Slice
from heldout.tasks.regression.measure.errors import worst_rows


@dataclass(frozen=True)
class Questions:
    """What the sample settled, and every partition is then asked about."""

    centre: float
    constants: Mapping[str, float]  # the training baseline of each metric; empty with no training rows
    slices: Sequence[Slice]
    time: str | None
    last_training_time: float


@dataclass(frozen=True)
class Scores:
    overall: Totals
    slices: Sequence[Totals]
    worst: Sequence[WorstRow]
    order: Ints  # test rows earlier than the last training row, tied with it, and later

    def __add__(self, other: "Scores") -> "Scores":
        worst = sorted([*self.worst, *other.worst], key=lambda row: -abs(row.actual - row.predicted))
        return Scores(
            self.overall + other.overall,
            [ours + theirs for ours, theirs in zip(self.slices, other.slices, strict=True)],
            worst[: max(len(self.worst), len(other.worst))],
            self.order + other.order,
        )


def summarise_scores(study: Study, pools: Ints, questions: Questions) -> Scores:
    scored, settings = study.scored, study.settings
    terms = Terms(scored.actual, scored.predicted, scored.weights, questions.centre)
    rival: dict[str, Floats] = {
        name: np.full(len(pools), value) for name, value in questions.constants.items()
    }
    if settings.baseline:
        rival = dict.fromkeys(METRICS, study.table.numbers(settings.baseline)[scored.rows])
    if rival:
        terms.add_losses("baseline ", rival)
    if settings.cost:
        _add_costs(terms, "", costs_of(study, scored.predicted))
        theirs = np.full(len(pools), np.nan)
        with suppress(HeldoutError):
            theirs = costs_of(study, rival[settings.metric]) if rival else theirs
        _add_costs(terms, "baseline ", theirs)
    lead = (
        study.table.numbers(questions.time)[scored.rows] - questions.last_training_time
        if questions.time
        else np.empty(0)
    )
    return Scores(
        Totals.of(terms, pools),
        [Totals.of(terms, pools, _inside(study, piece, questions.slices)) for piece in questions.slices],
        worst_rows(study),
        np.array([(lead < 0).sum(), (lead == 0).sum(), (lead > 0).sum()]),
    )


def _add_costs(terms: Terms, whose: str, costs: Floats) -> None:
    terms.add(f"{whose}net", costs)
    terms.add(f"{whose}gross", np.abs(costs))


def _inside(study: Study, piece: Slice, slices: Sequence[Slice]) -> Bools:
    if piece.conditions:
        return meets(piece.conditions, study.table, study.scored.rows)
    if piece.label == piece.named:
        return rows_where(study, piece.label)
    # The rest of a column's values.
    listed = [
        _inside(study, other, slices) for other in slices if other.named == piece.named and other.conditions
    ]
    rest: Bools = ~np.logical_or.reduce(listed)
    return rest
