"""Advice that a leak would make unsafe is withheld, for as long as the leak's alarm stands."""

from collections.abc import Collection, Sequence

from heldout.rules.rule import M, Outcome, Rule
from heldout.schema.findings import Finding

# A model that reads the answer will be thrown away, and so nothing is worth saying about it.
LEAKED_ANSWER = ("target-leak", "look-ahead")
# Errors on a flattered test are not those of real use. `inflated-score` stands for every other kind of leak.
FLATTERED_TEST = (
    *LEAKED_ANSWER,
    "trained-on-test",
    "twins-across-split",
    "future-in-train",
    "neighbours-across-split",
    "inflated-score",
)


def withheld(
    rule: Rule[M], finding: Finding, told: Sequence[Outcome], alarms: Collection[str]
) -> Finding | None:
    """What takes the finding's place. A `fail` is never withheld, so that no gate opens."""
    if finding.status not in {"warn", "note", "pass"}:
        return None
    for leak in rule.withheld_by:
        if leak in alarms and not all(leak in outcome.despite for outcome in told):
            summary = (
                f"Withheld, since advice from a flattered test would mislead. Mend or accept {leak} first."
            )
            return Finding(
                rule=rule.name, question=rule.question, status="skipped", summary=summary, cause=leak
            )
    return None
