"""From the items found in a corpus to a finished record."""

from heldout.contamination.overlap.record import LEVELS, OverlapRecord, Overlaps
from heldout.contamination.overlap.rules.found_items import how_many
from heldout.rules.catalog import OVERLAP_RULES
from heldout.rules.gate import conclude
from heldout.schema import words

_HOW = {"exact": "word for word", "run": "in part", "rephrased": "in other words"}


def judge_overlaps(m: Overlaps) -> OverlapRecord:
    judged = conclude(OVERLAP_RULES, m, m.settings)
    fields = {name: getattr(m, name) for name in Overlaps.model_fields}
    return OverlapRecord(**fields, **judged, summary=_summary(m))


def _summary(m: Overlaps) -> str:
    unsought = "" if m.rephrasing else " Rephrasings were not looked for."
    flagged = [item for item in m.items if item.flagged]
    if not flagged:
        return f"Of {words.count(len(m.items), 'item')}, none was found in the training text.{unsought}"
    levels = [f"{len(found):,} {_HOW[level]}" for level in LEVELS if (found := m.at(level))]
    verbs = ("is", "are") if len(m.at("exact")) == len(flagged) else ("seems to be", "seem to be")
    return f"{how_many(m, flagged, *verbs)} in the training text: {words.listing(levels)}.{unsought}"
