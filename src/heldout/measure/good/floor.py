"""The noise floor: what is left of the test rows' error after all that can be learned. See docs/floor.md."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import sizes, spread
from heldout.measure.examples import example_rows
from heldout.measure.good.baselines import baseline_predictions, training_constant
from heldout.measure.good.best_prediction import BestPrediction, best_on_test
from heldout.measure.good.conflicts import measure_conflicts
from heldout.measure.good.rivals import leaks, new_things, same_records, seen_share
from heldout.measure.noise import Noise
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.data import ExampleRow
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.floor import Floor
from heldout.schema.terms import TERMS, Terms
from heldout.stats.intervals import Interval
from heldout.stats.look_alikes import Neighbours, nearest, shared_part

_MOST_COMPARED = 1_500
_PAIRS_SHOWN = 3
_FEWEST_FOR_AN_ESTIMATE = 30
# Signs that much is still unlearned: the best prediction does far better on its training rows, look-alikes share
# much of its error, or the model beats it.
_LEAST_TRAINING_RATIO = 0.75
_MOST_SHARED = 0.3
_LEAST_MODEL_RATIO = 0.9
_FEW_COPIES = 0.01
_JUST_UNDER = 1 - 1e-14  # squaring a root must not lift the floor over the score that caps it


class _LookAlikes(NamedTuple):
    shared: float
    examples: tuple[tuple[ExampleRow, ...], ...]


@once
def estimate_noise(study: Study) -> Noise:
    """The floor as the plain models show it, whatever the user's model scores."""
    return noise_left_by(study, best_on_test(study))


def noise_left_by(study: Study, best: BestPrediction) -> Noise:
    alike = _look_alikes(study, best)
    left = study.task.yardstick.interval(best.errors, np.zeros_like(best.errors), best.resampler)
    rmse = left.value * (1 - alike.shared) ** 0.5
    # Fitting costs about as much on new rows as it gains on the training rows, so noise lies between.
    training_ratio = min(1, best.training_rmse / rmse) if rmse else 1
    is_bound = (
        training_ratio < _LEAST_TRAINING_RATIO
        or alike.shared > _MOST_SHARED
        or len(best.rows) < _FEWEST_FOR_AN_ESTIMATE
    )
    low = None if left.low is None else left.low * ((1 - alike.shared) * training_ratio) ** 0.5
    return Noise(Interval(rmse, low, left.high), is_bound, alike.examples, training_ratio, alike.shared)


def measure_floor(study: Study) -> Floor:
    if study.settings.quantile:
        raise CannotMeasureError(
            "The floor is that of predicting the mean, and these predictions are a quantile."
        )
    if study.past and study.column:
        raise CannotMeasureError("A forecast may draw on more of its series' past than the columns hold.")
    scored, noise, shown = study.scored, study.task.noise(study), _terms(study).from_root
    floor, is_bound, model = noise.floor, noise.is_bound, None
    with suppress(CannotMeasureError):
        study.task.need("probabilities")
        model = study.task.yardstick.interval(scored.actual, scored.predicted, scored.resampler)
    for reached in _reached(study, model, noise):
        if reached.value < floor.value:
            is_bound |= shown(reached.value) < _LEAST_MODEL_RATIO * shown(noise.floor.value)
            floor = reached._replace(low=floor.scaled(reached.value / floor.value).low)
    floor = floor._replace(low=0) if is_bound else floor
    is_beaten = model is not None and model.value < floor.value
    return Floor(
        rmse=floor.value,
        low=floor.low,
        high=floor.high,
        **_as_yardstick(study, floor),
        hard=_hard_floor(study),
        is_bound=is_bound,
        covered=_covered(study, model.value, floor.value) if model else None,
        without=leaks(study),
        model_flattered_by=("columns" if leaks(study) else "copies") if is_beaten else None,
        examples=noise.examples,
    )


def _terms(study: Study) -> Terms:
    return TERMS[study.task.name](study.settings.unit)


def _as_yardstick(study: Study, floor: Interval) -> dict[str, Any]:
    """The fields for a yardstick that is not itself a root."""
    terms = _terms(study)
    shown = (None if end is None else _JUST_UNDER * terms.from_root(end) for end in floor)
    fields = dict(zip((terms.yardstick + end for end in ("", "_low", "_high")), shown, strict=True))
    return fields if fields.keys() <= Floor.model_fields.keys() else {}


def _reached(study: Study, model: Interval | None, noise: Noise) -> Iterator[Interval]:
    """Errors that were honestly made on the test rows. The floor lies under each."""
    if model and (not _is_flattered(study) or (model.value >= noise.within_luck and not leaks(study))):
        yield model
    if (constant := training_constant(study, _terms(study).yardstick)) is not None:
        yield study.task.yardstick.interval(study.scored.actual, constant, study.scored.resampler)


def _is_flattered(study: Study) -> bool:
    return bool(leaks(study)) or any(
        seen_share(study, groups) > _FEW_COPIES for groups in same_records(study)
    )


def _hard_floor(study: Study) -> float | None:
    with suppress(CannotMeasureError):
        return measure_conflicts(study).hard_floor
    return None


def _covered(study: Study, model: float, floor: float) -> float | None:
    # The best constant for a metric of labels is no probability, and has a needlessly high Brier score.
    metric = study.settings.metric if study.strata is None else _terms(study).yardstick
    guesses = baseline_predictions(study, metric)
    if model < floor or leaks(study) or guesses is None or np.isnan(guesses).any():
        return None
    baseline = study.task.yardstick.value(study.scored.actual, guesses, study.scored.weights)
    baseline, model, floor = map(_terms(study).from_root, (baseline, model, floor))
    # So short a way is within the floor's own error.
    return max(0, (baseline - model) / (baseline - floor)) if floor < 0.95 * baseline else None


def _look_alikes(study: Study, best: BestPrediction) -> _LookAlikes:
    tested = np.flatnonzero(np.isin(best.rows, study.split.test))
    at = study.sampler.draw(tested, _MOST_COMPARED, "comparing look-alike rows")
    rows, errors = best.rows[at], best.errors[at]
    apart = [groups[rows] for groups in (*same_records(study), *new_things(study))]
    if (neighbours := nearest(best.space(rows), best.relevance, apart)) is None:
        return _LookAlikes(0, ())
    weights = study.weights(rows)
    shared = shared_part(
        errors if weights is None else (errors.T * np.sqrt(weights)).T, neighbours, best.resampler.pools[at]
    )
    first = [study.target, *(best.space.columns[index] for index in np.argsort(-best.relevance)[:6])]
    pairs = _typical_pairs(study.actual[rows], errors, neighbours)
    return _LookAlikes(
        shared, tuple(filter(None, (tuple(example_rows(study, rows[p], first)) for p in pairs)))
    )


def _typical_pairs(actual: Floats, errors: Floats, neighbours: Neighbours) -> list[Ints]:
    """Among the closest pairs, those whose targets differ by about what the noise would make them."""
    closest = np.argsort(neighbours.distances[:, 0], kind="stable")[
        : max(4 * _PAIRS_SHOWN, len(actual) // 20)
    ]
    pairs = np.column_stack([closest, neighbours.positions[closest, 0]])
    differences = sizes(actual[pairs[:, 0]] - actual[pairs[:, 1]])
    chosen: list[Ints] = []
    for pair in pairs[np.argsort(np.abs(differences - np.sqrt(2 * spread(errors))), kind="stable")]:
        if len(chosen) < _PAIRS_SHOWN and not np.isin(pair, chosen).any():
            chosen.append(pair)
    return chosen
