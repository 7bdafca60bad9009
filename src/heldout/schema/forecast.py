"""A forecast: its steps and season, its scores part by part, and inputs that look ahead."""

from heldout.schema.base import Record


class Forecast(Record):
    series: int  # how many
    step: str  # "1 day"
    horizon: int  # in steps; with origins, the furthest
    season: int  # in steps; 1 for none
    baseline: str | None  # the better of the last and the seasonal value; None if no test row has a past


class Panel(Record):
    """Series that nobody declared: each value of these columns has one row for each time."""

    columns: tuple[str, ...]
    series: int
    baseline: str | None = None  # the better of their last and seasonal values, one step ahead
    baseline_score: float | None = None


class PartScore(Record):
    """Of the test rows of one fold, one step ahead, or one series."""

    label: str
    rows: int
    score: float | None  # in the verdict's metric
    rival: float | None  # the same for the baseline, or in a comparison the champion
    rival_rows: int  # those that it has a value for, and is scored on
    wape: float | None
    mase: float | None


class Course(Record):
    """The test's latest steps. Where a time was predicted from several origins, it has the earliest."""

    label: str
    times: tuple[str, ...]
    actual: tuple[float, ...]
    predicted: tuple[float, ...]
    rival: tuple[float | None, ...]


class Backtest(Record):
    by_fold: tuple[PartScore, ...]  # empty for a single fold
    by_step: tuple[PartScore, ...]  # empty where all rows are predicted equally far ahead
    by_series: tuple[PartScore, ...]  # the worst for their own scale first; at most 1,000
    series: int  # that have a test row
    total: Course | None = None  # None when `examples` is off
    worst: Course | None = None


class Reach(Record):
    """The values of the target that an input is made from. Step 0 is the row's own, and −1 the one before."""

    # Of the steps, such as "mean". A "mix" is any weighted sum, and a "spell mean" that of the row's own month or the
    # like. Predictions that only follow the latest step closely are a "trail".
    statistic: str
    first: int | None  # None if it goes back to the start of the series, or fades out
    last: int
    stride: int = 1  # it takes every so many steps
    is_in_days: bool = False  # the steps are days of the calendar, though the series has only working days
    # Whose values, if not those of the row's own series: "another" one's, or a figure of all that share `within`.
    across: str | None = None
    within: str | None = None
    is_transformed: bool = False  # it is not that figure itself, but rises with it


class LookAhead(Record):
    """How the search was made. What it found is among the leaks."""

    columns: int  # that were examined
    horizon: int
    series: tuple[str, ...]  # as declared, or else as found
