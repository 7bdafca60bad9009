"""What the errors cost, by the user's formula."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats
from heldout.measure.good.baselines import baseline_predictions
from heldout.measure.once import once
from heldout.measure.study import Study, ends, estimate
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.prices import amounts, mistake_prices
from heldout.schema.cost import Cost
from heldout.schema.exceptions import CannotMeasureError, HeldoutError


def _summarise(study: Study) -> Summary:
    costs, by = row_costs(study), study.tallying
    if costs is None:
        raise CannotMeasureError("No `cost` formula was given.")
    summary = {"net": by.tally(costs), "gross": by.tally(np.abs(costs))}
    if (rival := baseline_predictions(study, study.settings.metric)) is not None:
        theirs = np.full(len(costs), np.nan)
        # A baseline that has gaps, or that breaks the formula, has no cost to set beside the model's.
        with suppress(HeldoutError):
            theirs = theirs if np.isnan(rival).any() else costs_of(study, rival)
        summary["their net"], summary["their gross"] = by.tally(theirs), by.tally(np.abs(theirs))
        summary["saving"] = by.tally(np.abs(theirs) - np.abs(costs))
    return summary


def _finish(study: Study, sums: Summary) -> Cost:
    volume, resampler = study.settings.volume, sums["net"].resampler
    figures = ends("net", resampler.mean(sums["net"].shares).scaled(volume))
    figures |= ends("gross", resampler.mean_loss(sums["gross"].shares).scaled(volume))
    if "saving" in sums and not sums["saving"].left_out:
        figures["baseline_net"] = volume * sums["their net"].mean
        figures["baseline_gross"] = volume * sums["their gross"].mean
        figures["saving"] = estimate(resampler.mean(sums["saving"].shares).scaled(volume))
    return Cost(**figures)


measure_cost = Summed(_summarise, _finish)


@once
def row_costs(study: Study) -> Floats | None:
    """The signed cost of each test row, for one case; None if the user gave no formula."""
    return costs_of(study, study.scored.predicted) if study.settings.cost else None


def costs_of(study: Study, predicted: Floats) -> Floats:
    scored, task = study.scored, study.task
    outcome = {"actual": task.as_given(scored.actual), "predicted": task.as_given(predicted)}
    if (prices := mistake_prices(study)) is None:
        return amounts(study, "cost", scored.rows, outcome)
    return np.asarray(np.where(scored.actual == 1, *prices) * (outcome["actual"] != outcome["predicted"]))
