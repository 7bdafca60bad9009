"""The table of classification metrics."""

from heldout._arrays import Floats
from heldout._rows import centre, squares
from heldout.measure.good.own_metric import with_own
from heldout.models.classes import Answers, Classes
from heldout.schema import own
from heldout.stats.metric import Constant, Metric
from heldout.stats.scores import RootScore

PREVALENCE = Constant("prevalence", centre)


def _squared(actual: Floats, predicted: Floats) -> Floats:
    return squares(actual - predicted)


ROOT_BRIER = Metric("Root Brier score", "", _squared, PREVALENCE, RootScore, scale="plain")
BRIER = Metric(
    "Brier score",
    "The Brier score is the mean squared miss of the probabilities; 0 is perfect.",
    _squared,
    PREVALENCE,
    scale="plain",
    is_in_squares=True,
)


def metrics_for(
    classes: Classes | None, answers: Answers, own_metric: own.Metric | None
) -> dict[str, Metric]:
    """Without `classes`, only the names count."""
    metrics = {"brier": BRIER}
    return with_own(metrics, own_metric, ROOT_BRIER) if own_metric else metrics
