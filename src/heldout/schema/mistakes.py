"""How the model is wrong. An error is actual minus predicted: positive means it aimed too low."""

from heldout.schema.base import Estimate, Record
from heldout.schema.data import ExampleRow


class Distribution(Record):
    """A histogram. Far outliers are counted in `below` and `above`, so they do not flatten the rest."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]
    below: int
    above: int
    min: float
    median: float
    max: float


class WorstRow(ExampleRow):
    actual: float
    predicted: float


class Errors(Record):
    bias: float
    bias_low: float | None
    bias_high: float | None
    bias_share: float  # of the mean squared error
    under_share: float
    over_share: float
    absolute: Distribution
    signed: Distribution
    relative: Distribution | None
    worst: tuple[WorstRow, ...]

    @property
    def bias_estimate(self) -> Estimate:
        return Estimate(value=self.bias, low=self.bias_low, high=self.bias_high)
