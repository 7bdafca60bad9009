"""Why the error is what it is: a shift, a wrong scale, or the rest."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.study import Scored, Study, estimate
from heldout.models.scales import SCALES
from heldout.schema.errors import Band, Calibration, Cloud
from heldout.stats import weighted
from heldout.stats.bands import equal_bands

_BANDS = 10
_ROWS_A_BAND = 15
_CLOUD_SIDE = 48
_ROWS_TO_TRY_SCALES = 5000


def measure_calibration(study: Study) -> Calibration:
    scored = study.scored
    weights = np.ones(len(scored.rows)) if scored.weights is None else scored.weights
    squared_error = weighted.mean(scored.errors**2, weights)
    bias = weighted.mean(scored.errors, weights)
    band = equal_bands(scored.predicted, int(np.clip(len(weights) // _ROWS_A_BAND, 1, _BANDS)))
    slope, miscalibration = _miscalibration(scored.predicted, scored.errors - bias, weights, band)
    shares = np.array([bias**2, miscalibration]) / squared_error if squared_error else np.zeros(2)
    return Calibration(
        bias_share=shares[0],
        miscalibration_share=shares[1],
        rest_share=max(0.0, 1 - shares.sum()),
        slope=slope,
        bands=tuple(_band(scored, np.flatnonzero(band == index)) for index in range(band.max() + 1)),
        cloud=_cloud(scored),
        likely_scale=_likely_scale(study),
    )


def _miscalibration(
    predicted: Floats, errors: Floats, weights: Floats, band: Ints
) -> tuple[float | None, float]:
    """The slope, and the variance of the centred errors that the prediction itself explains.

    That is a straight line, and then each band's mean, less what so many fitted numbers explain by chance.
    """
    centred = predicted - weighted.mean(predicted, weights)
    if np.ptp(predicted) <= 1e-12 * np.abs(predicted).max():
        return None, 0.0
    tilt = weighted.mean(centred * errors, weights) / weighted.mean(centred**2, weights)
    rest = errors - tilt * centred
    rest -= (np.bincount(band, weights * rest) / np.bincount(band, weights))[band]
    unexplained = weighted.mean(rest**2, weights) * len(rest) / max(len(rest) - band.max() - 2, 1)
    return 1 + tilt, max(0.0, weighted.mean(errors**2, weights) - unexplained)


def _band(scored: Scored, at: Ints) -> Band:
    resampler = scored.resampler.within(at)
    predicted = weighted.mean(scored.predicted[at], resampler.weights)
    return Band(
        rows=len(at), predicted=predicted, actual=estimate(resampler.mean(predicted + scored.errors[at]))
    )


def _cloud(scored: Scored) -> Cloud:
    """Wild predictions are drawn at the edge, so that they do not squeeze the rest into one cell."""
    bottom, top = np.quantile(scored.predicted, [0.005, 0.995], method="nearest")
    low, high = min(bottom, scored.actual.min()), max(top, scored.actual.max())
    high = high if high > low else low + max(1.0, abs(low))
    x, y = (
        ((values - low) / (high - low) * _CLOUD_SIDE).clip(0, _CLOUD_SIDE - 1).astype(np.int64)
        for values in (scored.predicted, scored.actual)
    )
    counts = np.bincount(x * _CLOUD_SIDE + y)
    cells = [(*divmod(int(cell), _CLOUD_SIDE), int(counts[cell])) for cell in np.flatnonzero(counts)]
    return Cloud(low=low, high=high, side=_CLOUD_SIDE, cells=cells)


def _likely_scale(study: Study) -> str | None:
    scored = study.scored
    at = study.sampler.random("scales").permutation(len(scored.rows))[:_ROWS_TO_TRY_SCALES]
    actual, predicted = scored.actual[at], scored.predicted[at]
    scale = study.settings.prediction_scale
    given = SCALES[scale].forth(predicted) if scale else predicted
    if (actual > given).mean() < 0.9:  # A logarithm is always below its number.
        return None
    misses = {name: np.abs(actual - each.inverse(given)).mean() for name, each in SCALES.items()}
    best = min(misses, key=lambda name: misses[name] * (1 if name == "log" else 1.02))
    without_model = np.abs(actual - np.median(actual)).mean()
    return best if misses[best] < min(0.6 * np.abs(actual - predicted).mean(), without_model) else None
