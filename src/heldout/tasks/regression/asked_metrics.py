"""The metrics that come with a setting: those of a forecast, and that of a quantile."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.past import Past
from heldout.schema import words
from heldout.schema.settings import Settings
from heldout.stats import weighted
from heldout.stats.metric import MEAN_DISTANCE, MEDIAN, Constant, Metric
from heldout.stats.scores import Score, UndefinedError
from heldout.stats.tally import Tally, Tallying

_NO_SCALE = "no history before the test, or one that never changes"


@dataclass(frozen=True)
class _ShareOfTotal(Score):
    """The mean loss over the mean size of the target."""

    sizes: Tally

    @classmethod
    def of(cls, losses: Floats, actual: Floats, by: Tallying) -> Self:
        return cls(by.tally(losses), by.tally(np.abs(actual)))

    @property
    def value(self) -> float:
        if not self.sizes.mean:
            raise UndefinedError("Every actual value is 0, so no error is a share of their total.")
        return self.losses.mean / self.sizes.mean

    @property
    def shares(self) -> Floats:
        value = self.value
        return value + (self.losses.shares - value * self.sizes.shares) / self.sizes.mean


WAPE = replace(
    MEAN_DISTANCE,
    label="WAPE",
    meaning="The misses add up to {} of the actual total.",
    kind=_ShareOfTotal,
    scale="share",
)


class _ScaledScore(Score):
    @property
    def value(self) -> float:
        if self.left_out == self.losses.rows:
            raise UndefinedError(f"Every series has {_NO_SCALE}, so nothing scales its errors.")
        return self.losses.mean

    @property
    def remark(self) -> str | None:
        return (
            f"Leaves out {words.count(self.left_out, 'row')} of series with {_NO_SCALE}."
            if self.left_out
            else None
        )


@dataclass(frozen=True)
class _ScaledMetric(Metric):
    """MASE (Hyndman and Koehler 2006). Each series of each fold counts alike, however many rows it has."""

    past: Past | None = None
    weights: Floats | None = None

    def on(self, rows: Ints) -> Metric:
        assert self.past is not None
        scales, line = self.past.scales[rows], self.past.timeline
        groups = np.unique(
            self.past.fold_of_row[rows] * line.series_count + line.series[rows], return_inverse=True
        )[1]
        sizes = np.bincount(groups, ~np.isnan(scales) * (1.0 if self.weights is None else self.weights[rows]))
        usual = sizes.sum() / max(1, np.count_nonzero(sizes))
        return replace(self, loss=partial(_scaled, scales * sizes[groups] / (usual or 1)))


def _scaled(scales: Floats, actual: Floats, predicted: Floats) -> Floats:
    return np.abs(actual - predicted) / scales


def _unscaled(actual: Floats, predicted: Floats) -> Floats:
    raise TypeError("MASE must be told its rows.")


def mase(past: Past | None, weights: Floats | None) -> Metric:
    meaning = "The average miss is {} times the series' usual change in the past."
    return _ScaledMetric(
        "MASE", meaning, _unscaled, MEDIAN, _ScaledScore, "plain", past=past, weights=weights
    )


def asked_metrics(settings: Settings) -> dict[str, Metric]:
    """As yet MASE has no past to scale by."""
    named = {*(limit.quantity for limit in settings.limits), settings.metric}
    metrics = {"wape": WAPE} if settings.for_forecasts or "wape" in named else {}
    metrics |= {"mase": mase(None, None)} if settings.for_forecasts else {}
    metrics |= {"pinball": pinball(settings.quantile)} if settings.quantile else {}
    return metrics


def pinball_losses(quantile: float, actual: Floats, predicted: Floats) -> Floats:
    errors = actual - predicted
    return np.maximum(quantile * errors, (quantile - 1) * errors)


def _quantile_of(quantile: float, actual: Floats, weights: Floats | None) -> float:
    return float(weighted.quantiles(actual, [quantile], weights)[0])


def pinball(quantile: float) -> Metric:
    meaning = (
        f"The average miss is {{}}, where one that is too low counts {quantile:g} times "
        f"and one that is too high {1 - quantile:g} times."
    )
    best = Constant(f"{100 * quantile:g}% quantile", partial(_quantile_of, quantile), adds_up=False)
    return Metric("Pinball loss", meaning, partial(pinball_losses, quantile), best)
