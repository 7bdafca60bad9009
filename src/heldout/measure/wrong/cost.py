"""What the errors cost, by the user's formula."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.good.baselines import training_constant
from heldout.measure.once import once, settled
from heldout.measure.practice import given_practice, has_practice
from heldout.measure.study import Study, ends, estimate
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.outcomes import actual_as_given, check_labels
from heldout.measure.wrong.prices import amounts, mistake_prices
from heldout.schema.cost import Cost
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.stats import weighted
from heldout.stats.intervals import Interval
from heldout.stats.scores import Score


class _Blanket(NamedTuple):
    name: str
    label: Any  # as formulas know it


class MeanCost(Score):
    """The mean of gross costs, some of which may be gains."""

    def interval(self) -> Interval:
        has_gains = self.losses.extremes[0] < 0
        return self.losses.resampler.mean(self.losses.shares) if has_gains else super().interval()


def gross(study: Study, costs: Floats) -> Floats:
    """So that opposite misses do not cancel. Classes have no opposite misses: their negative cost is a gain."""
    return costs if study.task.classes else np.abs(costs)


def _summarise(study: Study) -> Summary:
    costs, by = row_costs(study), study.tallying
    if costs is None:
        raise CannotMeasureError("No `cost` formula was given.")
    summary = {"net": by.tally(costs), "gross": by.tally(gross(study, costs))}
    if (theirs := _baseline_costs(study)) is not None:
        summary["their net"], summary["their gross"] = by.tally(theirs), by.tally(gross(study, theirs))
        summary["saving"] = by.tally(gross(study, theirs) - gross(study, costs))
    return summary


def _baseline_costs(study: Study) -> Floats | None:
    rows = len(study.split.test)
    # A baseline that has gaps, or that breaks the formula, has no cost to set beside the model's.
    with suppress(HeldoutError):
        if blanket := _cheapest_blanket(study):
            return _priced(study, np.arange(rows), np.full(rows, blanket.label))
        if (rival := _rival(study)) is None:
            return None
        if not np.isnan(rival).any():
            return costs_of(study, rival)
    return np.full(rows, np.nan)


def _rival(study: Study) -> Floats | None:
    """Today's labels are priced as they were given, and not as the chances that a metric makes of them."""
    if has_practice(study):
        return given_practice(study)[study.split.test]
    return training_constant(study, study.settings.metric)


@settled
def _cheapest_blanket(study: Study) -> _Blanket | None:
    """The class that it is cheapest to call every row, unless the user has named a baseline."""
    if (classes := study.task.classes) is None or study.settings.baseline:
        return None
    with suppress(HeldoutError):
        each = costs_by_class(study, np.arange(len(study.split.test)))
        at = int(np.argmin([weighted.mean(costs, study.scored.weights) for costs in each]))
        return _Blanket(classes.names[at], classes.values[at])
    return None


def _finish(study: Study, sums: Summary) -> Cost:
    volume, resampler = study.settings.volume, sums["net"].resampler
    figures = ends("net", resampler.mean(sums["net"].shares).scaled(volume))
    figures |= ends("gross", MeanCost(sums["gross"]).interval().scaled(volume))
    if "saving" in sums and not sums["saving"].left_out:
        figures["baseline_net"] = volume * sums["their net"].mean
        figures["baseline_gross"] = volume * sums["their gross"].mean
        figures["saving"] = estimate(resampler.mean(sums["saving"].shares).scaled(volume))
        if blanket := _cheapest_blanket(study):
            figures["baseline_class"] = blanket.name
    return Cost(**figures)


measure_cost = Summed(_summarise, _finish)


@once
def row_costs(study: Study) -> Floats | None:
    """The signed cost of each test row, for one case; None if the user gave no formula."""
    return costs_of(study, study.scored.predicted) if study.settings.is_priced else None


def costs_of(study: Study, predicted: Floats) -> Floats:
    return _priced(study, np.arange(len(predicted)), study.task.as_given(predicted))


def costs_by_class(study: Study, at: Ints) -> Iterator[Floats]:
    """For each class in turn, what it would cost to call these test rows so."""
    assert study.task.classes is not None
    return (_priced(study, at, np.full(len(at), label)) for label in study.task.classes.values)


def _priced(study: Study, at: Ints, predicted: Any) -> Floats:
    """`predicted` is as formulas know it."""
    scored, actual = study.scored, actual_as_given(study)[at]
    if (prices := mistake_prices(study)) is not None:
        return np.asarray(np.where(scored.actual == 1, *prices)[at] * (actual != predicted))
    check_labels(study, study.settings.cost or "", "cost")
    return amounts(study, "cost", scored.rows[at], {"actual": actual, "predicted": predicted})
