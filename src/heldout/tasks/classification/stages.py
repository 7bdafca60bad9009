"""The shared measurements, with those of a classification in their places."""

from heldout.measure.stage import Stage
from heldout.measure.stages import GOOD, HONEST, WRONG, confirmation_stage, learned_stages, slice_stages
from heldout.tasks.classification.measure.confusion import measure_confusion
from heldout.tasks.classification.measure.curves import measure_curves
from heldout.tasks.classification.measure.cutoff import measure_cutoff
from heldout.tasks.classification.measure.doubtful import measure_doubtful_labels
from heldout.tasks.classification.measure.drift import measure_drift
from heldout.tasks.classification.measure.reliability import measure_reliability
from heldout.tasks.classification.measure.slices import SLICES

HONESTY_STAGES = HONEST
STAGES = (
    *HONESTY_STAGES,
    *GOOD,
    Stage("doubtful_labels", "Looking for wrong labels", measure_doubtful_labels),
    Stage("confusion", "Counting the mistakes", measure_confusion, is_arithmetic=True),
    Stage("curves", "Trying every cutoff", measure_curves, is_arithmetic=True),
    Stage("reliability", "Checking calibration", measure_reliability),
    Stage("cutoff", "Choosing a cutoff", measure_cutoff),
    *WRONG,
    *slice_stages(SLICES),
    *learned_stages(measure_drift),
    confirmation_stage(SLICES),
)
