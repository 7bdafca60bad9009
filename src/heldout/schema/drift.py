"""How the test rows differ from the training rows."""

from heldout.schema.base import Estimate, Record


class Shift(Record):
    """The largest gap between the sides in the share of rows below some value, or in some set of levels."""

    size: float
    p_value: float  # corrected for the number of columns


class ColumnShift(Shift):
    column: str
    train_mean: float | None = None
    test_mean: float | None = None
    train_sd: float | None = None
    test_sd: float | None = None
    train_missing: float
    test_missing: float
    bins: tuple[str, ...] = ()
    train_shares: tuple[float, ...] = ()
    test_shares: tuple[float, ...] = ()


class RelationShift(Record):
    """The mean absolute error of a straight-line fit to the training rows, on rows that it did not see."""

    train: Estimate
    test: Estimate  # only rows within the training range


class Drift(Record):
    target: ColumnShift
    inputs: tuple[ColumnShift, ...]  # the largest, first
    joint: Shift | None
    relation: RelationShift | None


class Extrapolation(Record):
    """Test rows with an input well outside the range that training saw."""

    rows: int
    columns: dict[str, int]
    rmse: Estimate | None
    other_rmse: Estimate | None
    score: Estimate | None = None  # like `other_score`, in the verdict's metric
    other_score: float | None = None
