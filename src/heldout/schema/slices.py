"""Sets of test rows on which the model does worse, and those that the user named."""

from typing import Literal

from pydantic import Field

from heldout.schema.base import Estimate, Record

ENOUGH_ROWS = 5  # test rows, to say anything about a level
WORTH_MENDING = 0.05  # of the squared error
# A slice's RMSE over that of the other rows: what it must be, and what it must be beyond doubt.
_MUCH_NOISIER = (1.8, 1.4)
# Less is enough in a slice so large that mending it would remove this share of the squared error.
_COSTLY, _NOISIER = 0.18, (1.35, 1.2)
_LARGE_BIAS = 0.5  # in RMSEs of the other rows
# With labels alone: by how much the share wrong must exceed that of chance, and in reaches of its interval.
_BEYOND_CHANCE, _REACHES = 0.1, 1.75


class Condition(Record):
    """A test of one column. A missing value meets only `missing`."""

    column: str
    kind: Literal["range", "is", "is not", "missing", "present"]
    value: str | float | None = None  # for `is` and `is not`
    low: float | None = None  # for `range`: low <= value < high; times are days since 1970
    high: float | None = None


class ErrorRates(Record):
    """A classifier's, at the cutoff in use. A share of no rows is None."""

    wrong: float
    other_wrong: float | None = None  # among the other test rows
    wrong_by_chance: float | None = None  # were the same labels dealt out at random among these rows
    # With two classes:
    positive: float | None = None
    missed: float | None = None  # of the positive rows
    false_alarms: float | None = None  # of the negative rows


class Claim(Record):
    """How often something happens in a classifier's weak slice, against what its probabilities say."""

    of_class: str | None = None  # that a row is of this class; None: that its likeliest class is wrong
    claimed: float | None  # None where the predictions are no probabilities
    found: Estimate


class Slice(Record):
    columns: tuple[str, ...]
    label: str
    rows: int
    conditions: tuple[Condition, ...] = ()  # all must hold; empty where the label is the user's own SQL
    named: str | None = None  # the entry of the setting `slice` that asked for it
    weak_by: Literal["error", "bias"] | None = None  # None for a slice that the user named

    # The figures below are None for a slice with no rows.
    rmse: float | None = None
    rmse_low: float | None = None
    rmse_high: float | None = None
    bias: float | None = None
    bias_low: float | None = None
    bias_high: float | None = None
    row_share: float = 0.0  # of the test rows, by weight
    error_share: float | None = None  # of the total squared error
    other_rmse: float | None = None  # on the other test rows
    other_bias: float | None = None
    excess_share: float | None = None  # of the squared error: what mending a weak slice would remove
    spread_ratio: float | None = None  # weak by error: its scatter over that of comparable rows
    size_ratio: float | None = None  # in a forecast: how much its series move, over how much the others do
    rates: ErrorRates | None = None
    claim: Claim | None = None
    metrics: dict[str, float | None] = Field(default_factory=dict)
    score: Estimate | None = None  # in the verdict's metric
    other_score: float | None = None  # the same on the other test rows; None for a slice that the user named
    cost_net: float | None = None  # the mean cost of its rows, times `volume`
    cost_gross: float | None = None
    lost_rows: int = 0  # of a named slice: its test rows with no prediction, which are not among `rows`
    at_worst: dict[str, float | None] = Field(
        default_factory=dict
    )  # its figures with those counted against it

    @property
    def cost_part(self) -> float | None:
        """Its part of the gross cost of all rows."""
        return None if self.cost_gross is None else self.cost_gross * self.row_share

    @property
    def rmse_estimate(self) -> Estimate | None:
        return (
            None if self.rmse is None else Estimate(value=self.rmse, low=self.rmse_low, high=self.rmse_high)
        )

    def estimate(self, metric: str) -> Estimate | None:
        """In the verdict's metric, which is `metric`. A report of an earlier release has no `score`."""
        value = self.metrics.get(metric)
        if self.score or value is None:
            return self.score
        return self.rmse_estimate if metric == "rmse" else Estimate(value=value)

    @property
    def bias_estimate(self) -> Estimate | None:
        return (
            None if self.bias is None else Estimate(value=self.bias, low=self.bias_low, high=self.bias_high)
        )

    def matters(self, least_share: float) -> bool:
        """Whether it is weak enough for an alarm, and mending it would remove this share of the squared error."""
        if self.rmse is None or self.other_rmse is None or (self.excess_share or 0) < least_share:
            return False
        if self.claim:
            return self._belies(self.claim, _LARGE_BIAS * self.other_rmse)
        usual = self.other_rmse * max(1, self.size_ratio or 1)
        if self.weak_by == "bias":
            return abs((self.bias or 0) - (self.other_bias or 0)) >= _LARGE_BIAS * usual
        times, surely = _NOISIER if (self.excess_share or 0) >= _COSTLY else _MUCH_NOISIER
        return (
            self.rmse >= times * usual
            and (self.rmse_low or 0) >= surely * usual
            and (self.spread_ratio or 0) >= surely
        )

    def _belies(self, claim: Claim, large: float) -> bool:
        value, low, high = claim.found.value, claim.found.low, claim.found.high
        if low is None or high is None:
            return False
        if claim.claimed is None:
            # Hard rows are often called wrongly, too. But no cutoff makes a sound model worse than chance.
            assert self.rates is not None
            return value - (self.rates.wrong_by_chance or 0) > max(_BEYOND_CHANCE, _REACHES * (value - low))
        gap = value - claim.claimed
        return not low <= claim.claimed <= high and (abs(gap) if claim.of_class is not None else gap) >= large


class ErrorGrowth(Record):
    """The scatter of the errors in the fifths of the test rows with the smallest and largest predictions."""

    grows: bool  # beyond doubt, and by enough to mention
    correlation: Estimate  # between the ranks of the sizes of prediction and error
    small_spread: float  # root mean square about the median error of all rows
    large_spread: float


class SliceScores(Record):
    """Two models on the same rows of a slice, in the quantity that decides."""

    columns: tuple[str, ...]
    label: str
    conditions: tuple[Condition, ...]
    named: str | None
    rows: int
    row_share: float | None = None  # of the rows that are compared, by weight
    champion: float
    challenger: float
    difference: Estimate  # challenger minus champion; paired


class WorseSlice(Record):
    """Rows on which a loss difference, such as challenger minus champion, is surely above zero."""

    columns: tuple[str, ...]
    label: str
    rows: int
    conditions: tuple[Condition, ...]
    difference: Estimate  # its mean
    scores: SliceScores | None = None


class ThinSlice(Record):
    """The levels of one column, or the combinations of two, that have few rows."""

    columns: tuple[str, ...]
    levels: int  # that occur in the test rows
    thin_levels: int  # of those, with too few test rows to judge
    unseen_levels: int  # of those, with no training row
    unseen_rows: int
    unseen_share: float  # of the test rows
    expected_share: float  # what a random split would leave unseen
    example: tuple[str, ...] = ()  # a value for each column; empty when the data is private
    example_rows: int  # the example's test rows
