"""Whether the probabilities come true as often as they say, and what correcting them would gain."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import by_class, centre, likeliest, spread, squares
from heldout.measure.good.repeated_folds import repeated_folds
from heldout.measure.study import Study, estimate
from heldout.schema.errors import Band
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.reliability import ClassBias, Reliability
from heldout.stats import weighted
from heldout.stats.design import share_of
from heldout.stats.intervals import Resampler
from heldout.stats.metric import MEAN_DISTANCE
from heldout.stats.recalibration import recalibrated
from heldout.tasks.classification.task import classification_of

_FEWEST_ROWS = 20
_FEWEST_UNITS = 5
_MOST_ROWS = 50_000
_MOST_CELLS = 400_000
_BANDS = 10
_ROWS_A_BAND = 25
# Refits cost time, so they are made only where the test rows hint at a fault.
_HINT = 0.05  # a p-value
_SLIGHT_GAIN = 0.04  # at the high end of its interval


def measure_reliability(study: Study) -> Reliability:
    classification_of(study).need("probabilities")
    found = _reliability(study, is_from_folds=False)
    if found.chance < _HINT and (found.gain.high or 0) > _SLIGHT_GAIN:
        with suppress(CannotMeasureError):
            return _reliability(repeated_folds(study).study, is_from_folds=True)
    return found


def _reliability(study: Study, *, is_from_folds: bool) -> Reliability:
    scored, names = study.scored, classification_of(study).known_classes.by_column
    counted = np.arange(len(scored.rows)) if scored.weights is None else np.flatnonzero(scored.weights)
    most = min(_MOST_ROWS, _MOST_CELLS // len(names))
    at = counted if is_from_folds else study.sampler.draw(counted, most, "checking calibration")
    actual, predicted, resampler = scored.actual[at], scored.predicted[at], scored.resampler.within(at)
    if len(at) < _FEWEST_ROWS or resampler.unit_count < _FEWEST_UNITS:
        raise CannotMeasureError(f"It takes {_FEWEST_ROWS} test rows, in {_FEWEST_UNITS} groups or more.")
    if np.ptp(likeliest(actual)) == 0:
        raise CannotMeasureError("The test rows are all of one class.")
    weights, better = resampler.weights, recalibrated(actual, predicted, resampler)
    before, after = squares(actual - predicted), squares(actual - better.predicted)
    if not before.any():
        raise CannotMeasureError("The predictions are exact.")
    bands = _bands(actual, predicted, resampler)
    said, seen = (centre(by_class(each), weights) for each in (predicted, actual))
    worst = int((said - seen).argmax())
    return Reliability(
        rows=len(study.table) if is_from_folds else len(at),
        is_from_folds=is_from_folds,
        brier=weighted.mean(before, weights),
        recalibrated=weighted.mean(after, weights),
        gain=estimate(MEAN_DISTANCE.gain(np.zeros(len(at)), after, before, resampler)),
        skill_gain=weighted.mean(before - after, weights) / spread(actual, weights),
        chance=better.chance,
        bands=bands,
        worst_band=max(bands, key=lambda band: band.rows * (band.predicted - band.actual.value) ** 2),
        worst_class=ClassBias(name=names[worst], predicted=said[worst], actual=seen[worst]),
    )


def _bands(actual: Floats, predicted: Floats, resampler: Resampler) -> tuple[Band, ...]:
    if predicted.ndim == 2:
        actual, predicted = actual[np.arange(len(actual)), likeliest(predicted)], predicted.max(axis=1)

    def band(at: Ints) -> Band:
        within = resampler.within(at)
        said = weighted.mean(predicted[at], within.weights)
        return Band(rows=len(at), predicted=said, actual=estimate(share_of(within, actual[at])))

    labels = _banded(predicted, int(np.clip(len(actual) // _ROWS_A_BAND, 2, _BANDS)))
    return tuple(band(np.flatnonzero(labels == label)) for label in np.unique(labels))


def _banded(predicted: Floats, count: int) -> Ints:
    """Bands of equal size would put every likely row of a rare class in one. These hold equal doubt too."""
    levels, level, rows = np.unique(predicted, return_inverse=True, return_counts=True)
    doubt = rows * levels * (1 - levels)
    mass = rows / rows.sum() + doubt / (doubt.sum() or 1)
    return np.asarray(((mass.cumsum() - mass / 2) / mass.sum() * count).astype(np.int64)[level])
