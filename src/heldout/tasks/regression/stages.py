"""The shared measurements, with those of a regression in their places."""

from heldout.measure.stage import Stage
from heldout.measure.stages import GOOD, HONEST, WRONG, confirmation_stage, learned_stages, slice_stages
from heldout.tasks.regression.measure.calibration import measure_calibration
from heldout.tasks.regression.measure.caps import measure_caps
from heldout.tasks.regression.measure.drift import measure_drift
from heldout.tasks.regression.measure.error_growth import measure_error_growth
from heldout.tasks.regression.measure.errors import measure_errors
from heldout.tasks.regression.measure.slices import SLICES

HONESTY_STAGES = (*HONEST, Stage("caps", "Looking for a cap", measure_caps))
STAGES = (
    *HONESTY_STAGES,
    *GOOD,
    Stage("errors", "Describing the errors", measure_errors),
    Stage("calibration", "Checking calibration", measure_calibration),
    *WRONG,
    Stage("error_growth", "Relating errors to size", measure_error_growth),
    *slice_stages(SLICES),
    *learned_stages(measure_drift),
    confirmation_stage(SLICES),
)
