"""From monitoring's findings to its verdict."""

from collections.abc import Sequence
from typing import Any

from heldout.monitoring import phrases
from heldout.monitoring.record import BLIND_SPOT, Monitored
from heldout.rules.gate import conclude
from heldout.schema import words
from heldout.schema.findings import SEVERITY, Finding

_GISTS_TOLD = 2
_UNSEEN = (
    "Whether the model was kept from the reference's rows: only a score far too good would show otherwise."
)


def judge_monitoring(m: Monitored, findings: Sequence[Finding]) -> dict[str, Any]:
    return conclude(findings, m.settings) | {
        "summary": _summary(m, findings),
        "not_checked": (BLIND_SPOT, _UNSEEN),
    }


def _summary(m: Monitored, findings: Sequence[Finding]) -> str:
    alarms = sorted(
        (f for f in findings if f.is_alarm), key=lambda f: (f.cause is not None, -SEVERITY[f.status])
    )
    gists = [f.gist for f in alarms if f.gist][:_GISTS_TOLD]
    if broken := sum(f.broken for f in findings):
        gists.append(f"{words.count(broken, 'check')} broke")
    story = ", and ".join(gists) or "the new rows give no sign that the score has dropped"
    said = [f"{words.opening(story)}."]
    labelled = m.outlook and m.outlook.labelled
    if m.outlook and labelled and (m.outlook.withheld or labelled.is_sure or labelled.is_complete):
        measured = f"{m.score(labelled.measured.value)} on {words.count(labelled.rows, 'labelled new row')}"
        before = m.score(m.estimate.reference or 0)
        said.append(f"{m.metric_label} is measured at {measured}, against {before} on the reference.")
    elif m.outlook and not m.outlook.withheld:
        said.append(f"{phrases.estimated(m, m.outlook)}.")
    return " ".join(said)
