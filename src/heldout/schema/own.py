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
    """

    name: str
    function: Callable[..., Any]
    higher_is_better: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name.strip() and callable(self.function)):
            raise HeldoutError("A Metric takes a name, and then a function of (actual, predicted).")


class OwnOutcome(Record):
    """It is stored, so that a saved report is gated by the rule without its code."""

    rule: str
    status: Literal["fail", "warn", "note", "pass", "skipped", "broken"]
    summary: str
