"""Sums over test rows, kept for each pool of rows so that intervals can be had from them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.stats.intervals import Interval, Resampler
from heldout.stats.metric import UndefinedError
from heldout.stats.regression import REGRESSION_METRICS, RMSE, relative_errors

POOLS = 1000
_MEAN = REGRESSION_METRICS["mae"]


@dataclass(frozen=True)
class Totals:
    rows: int
    sums: Mapping[str, Floats]  # weighted, for each pool; "weight" holds the weights themselves
    highest: Mapping[str, float]

    @classmethod
    def of(cls, terms: "Terms", pools: Ints, inside: Bools | None = None) -> "Totals":
        at = slice(None) if inside is None else np.flatnonzero(inside)
        own = pools[at]
        sums = {
            name: np.bincount(own, values[at], POOLS).astype(np.float64)
            for name, values in terms.summed.items()
        }
        highest = {
            name: float(np.fmax.reduce(values[at], initial=-np.inf))
            for name, values in terms.extremes.items()
        }
        return cls(len(own), sums, highest)

    def __add__(self, other: "Totals") -> "Totals":
        sums = {name: values + other.sums[name] for name, values in self.sums.items()}
        highest = {name: max(value, other.highest[name]) for name, value in self.highest.items()}
        return Totals(self.rows + other.rows, sums, highest)

    def total(self, term: str) -> float:
        return float(self.sums[term].sum())

    def mean(self, term: str) -> float:
        return self.total(term) / self.total("weight")

    def has(self, term: str) -> bool:
        return term in self.sums and bool(np.isfinite(self.total(term)))

    def interval(self, term: str, minus: str | None = None) -> Interval:
        """Of a mean, or of the paired difference of two."""
        means, resampler = self._pooled(term)
        return resampler.mean(means - self._pooled(minus)[0] if minus else means)

    def score(self, metric: str, whose: str = "") -> Interval | None:
        """A metric of the model, or with `whose` of the baseline. None where undefined or not a sum."""
        if metric == "max_error":
            return Interval(self.highest[f"{whose}max_error"])
        if metric == "r2":
            return (
                self.gain("mse", "flat ", whose)
                if self.highest["actual"] > -self.highest["-actual"]
                else None
            )
        term = whose + ("mse" if metric == "rmse" else metric)
        if not self.has(term) or (metric == "mape" and not self.total("mape weight")):
            return None
        means, resampler = self._pooled(term)
        # A pool stands for its rows as one row whose loss is their mean loss.
        return (
            RMSE.interval(np.sqrt(means), 0 * means, resampler)
            if metric == "rmse"
            else resampler.mean_loss(means)
        )

    def gain(self, metric: str, rival: str, whose: str = "") -> Interval:
        """The share of the rival's error that is removed."""
        term = "mse" if metric == "rmse" else metric
        (ours, resampler), (theirs, _) = self._pooled(whose + term), self._pooled(rival + term)
        if metric == "rmse":
            return RMSE.gain(0 * ours, np.sqrt(ours), np.sqrt(theirs), resampler)
        return _MEAN.gain(0 * ours, ours, theirs, resampler)

    @cached_property
    def flat(self) -> Floats:
        """The squared deviations from these rows' own mean, for each pool."""
        shift = self.mean("centred")
        squares = self.sums["centred²"] - 2 * shift * self.sums["centred"] + shift**2 * self.sums["weight"]
        return squares.clip(min=0)

    def _pooled(self, term: str) -> tuple[Floats, Resampler]:
        weights = self.sums["mape weight" if term.endswith("mape") else "weight"]
        sums, filled = self.flat if term == "flat mse" else self.sums[term], weights > 0
        return sums[filled] / weights[filled], Resampler(np.arange(filled.sum()), weights[filled])


class Terms:
    """For each test row of a partition, everything that is summed or whose extreme is kept."""

    def __init__(self, actual: Floats, predicted: Floats, weights: Floats | None, centre: float) -> None:
        self._actual, self._weights = actual, np.ones(len(actual)) if weights is None else weights
        self.summed: dict[str, Floats] = {"weight": self._weights}
        errors, relative = actual - predicted, relative_errors(actual, predicted)
        self.extremes = {"actual": actual, "error": errors, "relative": relative}
        self.extremes |= {f"-{name}": -values for name, values in self.extremes.items()}
        self.add("error", errors)
        self.add("under", errors > 0)
        self.add("over", errors < 0)
        # Squares about a value near the mean keep their digits.
        self.add("centred", actual - centre)
        self.add("centred²", (actual - centre) ** 2)
        self.add("mape weight", actual != 0)
        self.summed["zeros"] = (actual == 0).astype(np.float64)
        self.add_losses("", dict.fromkeys(REGRESSION_METRICS, predicted))

    def add(self, name: str, values: Floats | Bools) -> None:
        self.summed[name] = values * self._weights

    def add_losses(self, whose: str, predicted: Mapping[str, Floats]) -> None:
        """`predicted` holds the predictions that each metric is to score."""
        actual = self._actual
        self.extremes[f"{whose}max_error"] = np.abs(actual - predicted["max_error"])
        self.add(f"{whose}mape", np.nan_to_num(np.abs(relative_errors(actual, predicted["mape"]))))
        for name in ("mse", "mae", "msle"):
            try:
                self.add(whose + name, REGRESSION_METRICS[name].loss(actual, predicted[name]))
            except UndefinedError:
                self.add(whose + name, np.full(len(actual), np.nan))
