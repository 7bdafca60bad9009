"""The shared measurements, with those of a regression in their places."""

from heldout.measure.stage import Stage
from heldout.measure.stages import CONFIRMATION, GOOD, HONEST, LEARNED, WRONG
from heldout.tasks.regression.measure.calibration import measure_calibration
from heldout.tasks.regression.measure.caps import measure_caps
from heldout.tasks.regression.measure.errors import measure_errors

HONESTY_STAGES = (*HONEST, Stage("caps", "Looking for a cap", measure_caps))
STAGES = (
    *HONESTY_STAGES,
    *GOOD,
    Stage("errors", "Describing the errors", measure_errors),
    Stage("calibration", "Checking calibration", measure_calibration),
    *WRONG,
    *LEARNED,
    CONFIRMATION,
)
