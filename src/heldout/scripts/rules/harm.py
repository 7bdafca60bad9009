"""How far a leak moves a score, and how to say so."""

from heldout.rules.evidence import surely_above, surely_below
from heldout.scripts.leaks.record import Measurable
from heldout.scripts.score import Damage, ScriptScore

QUANTITY = "share of the honest score, or of its error, that the leak moves"
LARGE = 0.2
_NEAR_ZERO = 0.1  # R² and the like can be so near zero that any change is a large share of them


def size(score: ScriptScore, damage: Damage) -> float:
    """Positive where the script's score is flattered."""
    if not score.higher_is_better or score.reported <= 0:
        return damage.hidden.value
    of_score = (score.reported - damage.honest) / max(abs(damage.honest), _NEAR_ZERO)
    return max(damage.hidden.value, of_score, key=abs)


def is_beyond_chance(damage: Damage) -> bool:
    return surely_above(damage.hidden, 0) or surely_below(damage.hidden, 0)


def figures(score: ScriptScore, found: Measurable) -> str:
    """A sentence with both scores, or nothing."""
    if found.damage is None:
        return ""
    sample = f", as estimated from {found.sampled_rows:,} of the rows" if found.sampled_rows else ""
    return f" The script's {score.told(found.damage)}{sample}."
