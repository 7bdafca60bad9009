"""The shared measurements, with those of a classification in their places."""

from heldout.measure.stages import CONFIRMATION, GOOD, HONEST, LEARNED, WRONG

HONESTY_STAGES = HONEST
STAGES = (
    *HONESTY_STAGES,
    *GOOD,
    *(stage for stage in WRONG if stage.field != "error_growth"),
    *LEARNED,
    CONFIRMATION,
)
