"""From the items found in a corpus to a verdict."""

from collections.abc import Sequence
from typing import Any

from heldout.contamination.overlap.record import LEVELS, Overlaps
from heldout.contamination.overlap.rules.found_items import how_many, miss_rate
from heldout.rules.gate import conclude
from heldout.schema import words
from heldout.schema.findings import Finding

_HOW = {"exact": "word for word", "run": "in part", "rephrased": "in other words"}


def judge_overlaps(m: Overlaps, findings: Sequence[Finding]) -> dict[str, Any]:
    return conclude(findings, m.settings) | {"summary": _summary(m)}


def _summary(m: Overlaps) -> str:
    found, missed, short = map(m.that_are, ("found", "not found", "too short"))
    said = [f"Of {words.count(len(m.items), 'item')}, none was found in the training text."]
    if found:
        levels = [f"{len(each):,} {_HOW[level]}" for level in LEVELS if (each := m.at(level))]
        verbs = ("is", "are") if len(m.at("exact")) == len(found) else ("seems to be", "seem to be")
        how = f": {words.listing(levels)}" if len(levels) > 1 else f", {_HOW[found[0].level or 'exact']}"
        said = [f"{how_many(m, found, *verbs)} in the training text{how}."]
    if short:
        said.append(f"{len(short):,} {'is' if len(short) == 1 else 'are'} too short to judge.")
    if not m.rephrasing:
        said.append("Rephrasings were not looked for.")
    elif missed and (rate := miss_rate(m)):
        but = (
            f"{len(missed):,} {'was' if len(missed) == 1 else 'were'} not found, but a"
            if len(missed) < len(m.items)
            else "A"
        )
        said.append(f"{but} search like this misses {rate} of plain rephrasings.")
    return " ".join(said)
