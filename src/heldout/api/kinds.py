"""The table of report kinds."""

from collections.abc import Collection, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from heldout.rules.overrides import accepted_rule
from heldout.rules.rule import Rule
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.gate import Gate, rule_name

if TYPE_CHECKING:
    from heldout.reports.kind import Kind

# Each module has a `KIND`. It is imported on first use, so that one product never loads another.
KINDS = {
    "audit": "heldout.reports.audit",
    "compare": "heldout.reports.compare",
    "monitor": "heldout.monitoring.kind",
    "trace": "heldout.scripts.kind",
    "overlap": "heldout.contamination.overlap.kind",
    "gap": "heldout.contamination.gap.kind",
}


def kind_named(name: str) -> "Kind":
    kind: Kind = import_module(KINDS[name]).KIND
    return kind


def every_kind() -> Iterator["Kind"]:
    return map(kind_named, KINDS)


def every_rule() -> dict[str, Rule[Any]]:
    """Where two kinds have a rule of one name, the first one's stands for both."""
    found: dict[str, Rule[Any]] = {}
    for kind in every_kind():
        found |= {rule.name: rule for rule in kind.rules if rule.name not in found}
    return found


def find_rule(name: str) -> Rule[Any]:
    for kind in every_kind():
        for rule in kind.rules:
            if rule.name == rule_name(name):
                return rule
    raise HeldoutError(f"There is no rule '{name}'. {suggestion(name, every_rule())}")


def check_rule_names(gate: Gate, own: Collection[str] = ()) -> None:
    """Catch a mistyped rule before the work starts. `own` names the user's rules."""
    for name in (*gate.require, *gate.threshold, *map(accepted_rule, gate.accept)):
        if rule_name(name) not in own:
            find_rule(name)
