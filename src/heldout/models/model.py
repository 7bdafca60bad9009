"""The one interface to a model. It speaks only in row positions of the audit's table."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from heldout._arrays import Floats, Ints

Donors = Mapping[str, Ints]
"""Per column, the rows whose values stand in for the rows' own. Every what-if is asked this way, so a
model only ever sees real values, in the type that it was fitted on."""


class Model(Protocol):
    @property
    def name(self) -> str:
        """What to call it in a sentence: "linear", "LGBMRegressor"."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that it reads."""

    @property
    def is_fitted(self) -> bool: ...

    @property
    def can_refit(self) -> bool: ...

    @property
    def takes_weights(self) -> bool:
        """If not, `fit` counts every row alike."""

    def fit(self, rows: Ints, target: Floats, weights: Floats | None, without: Sequence[str] = ()) -> "Model":
        """A fresh copy, fitted on `rows`. `target` and `weights` have one value for each of them.

        The copy is blind to the columns in `without`, in fitting and in predicting.
        """

    def predict(self, rows: Ints, donors: Donors | None = None) -> Floats:
        """One float64 for each of `rows`, or with three classes or more, one for each class."""

    def slopes(self) -> Mapping[str, float] | None:
        """For a linear model, the change in prediction per unit of each number column."""
