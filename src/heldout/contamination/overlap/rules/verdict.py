"""From the items found in a corpus to a verdict."""

from collections.abc import Sequence
from typing import Any

from heldout.contamination.overlap.record import LEVELS, Overlaps
from heldout.contamination.overlap.rules.found_items import how_many
from heldout.rules.gate import conclude
from heldout.schema import words
from heldout.schema.findings import Finding

_HOW = {"exact": "word for word", "run": "in part", "rephrased": "in other words"}


def judge_overlaps(m: Overlaps, findings: Sequence[Finding]) -> dict[str, Any]:
    return conclude(findings, m.settings) | {"summary": _summary(m)}


def _summary(m: Overlaps) -> str:
    unsought = "" if m.rephrasing else " Rephrasings were not looked for."
    flagged = [item for item in m.items if item.flagged]
    if not flagged:
        return f"Of {words.count(len(m.items), 'item')}, none was found in the training text.{unsought}"
    levels = [f"{len(found):,} {_HOW[level]}" for level in LEVELS if (found := m.at(level))]
    verbs = ("is", "are") if len(m.at("exact")) == len(flagged) else ("seems to be", "seem to be")
    return f"{how_many(m, flagged, *verbs)} in the training text: {words.listing(levels)}.{unsought}"
