"""The best Brier score that any model could have. See docs/floor.md.

A few confident misses make up much of a Brier score, so it takes more rows than an RMSE to know it as well.
"""

import numpy as np

from heldout._rows import squares
from heldout.measure.good.best_prediction import best_prediction
from heldout.measure.good.floor import noise_left_by
from heldout.measure.good.rivals import Contest, contests, contests_on, further_folds
from heldout.measure.noise import Noise
from heldout.measure.study import Study

# Standard errors of the Brier score, as shares of it: the one to aim at, and the most that an estimate may have.
_AIM, _LOOSEST = 0.02, 0.04
# Signs that much is still unlearned, in Brier scores.
_LEAST_TRAINING_RATIO = 0.72
_MOST_SHARED = 0.15
# The share of the gap between training and test that a perfect model would gain. For a line it is a half, but
# trees fit noise in training without paying as much for it.
_COST_OF_FITTING = 0.25


def class_noise(study: Study) -> Noise:
    best = best_prediction(study, _enough_contests(study))
    noise, losses = noise_left_by(study, best), squares(best.errors)
    floor, training_ratio = noise.floor, noise.training_ratio**2
    is_bound = (
        noise.is_bound
        or training_ratio < _LEAST_TRAINING_RATIO
        or noise.shared > _MOST_SHARED
        or best.resampler.standard_error(losses) >= _LOOSEST * floor.value**2
    )
    if is_bound:  # It must hold even if these rows were the easy ones.
        value = floor.high or floor.value
    else:
        value = floor.value * (1 - _COST_OF_FITTING * (1 - training_ratio)) ** 0.5
    return noise._replace(floor=floor._replace(value=value), is_bound=is_bound, within_luck=floor.low or 0)


def _enough_contests(study: Study) -> list[Contest]:
    """More folds are fitted only where they can make an estimate, or a better one."""
    held = contests(study)
    losses = np.concatenate([squares(study.actual[each.test] - each.predicted["boosting"]) for each in held])
    scatter = float(losses.std() / (losses.mean() or 1))
    missing = (scatter / _AIM) ** 2 - len(losses)
    if missing <= 0 or len(study.table) < (scatter / _LOOSEST) ** 2:
        return held
    return held + contests_on(study, further_folds(study), missing)
