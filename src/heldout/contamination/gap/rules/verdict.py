"""From the drops of language models to a verdict."""

from collections.abc import Sequence
from typing import Any

from heldout.contamination.gap.record import Gaps
from heldout.rules.gate import conclude
from heldout.schema import words
from heldout.schema.findings import Finding


def judge_gaps(m: Gaps, findings: Sequence[Finding]) -> dict[str, Any]:
    return conclude(findings, m.settings) | {"summary": _summary(m, findings[0])}


def _summary(m: Gaps, finding: Finding) -> str:
    models, found = words.count(len(m.models), "model"), len(finding.columns)
    if finding.status == "skipped":
        top = m.models[0]
        return (
            f"Of {models}, {top.model} drops most, by {words.points(top.drop)}. These gaps cannot be tested."
        )
    if finding.status == "pass":
        if slight := sum(model.flagged for model in m.models):
            return (
                f"{slight} of {models} {'drops' if slight == 1 else 'drop'} beyond chance on the fresh questions, "
                f"but by less than the threshold of {words.points(finding.threshold or 0)}."
            )
        return f"Among {models}, none drops beyond chance on the fresh questions."
    summary = f"{found} of {models} {'does' if found == 1 else 'do'} worse on fresh questions"
    if finding.status == "note":
        return f"{summary}, but no more than a harder set would explain."
    return f"{summary}{', beyond the drop that all share' if m.common_drop is not None else ''}."
