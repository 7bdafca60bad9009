"""Which way, and how far, each column moves the prediction."""

import numpy as np

from heldout.measure.study import Study
from heldout.schema.errors import CannotMeasureError
from heldout.schema.learning import Effect


def measure_effects(study: Study) -> dict[str, Effect]:
    slopes = study.fitted.slopes()
    if slopes is None:
        raise CannotMeasureError("The model is not linear.")
    train = study.holdout.train
    return {
        name: Effect(per_sd=slope * np.nanstd(study.table.numbers(name)[train], ddof=1), coefficient=slope)
        for name, slope in slopes.items()
    }
