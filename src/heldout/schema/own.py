"""The user's own metric, and what their own rules said."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from heldout.schema.base import Record
from heldout.schema.exceptions import HeldoutError


@dataclass(frozen=True)
class Metric:
    """A metric of your own, for the setting `metric`. A plain function will do if lower is better.

    Args:
        name: What reports and limits call it.
        function: Takes the actual values and the predictions as NumPy arrays, and gives one number, whatever
            the order of the rows. If it has an argument `sample_weight`, it gets the row weights there.
        higher_is_better: True for a score such as a correlation, and False for an error.
        takes: For classes, "labels" or "probabilities". By default it gets probabilities (or the model's scores)
            if it can tell good ones from bad on trial rows, and otherwise labels, called at the cutoff.

    With two classes, the actual values and labels are 1 for the positive class and 0 for the other, and a
    probability is the positive class's. A function that works only with the classes as the data has them gets
    those. With more classes it always does, and probabilities have a column for each class, in sorted order.
    scikit-learn's functions are then given `average="macro"` or `multi_class="ovr"` where their default would fail.
    """

    name: str
    function: Callable[..., Any]
    higher_is_better: bool = False
    takes: Literal["labels", "probabilities"] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and callable(self.function)):
            raise HeldoutError("A Metric takes a name, and then a function of (actual, predicted).")
        if self.takes not in (None, "labels", "probabilities"):
            raise HeldoutError(f"A Metric's `takes` is 'labels' or 'probabilities', not {self.takes!r}.")


class OwnOutcome(Record):
    """It is stored, so that a saved report is gated by the rule without its code."""

    rule: str
    status: Literal["fail", "warn", "note", "pass", "skipped", "broken"]
    summary: str
