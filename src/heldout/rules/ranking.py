"""A classifier can put the rows in a useful order even though its probabilities gain nothing on the prevalence."""

from heldout.rules.evidence import surely_above
from heldout.schema.audit import Measurements
from heldout.schema.score import Baseline

_USEFUL_AUC = 0.6
# The Brier score of a prevalence of 5%. Below it, even true probabilities with a useful AUC may gain under 1%.
_RARE = 0.05 * 0.95
_ALIKE = 0.01


def is_by_probabilities(m: Measurements) -> bool:
    """Whether the verdict's metric is a loss of probabilities, in which random ones lose to the prevalence."""
    return m.form == "probabilities" and not m.metric.higher_is_better


def ranking_skill(m: Measurements, baseline: Baseline) -> str | None:
    """The AUC in words, if it shows skill that a loss of probabilities, set against a constant, does not."""
    auc = m.metrics.get("auc") if is_by_probabilities(m) and baseline.kind in {"constant", "flat"} else None
    if auc is None or (found := auc.estimate) is None:
        return None
    is_useful = found.value >= _USEFUL_AUC and surely_above(found, 0.5)
    return f"{auc.label} {auc.shown(found.value)}" if is_useful else None


def is_too_rare_to_gain(baseline: Baseline) -> bool:
    return baseline.rmse**2 < _RARE and baseline.gain.value > -_ALIKE
