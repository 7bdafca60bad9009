"""Order in time, and how much a leak adds to the score."""

from typing import Literal

from heldout.schema.base import Estimate, Record

# How the answers reach the model: through twins of four kinds, through time or space, or through columns.
# Meeting a category again is no leak, and its figure is only for those who will meet new ones.
LeakRoute = Literal["declared", "key", "copies", "near", "time", "space", "columns", "category"]


class Chronology(Record):
    """Test rows, by where they stand against the last training row."""

    column: str
    declared: bool
    evidence: Literal["name", "order", "clock", "dates"]  # for its being the time, weakest first
    earlier: int
    tied: int
    later: int

    @property
    def is_forecast(self) -> bool:
        """Whether the test plainly lies in the future, where meeting known things again is the job."""
        return self.evidence in {"clock", "dates"} and not self.earlier and self.later > self.tied


class Refitted(Record):
    """Another metric of the same two refits."""

    reported: float
    honest: float


class Inflation(Record):
    """The verdict's metric after refitting with a leak and without it, on the same test rows."""

    kind: LeakRoute
    columns: tuple[str, ...]
    reported: float
    reported_low: float | None
    reported_high: float | None
    honest: float
    honest_low: float | None
    honest_high: float | None
    baseline: float  # the best constant's score under the honest scheme
    practice: float | None = None  # that of the `baseline` column, or of a forecast's past, on the same rows
    hidden: Estimate  # the share of the honest error that the leak hides; paired
    # The same for the absolute error with the largest 2% capped, which no outlier can sway.
    # Classes have no outliers, so for them it is the metric's own share again.
    typical: Estimate
    without: tuple[str, ...] = ()  # columns that give the answer away, and that neither fit saw
    fits: int
    test_rows: int
    stand_in: str | None = None  # the model that was refitted, if the user's could not be
    is_alternative: bool = False  # these columns could be dropped in place of those that the remedy names
    # For time under a random split: the score of random folds on all periods, and the share of the typical error
    # on later rows that lies above theirs. The latest rows may be harder even though nothing leaks into them.
    overall: float | None = None
    harder: Estimate | None = None
    is_named: bool = True  # the columns name the thing that was kept on one side
    is_as_split: bool = False  # both fits had all the rows of the split itself
    looks_ahead: bool = False  # one of the columns is made from values of the target that were not yet known
    folds: int | None = None  # an audit on the honest split with this many folds gives `honest` as its score
    # Only for classes:
    auc: Refitted | None = None
    remaining: float | None = None  # the honest error, as a share of the best constant's
    # A random forest's refits, where many test rows are copies and the model itself may be too stiff to recall them.
    flexible: "Inflation | None" = None

    @property
    def cause(self) -> str:
        """The rule that tells of this leak."""
        rules = {"columns": "target-leak", "time": "future-in-train", "space": "neighbours-across-split"}
        return "look-ahead" if self.looks_ahead else rules.get(self.kind, "twins-across-split")

    @property
    def to_beat(self) -> float:
        """The score of today's practice, or else of the best constant."""
        return self.baseline if self.practice is None else self.practice

    @property
    def reported_estimate(self) -> Estimate:
        return Estimate(value=self.reported, low=self.reported_low, high=self.reported_high)

    @property
    def honest_estimate(self) -> Estimate:
        return Estimate(value=self.honest, low=self.honest_low, high=self.honest_high)
