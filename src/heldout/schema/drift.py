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


class ShareShift(Record):
    """A class's share of the rows on each side."""

    name: str
    train: float
    test: float
    p_value: float  # corrected for the number of classes


class RelationShift(Record):
    """The mean absolute error of a straight-line fit to the training rows, on rows that it did not see.

    For classes it is the Brier score of a logistic regression.
    """

    train: Estimate
    test: Estimate  # only rows within the training range
    expected: float | None = (
        None  # for classes: what other inputs or other shares alone would make of `train`
    )


class Drift(Record):
    target: ColumnShift
    inputs: tuple[ColumnShift, ...]  # the largest, first
    joint: Shift | None
    relation: RelationShift | None
    shares: tuple[ShareShift, ...] = ()  # of the classes that moved most, the largest change first


class Extrapolation(Record):
    """Test rows with an input well outside the range that training saw."""

    rows: int
    columns: dict[str, int]
    rmse: Estimate | None
    other_rmse: Estimate | None
    score: Estimate | None = None  # like `other_score`, in the verdict's metric
    other_score: float | None = None
    foreseen_rmse: float | None = (
        None  # for a classifier: what `rmse` would be if its probabilities were right
    )
