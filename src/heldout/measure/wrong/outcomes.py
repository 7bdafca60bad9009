"""What `actual` and `predicted` stand for in the user's formulas."""

from typing import Any

from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.tables.formula import compared_with


@once
def actual_as_given(study: Study) -> Any:
    """For the test rows: numbers, or the labels of classes, in which no cutoff has a say."""
    classes, actual = study.task.classes, study.scored.actual
    return actual if classes is None else classes.labels(actual)


def check_labels(study: Study, formula: str, setting: str) -> None:
    """A misspelt class would match no row, and its mistakes would cost nothing."""
    if (classes := study.task.classes) is None:
        return
    for label in compared_with(formula, ("actual", "predicted")):
        if label not in classes.values:
            known = [
                f"'{value}'" if isinstance(value, str) else str(value).lower() for value in classes.values
            ]
            raise HeldoutError(
                f"`{setting}` compares the class with {label!r}, which is none. "
                f"There, `actual` and `predicted` are classes: {words.listing(known, 8)}."
            )
