"""The shared measurements, with those of a regression in their places."""

from functools import partial

from heldout.measure.stage import Stage
from heldout.measure.stages import GOOD, HONEST, WRONG, confirmation_stage, learned_stages, slice_stages
from heldout.measure.study import Study
from heldout.tasks.regression.measure.backtest import measure_backtest, propose_series
from heldout.tasks.regression.measure.calibration import measure_calibration
from heldout.tasks.regression.measure.caps import measure_caps
from heldout.tasks.regression.measure.coverage import measure_quantile_share, measure_ranges
from heldout.tasks.regression.measure.drift import measure_drift
from heldout.tasks.regression.measure.error_growth import measure_error_growth
from heldout.tasks.regression.measure.errors import measure_errors
from heldout.tasks.regression.measure.look_ahead import measure_look_ahead
from heldout.tasks.regression.measure.slices import SLICES


def backtest_stage(champion: Study | None = None) -> Stage:
    return Stage("backtest", "Scoring each series", partial(measure_backtest, champion=champion))


HONESTY_STAGES = (
    Stage("panel", "Looking for series", propose_series),
    Stage("look_ahead", "Looking for inputs from the future", measure_look_ahead),
    *HONEST,
    Stage("caps", "Looking for a cap", measure_caps, is_arithmetic=True),
)
STAGES = (
    *HONESTY_STAGES,
    *GOOD,
    backtest_stage(),
    Stage("errors", "Describing the errors", measure_errors, is_arithmetic=True),
    Stage("calibration", "Checking calibration", measure_calibration, is_arithmetic=True),
    Stage("quantile_share", "Counting rows under the quantile", measure_quantile_share),
    Stage("ranges", "Counting rows within their ranges", measure_ranges),
    *WRONG,
    Stage("error_growth", "Relating errors to size", measure_error_growth, is_arithmetic=True),
    *slice_stages(SLICES, is_arithmetic=True),
    *learned_stages(measure_drift),
    confirmation_stage(SLICES),
)
