"""What the errors cost, by the user's formula."""

from contextlib import suppress

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout.measure.good.baselines import baseline_predictions
from heldout.measure.study import Study, estimate
from heldout.schema import words
from heldout.schema.cost import Cost
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.stats import weighted
from heldout.stats.metric import UndefinedError
from heldout.tables.formula import evaluate


def measure_cost(study: Study) -> Cost:
    costs = study.once(row_costs)
    if costs is None:
        raise CannotMeasureError("No `cost` formula was given.")
    resampler, volume = study.scored.resampler, study.settings.volume
    net, gross = resampler.mean(costs).scaled(volume), resampler.mean_loss(np.abs(costs)).scaled(volume)
    cost = Cost(
        net=net.value,
        net_low=net.low,
        net_high=net.high,
        gross=gross.value,
        gross_low=gross.low,
        gross_high=gross.high,
    )
    # A formula that the baseline's predictions break still prices the model's.
    with suppress(HeldoutError, UndefinedError):
        if (rival := baseline_predictions(study, study.settings.metric)) is not None:
            theirs = costs_of(study, rival)
            against = {
                "baseline_net": volume * weighted.mean(theirs, resampler.weights),
                "baseline_gross": volume * weighted.mean(np.abs(theirs), resampler.weights),
                "saving": estimate(resampler.mean(np.abs(theirs) - np.abs(costs)).scaled(volume)),
            }
            return cost.model_copy(update=against)
    return cost


def row_costs(study: Study) -> Floats | None:
    """The signed cost of each test row, for one case; None if the user gave no formula."""
    return costs_of(study, study.scored.predicted) if study.settings.cost else None


def costs_of(study: Study, predicted: Floats) -> Floats:
    formula, scored = study.settings.cost, study.scored
    assert formula is not None
    values = evaluate(
        formula, "cost", study.table, scored.rows, {"actual": scored.actual, "predicted": predicted}
    )
    if not (values.dtype.is_numeric() or values.dtype == pl.Boolean):
        raise HeldoutError(f"`cost` gives values such as '{values[0]}'. It must give a number for each row.")
    costs = values.cast(pl.Float64).to_numpy()
    if len(bad := np.flatnonzero(~np.isfinite(costs))):
        places = [study.table.places.describe(int(row)) for row in np.sort(scored.rows[bad])[:4]]
        cause = "divides by zero or overflows" if np.isinf(costs).any() else "has no value"
        raise HeldoutError(
            f"`cost` {cause} in {words.count(len(bad), 'test row')}{', first' * (len(bad) > 4)} at "
            f"{words.listing(places)}. Say what such rows cost, as in if(actual = 0, 0, ...) or coalesce(..., 0)."
        )
    return costs
