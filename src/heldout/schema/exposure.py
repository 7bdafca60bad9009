"""Signs that the model has seen the test rows."""

from typing import Literal

from heldout.schema.base import Estimate, Record


class Refits(Record):
    """The model against clones of it. An error here is the mean size of the misses, with the largest capped.

    For classes it is the mean root of their size.
    """

    model: float  # RMSE on the test rows that were compared
    honest: float  # the same for a clone fitted on the training rows; of several, the best
    score: Estimate | None = None  # that clone's, in the verdict's metric
    gain: Estimate  # the share of that clone's error that the model lacks; paired
    fits: int
    equals: Literal["honest", "exposed"] | None = None  # the clone whose very predictions the model gives
    # On a scale from the honest clone (0) to an exposed one, which was fitted on the test rows too (1):
    position: float = 0  # the model's test error
    gap_position: float = 0  # its test error over its training error
    # The same for a clone that got half of the test rows, scored on the others. It is high where the test rows are
    # of a new kind, which a model can learn without having seen them.
    informed_position: float = 0
    favours_test: bool = False  # the model does clearly better on the test rows than on the training rows
    is_sampled: bool = False  # the clones got only some of the training rows


class Lead(Record):
    """A classifier's predictions against a blend of plain models. Each is first calibrated on the test rows."""

    gain: Estimate  # the share of the blend's Brier score that the predictions lack; paired
    skill: float  # the share of a flat guess's Brier score that the blend lacks


class Plausibility(Record):
    """RMSEs, for predictions that cannot be made again."""

    model: Estimate
    floor: float  # estimated without the model
    floor_is_bound: bool
    flat: float  # of a flat line
    training: float | None = None  # of the model, where it predicts the training rows
    lead: Lead | None = None  # for classes, whose predictions need not be probabilities


class Exposure(Record):
    copied_rows: int = 0  # of the user's own test rows, those that are training rows too, beyond chance
    exact_share: float | None = None  # of the test rows with a target of their own, those predicted exactly
    stated_rows: float | None = None  # how many rows the model says that it learned from
    stated_share: float | None = None  # the same from the training rows (0) to those and the test rows (1)
    refits: Refits | None = None
    plausibility: Plausibility | None = None
    untold: str | None = None  # why there is neither, though heldout did not fit the model
