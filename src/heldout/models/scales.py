"""Predictions on a log scale, converted back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.models.model import Donors, Model
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError

_FEWEST_ROWS = 10
_MOSTLY = 0.8
_FAR_WORSE = 3


class Scale(NamedTuple):
    forth: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]

    def back(self, predicted: Floats) -> Floats:
        with np.errstate(over="ignore"):
            values = self.inverse(predicted)
        if (values > 1e100).any():
            raise HeldoutError(
                f"A prediction of {np.nanmax(predicted):.6g} is too large to be a logarithm. Drop `prediction_scale`."
            )
        return values


SCALES = {
    "log": Scale(np.log, np.exp),
    "log1p": Scale(np.log1p, np.expm1),
    "log2": Scale(np.log2, np.exp2),
    "log10": Scale(np.log10, lambda values: 10**values),
}


def check_scale(scale: str, actual: Floats, predicted: Floats) -> None:
    """Refuse predictions that were on the target's scale until they were converted back."""
    with np.errstate(divide="ignore"):
        given = SCALES[scale].forth(predicted)
    # A logarithm lies below its number, however poor the model.
    if len(actual) < _FEWEST_ROWS or (given < actual).mean() > _MOSTLY:
        return
    before, after = (np.abs(actual - values).mean() for values in (given, predicted))
    if after > _FAR_WORSE * before:
        raise HeldoutError(
            f"The scales do not match. The predictions miss by {words.number(before)} on average as they are, "
            f"and by {words.number(after)} once converted back from {scale}, so the target seems to be on "
            "their scale already. Drop `prediction_scale`, or give the target in its own units."
        )


@dataclass(frozen=True)
class Rescaled:
    """A model that learns and predicts the target's logarithm."""

    inner: Model
    scale: str

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def columns(self) -> tuple[str, ...]:
        return self.inner.columns

    @property
    def is_fitted(self) -> bool:
        return self.inner.is_fitted

    @property
    def can_refit(self) -> bool:
        return self.inner.can_refit

    @property
    def takes_weights(self) -> bool:
        return self.inner.takes_weights

    def fit(self, rows: Ints, target: Floats, weights: Floats | None, without: Sequence[str] = ()) -> Model:
        with np.errstate(all="ignore"):
            logs = SCALES[self.scale].forth(target)
        if not np.isfinite(logs).all():
            raise HeldoutError(
                f"A target of {target.min():.6g} has no {self.scale}. Change `prediction_scale`."
            )
        return replace(self, inner=self.inner.fit(rows, logs, weights, without))

    def predict(self, rows: Ints, donors: Donors | None = None) -> Floats:
        return SCALES[self.scale].back(self.inner.predict(rows, donors))

    def slopes(self) -> Mapping[str, float] | None:
        return None
