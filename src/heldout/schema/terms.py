"""How each task's figures are named and shown, so that shared sentences need not ask which task it is."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from heldout.schema import words

TaskName = Literal["regression", "classification"]
# How much a classifier tells of each row, from the least to the most.
Form = Literal["labels", "scores", "probabilities"]
FORMS: tuple[Form, ...] = ("labels", "scores", "probabilities")


@dataclass(frozen=True)
class Terms:
    """Those of regression. A record's fields named `rmse` hold the root of the mean squared error in every task."""

    unit: str | None

    yardstick: ClassVar = "rmse"  # the metric that shows those fields
    label: ClassVar = "RMSE"
    with_article: ClassVar = "an RMSE"
    squared_error: ClassVar = "the squared error"
    skill: ClassVar = "R²"  # one minus the squared error over that of the best constant

    def reworded(self, text: str) -> str:
        """A fixed text that was written for regression."""
        for term in ("label", "squared_error", "skill"):
            text = text.replace(getattr(Terms, term), getattr(self, term))
        return text

    def from_root(self, rmse: float) -> float:
        """As a value of the yardstick."""
        return rmse

    def to_root(self, value: float) -> float:
        return value

    def error(self, rmse: float) -> str:
        return self.amount(rmse)

    def amount(self, value: float) -> str:
        """A difference between predictions, or between a prediction and the target."""
        return words.amount(value, self.unit)


class ClassTerms(Terms):
    """The squared error of probabilities is the Brier score."""

    def __init__(self, unit: str | None) -> None:
        super().__init__(None)  # Probabilities have none.

    yardstick = "brier"
    label = "Brier score"
    with_article = "a Brier score"
    squared_error = "the Brier score"
    skill = "Brier skill"

    def from_root(self, rmse: float) -> float:
        return rmse**2

    def to_root(self, value: float) -> float:
        return float(value**0.5)

    def error(self, rmse: float) -> str:
        return words.number(rmse**2)

    def amount(self, value: float) -> str:
        return words.points(value)


TERMS: dict[TaskName, type[Terms]] = {"regression": Terms, "classification": ClassTerms}
