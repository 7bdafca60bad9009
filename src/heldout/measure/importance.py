"""How much the score drops when a column is shuffled."""

import numpy as np

from heldout.measure.study import Study
from heldout.models import shuffled_predictions
from heldout.schema.errors import CannotMeasureError
from heldout.schema.learning import Importance
from heldout.stats import weighted


def measure_importance(study: Study) -> dict[str, Importance]:
    model, scored, settings = study.fitted, study.scored, study.settings
    if np.ptp(scored.actual) == 0:
        raise CannotMeasureError("The target is the same in every test row.")
    losses = np.empty((len(model.columns), settings.repeats))
    columns = [[name] for name in model.columns]
    for index, first, block in shuffled_predictions(
        model, scored.rows, columns, settings.repeats, settings.seed
    ):
        losses[index, first : first + len(block)] = np.average(
            (scored.actual - block) ** 2, 1, scored.weights
        )
    drops = (losses - weighted.mean(scored.errors**2, scored.weights)) / weighted.variance(
        scored.actual, scored.weights
    )
    return {
        name: Importance(mean=drop.mean(), std=drop.std())
        for name, drop in zip(model.columns, drops, strict=True)
    }
