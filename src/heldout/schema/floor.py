"""The error that no model on these columns could avoid."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.data import ExampleRow


class Floor(Record):
    """An RMSE on rows like the test rows. It is above the model's only when a leak flatters the model."""

    rmse: float
    low: float | None = None  # 0 for a bound
    high: float | None = None
    # For classes the three above are roots, and these are the Brier scores.
    brier: float | None = None
    brier_low: float | None = None
    brier_high: float | None = None
    hard: float | None = None  # forced by identical inputs, over the whole table
    is_bound: bool = False  # the data shows only that the floor is at most about `rmse`
    covered: float | None = None  # of the way from the headline baseline's RMSE to `rmse`; 0 to 1
    without: tuple[str, ...] = ()  # inputs left out because they give the answer
    model_flattered_by: Literal["columns", "copies"] | None = None  # why it scores under the floor
    examples: tuple[tuple[ExampleRow, ...], ...] = ()  # pairs of look-alike test rows
