"""What the rules of leaks share."""

from heldout.scripts.leaks.record import Measurable
from heldout.scripts.score import ScriptScore

LARGE = 0.2  # in the terms of `Damage.size`


def figures(score: ScriptScore, found: Measurable) -> str:
    """A sentence with both scores, or nothing."""
    if found.damage is None:
        return ""
    sample = f", as estimated from {found.sampled_rows:,} of the rows" if found.sampled_rows else ""
    return f" The script's {score.told(found.damage)}{sample}."
