"""The models that come with heldout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.classes import Classes
from heldout.models.encoding import Standard
from heldout.models.least_squares import LinearFit, fit_linear
from heldout.models.logistic import LogisticFit, fit_logistic
from heldout.models.model import Donors, Model
from heldout.models.trees import TreeFit, fit_trees
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.tables.table import Table

BUILTIN_MODELS = ("linear", "boosting", "forest")
_PARTS = 5

Fit = LinearFit | LogisticFit | TreeFit


@dataclass(frozen=True)
class BuiltinModel:
    name: str
    table: Table
    columns: tuple[str, ...]
    seed: int
    quick: bool
    classifies: bool = False
    quantile: float | None = None
    fitted: Fit | None = None

    can_refit = True
    takes_weights = True

    @property
    def is_fitted(self) -> bool:
        return self.fitted is not None

    def fit(self, rows: Ints, target: Floats, weights: Floats | None, without: Sequence[str] = ()) -> Model:
        if weights is not None:
            counted = weights > 0
            rows, target, weights = rows[counted], target[counted], weights[counted]
        if not len(rows):
            raise HeldoutError(
                f"The {self.name} model has no rows to learn from. Check the split and `weight`."
            )
        # Only the ratios of weights count.
        weights = weights / weights.mean() if weights is not None and np.ptp(weights) else None
        columns = [name for name in self.columns if name not in without]
        fitted = self._fit(columns, rows, target, weights)
        if self.quantile and isinstance(fitted, LinearFit):
            shift = _quantile_miss(self.quantile, fitted, rows, target, weights)
            fitted = replace(fitted, mean=fitted.mean + shift)
        elif self.quantile and isinstance(fitted, TreeFit):
            # Trees hardly miss their own training rows, so the misses come from a trial fit without some.
            aside = np.arange(len(rows)) % _PARTS == 1
            sides = [
                (rows[at], target[at], None if weights is None else weights[at]) for at in (~aside, aside)
            ]
            shift = _quantile_miss(self.quantile, self._fit(columns, *sides[0]), *sides[1])
            fitted = replace(fitted, target=Standard(fitted.target.mean + shift, fitted.target.spread))
        return replace(self, fitted=fitted)

    def _fit(self, columns: list[str], rows: Ints, target: Floats, weights: Floats | None) -> Fit:
        linear = fit_logistic if self.classifies else fit_linear
        if self.name == "linear":
            return linear(self.table, columns, rows, target, weights)
        trees = fit_trees(
            self.name,
            self.table,
            columns,
            rows,
            target,
            weights,
            seed=self.seed,
            quick=self.quick,
            classifies=self.classifies,
            quantile=self.quantile,
        )
        return trees or linear(self.table, [], rows, target, weights)

    def predict(self, rows: Ints, donors: Donors | None = None) -> Floats:
        if self.fitted is None:
            raise ValueError(f"The {self.name} model is not fitted.")
        return self.fitted.predict(rows, donors or {})

    def slopes(self) -> Mapping[str, float] | None:
        if self.name != "linear" or not isinstance(self.fitted, LinearFit):
            return None
        slopes = self.fitted.slopes()
        return {name: slopes.get(name, 0.0) for name in self.columns if self.table.types[name] == "number"}


def _quantile_miss(quantile: float, fit: Fit, rows: Ints, target: Floats, weights: Floats | None) -> float:
    return float(
        np.quantile(target - fit.predict(rows, {}), quantile, method="inverted_cdf", weights=weights)
    )


def builtin_model(
    kind: str,
    table: Table,
    columns: Sequence[str],
    *,
    seed: int,
    quick: bool = False,
    classes: Classes | None = None,
    quantile: float | None = None,
) -> Model:
    """An unfitted model of the numbers and categories among `columns`. `quick` trades accuracy for time."""
    if kind not in BUILTIN_MODELS:
        raise HeldoutError(f"There is no built-in `model` '{kind}'. {suggestion(kind, BUILTIN_MODELS)}")
    usable = tuple(name for name in columns if table.types[name] in ("number", "category"))
    return BuiltinModel(kind, table, usable, seed, quick, classes is not None, quantile)
