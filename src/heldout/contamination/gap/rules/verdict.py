"""From the drops of language models to a verdict."""

from collections.abc import Sequence
from typing import Any

from heldout.contamination.gap.record import Gaps
from heldout.rules.gate import conclude, shut_by
from heldout.schema import words
from heldout.schema.findings import Finding, Stop

_UNTESTED = "Nothing was tested, since these gaps come without counts."


def judge_gaps(m: Gaps, findings: Sequence[Finding]) -> dict[str, Any]:
    judged = conclude(findings, m.settings) | {"summary": _summary(m, findings[0])}
    if findings[0].status == "skipped" and judged["verdict"] == "pass":
        # What could not be tested accuses no model, but is no pass.
        stops = [Stop(why=_UNTESTED, is_told=True)] * (m.settings.fail_on in {"warn", "note"})
        judged |= {"verdict": "warn", **shut_by(*stops, *judged["stops"])}
    return judged


def _summary(m: Gaps, finding: Finding) -> str:
    models, found = words.count(len(m.models), "model"), len(finding.columns)
    if finding.status == "skipped":
        top = m.models[0]
        return f"{_UNTESTED} Of {models}, {top.model} drops most, by {words.points(top.drop)}."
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
