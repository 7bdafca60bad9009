"""How often the actual value lies where a range, or a quantile, says that it will."""

from heldout.schema.base import Estimate, Record
from heldout.schema.slices import Condition


class PartCoverage(Record):
    """In a slice of the test rows, or at one step ahead."""

    columns: tuple[str, ...] = ()
    label: str
    conditions: tuple[Condition, ...] = ()
    named: str | None = None  # the entry of the setting `slice` that asked for it
    step: int | None = None
    rows: int
    coverage: Estimate
    is_sure: bool  # that it differs from what was promised, beyond what chance gives over all parts
    widen: float | None = None  # as for all rows


class Coverage(Record):
    """Of a quantile: the share of actual values at or below the predictions."""

    level: float  # that was promised
    coverage: Estimate
    is_sure: bool  # that it differs from `level`
    parts: tuple[PartCoverage, ...] = ()
    # Only for a quantile: what to add to every prediction, and the share of the pinball loss that this removes.
    shift: float | None = None
    shift_gain: float | None = None


class Ranges(Coverage):
    """The share of actual values from `lower` to `upper`, ends included, among the rows that have both."""

    width: float | None  # the mean; None if a bound is infinite
    score: Estimate | None  # the interval score: the width, plus 2 / (1 − level) times any miss
    # The factor on each range, about its middle, that would give `level` on these rows; None if no factor would.
    widen: float | None
    pad: float | None  # the same as an amount to add at each end
    score_if_widened: float | None
    score_if_even: float | None = None  # with the same middles, and the one width that would give `level`
    rows: int
    crossed_rows: int = 0  # among `rows`: `lower` is above `upper`, so that nothing is covered
    rows_without: int = 0  # scored rows that lack a bound
