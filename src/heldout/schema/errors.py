"""How the model is wrong. An error is actual minus predicted: positive means it aimed too low."""

from heldout.schema.base import Estimate, Record
from heldout.schema.data import ExampleRow, Period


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
    range_90: tuple[float, float]  # 90% of the errors lie in it, and 5% on each side
    absolute: Distribution
    signed: Distribution
    relative: Distribution | None
    worst: tuple[WorstRow, ...]
    worst_is_stray: bool = False  # most of the largest miss lies beyond every actual value

    @property
    def bias_estimate(self) -> Estimate:
        return Estimate(value=self.bias, low=self.bias_low, high=self.bias_high)


class Band(Record):
    """Test rows with similar predictions."""

    rows: int
    predicted: float
    actual: Estimate


class Cloud(Record):
    """Predicted against actual, as counts on a square grid from `low` to `high`."""

    low: float
    high: float
    side: int
    cells: tuple[tuple[int, int, int], ...]  # predicted's step, actual's step, rows


class Calibration(Record):
    """Three shares that add up to the squared error, and the evidence for them."""

    bias_share: float
    miscalibration_share: float  # what bending the predictions, beyond shifting them, would remove
    rest_share: float
    slope: float | None  # of actual on predicted; above 1, the predictions vary too little
    bands: tuple[Band, ...]
    cloud: Cloud
    likely_scale: str | None = None  # a `prediction_scale` that fits far better than the present one


class PeriodError(Period):
    rows: int
    rmse: float
    bias: float | None  # None with three classes or more
    score: float | None = None  # in the verdict's metric
