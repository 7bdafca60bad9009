"""How well a classifier ranks the rows, at every cutoff."""

from heldout.schema.base import Record


class CurvePoint(Record):
    """What one cutoff gives."""

    recall: float
    false_alarm_rate: float
    precision: float


class Curve(Record):
    """One class against all others. The figures are from every cutoff, and `points` are thinned."""

    name: str
    share: float  # of the test rows, which is the precision of a guess
    auc: float
    average_precision: float
    points: tuple[CurvePoint, ...]  # from the highest cutoff down
    finding_most: CurvePoint  # the first with a recall of 80%
    in_use: CurvePoint | None = None
