"""Every rule, in the order in which reports list them."""

from typing import Any

from heldout.rules.biased_errors import biased_errors
from heldout.rules.no_better_than_baseline import no_better_than_baseline
from heldout.rules.rule import Rule
from heldout.rules.twins_across_split import twins_across_split
from heldout.schema.audit import Measurements
from heldout.schema.errors import HeldoutError, suggestion

AUDIT_RULES: tuple[Rule[Measurements], ...] = (
    twins_across_split,
    no_better_than_baseline,
    biased_errors,
)
RULES: dict[str, Rule[Any]] = {rule.name: rule for rule in AUDIT_RULES}


def find_rule(name: str) -> Rule[Any]:
    if rule := RULES.get(name.strip().lower().replace("_", "-")):
        return rule
    raise HeldoutError(f"There is no rule '{name}'. {suggestion(name, RULES)}")
