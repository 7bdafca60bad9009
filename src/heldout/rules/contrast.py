"""How some rows score against the others."""

from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.base import Estimate


def contrast(
    m: Measurements, rmse: Estimate, other_rmse: float, score: Estimate | None, other_score: float | None
) -> str:
    """In the verdict's metric. It was their RMSE that marked these rows, so that leads where the metric disagrees."""
    terms = m.terms
    shown = Estimate(**{name: end and terms.from_root(end) for name, end in rmse})
    interval = f" ({span})" if (span := words.span(shown)) else ""
    in_rmse = f"the {terms.label} is {terms.error(rmse.value)}{interval}, against {terms.error(other_rmse)} elsewhere"
    if score is None or other_score is None or m.settings.metric == terms.yardstick:
        return in_rmse
    if m.metric.is_worse(score.value, other_score):
        return f"the {m.metric_name} is {m.score_range(score)}, against {m.score(other_score)} elsewhere"
    return f"{in_rmse}, though the {m.metric_name} is {m.score(score.value)} against {m.score(other_score)}"
