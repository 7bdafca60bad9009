"""What one run shows of test rows that got into the training."""

from typing import Literal

from heldout.schema.base import Record
from heldout.schema.findings import Place
from heldout.scripts.score import Damage


class Measurable(Record):
    damage: Damage | None = None
    sampled_rows: int | None = None  # the refits learned from only so many rows, to save time


class SeenRows(Measurable):
    """The scored rows that the model itself was fitted on."""

    model: str
    place: Place  # of the fit
    fitted_rows: int
    seen_rows: int
    is_by_folds: bool = False  # too few other rows were left, so the honest score is from cross-validation


class EarlyStep(Record):
    """A step that feeds the scored model, and was fitted on test rows."""

    name: str
    place: Place
    fitted_rows: int
    seen_rows: int  # of the test rows
    saw_answers: bool
    is_on_test_alone: bool = False  # the training rows went through another fit


class EarlySteps(Measurable):
    """`damage` is that of all the steps together."""

    steps: tuple[EarlyStep, ...] = ()  # the most to blame first


class Resampling(Measurable):
    kind: Literal["copies", "synthetic", "fewer"] | None = None  # None if the test rows are as they were read
    sampler: str | None = None  # None if it was done by hand
    place: Place | None = None  # where the rows are made, or else where they are split
    is_made_there: bool = False
    rows_before: int = 0
    rows_after: int = 0
    affected_rows: int = 0  # test rows that are made up, or have a copy among the training rows
