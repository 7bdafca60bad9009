"""What a user's rule said, as a rule that can be required, accepted and gated like any other."""

from heldout.rules.rule import Outcome, Rule
from heldout.schema.exceptions import HeldoutError
from heldout.schema.findings import Measured
from heldout.schema.own import OwnOutcome


def replayed(said: OwnOutcome) -> Rule[Measured]:
    def judge(_: Measured, threshold: float) -> Outcome:
        if said.status == "broken":
            raise HeldoutError(said.summary)
        return Outcome(said.status, said.summary, gist=f"it breaks your rule {said.rule}")

    return Rule(said.rule, "good", (), "", 0, judge)
