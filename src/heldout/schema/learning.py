"""What the model learned."""

from heldout.schema.base import Record


class Importance(Record):
    """The drop in R² on the test rows when a column is shuffled."""

    mean: float
    std: float


class Effect(Record):
    per_sd: float  # change in the prediction for one training standard deviation of the column
    coefficient: float | None = None
