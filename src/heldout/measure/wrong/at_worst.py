"""Figures in which the rows with no prediction count against the model.

Nobody knows what it would have predicted, and it may have left out just the rows that it gets wrong. So each is
taken to miss by as much as its worst prediction did, or as a flat guess would, whichever is more. A classifier
is taken to have been sure of a wrong class, and in costs, of the dearest one.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import centre, sizes
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.measure.summed import Summary
from heldout.measure.wrong.cost import costs_by_class, costs_of, gross
from heldout.measure.wrong.slice_figures import Selection
from heldout.schema.exceptions import HeldoutError
from heldout.schema.gate import COSTS
from heldout.stats.scores import UndefinedError

SIDES = (1, -1)  # too high and too low, which a metric or a cost may weigh differently


class Penalty(NamedTuple):
    worst_miss: float
    flat_guess: Floats

    def predictions(self, study: Study, actual: Floats, side: int) -> Floats:
        misses = sizes(actual - self.flat_guess).clip(min=self.worst_miss)
        return study.task.missing_by(actual, misses, side)


def calls_by_cost(study: Study, at: Ints, *, dearest: bool) -> Floats:
    """Certainty of the class that costs most, or least, in each of these test rows."""
    assert study.task.classes is not None
    costs = np.array(list(costs_by_class(study, at)))
    return study.task.classes.encode(costs.argmax(axis=0) if dearest else costs.argmin(axis=0))


@once
def with_lost_rows(study: Study) -> Study:
    """Every test row, the lost ones last. Their predictions are only placeholders."""
    assert study.predicted is not None
    rows = np.concatenate([study.split.test, study.lost])
    return study.tested_on(rows, np.concatenate([study.predicted, study.actual[study.lost]]))


def scored_and_lost(study: Study, selection: Selection) -> tuple[Ints, Ints]:
    """The slice's rows of each kind, by position in `with_lost_rows`."""
    at = np.flatnonzero(selection.inside(with_lost_rows(study)))
    return at[at < len(study.split.test)], at[at >= len(study.split.test)]


def penalty_in(study: Study, selection: Selection) -> Penalty | None:
    """None where no row is lost, or all are."""
    if not len(study.lost):
        return None
    scored, lost = scored_and_lost(study, selection)
    if not (len(scored) and len(lost)):
        return None
    return Penalty(sizes(study.scored.errors[scored]).max(), centre(study.scored.actual[scored]))


def summarise_at_worst(study: Study, selection: Selection, penalty: Penalty | None) -> Summary:
    if penalty is None and not len(study.lost):
        return {"lost": 0}
    scored, lost = scored_and_lost(study, selection)
    summary: Summary = {"lost": len(lost)}
    everyone, rows = with_lost_rows(study), np.concatenate([scored, lost])
    for side in SIDES if penalty and len(rows) else ():
        assert penalty is not None
        actual, predicted, by = (
            everyone.scored.actual,
            everyone.scored.predicted.copy(),
            everyone.tallying.within(rows),
        )
        predicted[lost] = penalty.predictions(study, actual[lost], side)
        sums = {
            name: metric.on(everyone.scored.rows[rows]).summarise(actual[rows], predicted[rows], by)
            for name, metric in study.task.metrics.items()
        }
        summary[side] = {"metrics": sums}
        if study.settings.is_priced:
            costs = np.full(len(rows), np.nan)
            with suppress(HeldoutError):
                if study.task.classes and len(lost):
                    predicted[lost] = calls_by_cost(everyone, lost, dearest=True)
                costs = costs_of(everyone, predicted)[rows]
            summary[side] |= {"net_cost": by.tally(costs), "cost": by.tally(gross(study, costs))}
    return summary


def finish_at_worst(study: Study, summary: Summary) -> dict[str, float | None]:
    """By the names that limits have. Each figure is from the side that is worse for it."""
    sides = [summary[side] for side in SIDES if side in summary]
    figures: dict[str, float | None] = {}
    for name, metric in study.task.metrics.items() if sides else ():
        values = []
        for sums in sides:
            with suppress(UndefinedError):
                values.append(sums["metrics"][name].value)
        figures[name] = (min if metric.higher_is_better else max)(values, default=None)
    for name in COSTS if sides and study.settings.is_priced else ():
        costs = (study.settings.volume * sums[name].mean for sums in sides if not sums[name].left_out)
        figures[name] = max(costs if name == "cost" else map(abs, costs), default=None)
    return figures
