"""The user's thresholds and acceptances."""

from dataclasses import replace

from heldout.rules.rule import Outcome
from heldout.schema.gate import Gate, rule_name


class Overrides:
    def __init__(self, gate: Gate) -> None:
        self.threshold = gate.threshold_of
        self._accept, self._used = gate.accept, set[str]()

    def accepted(self, rule: str, outcome: Outcome) -> Outcome:
        """The outcome, accepted if the entries for its rule cover it. Narrowed ones must name all its columns."""
        if outcome.status not in {"fail", "warn", "note"}:
            return outcome
        rules = {rule, *outcome.measures}
        entries = {entry: entry.partition(":")[2] for entry in self._accept if accepted_rule(entry) in rules}
        wanted = {name.casefold() for name in outcome.columns}
        named = {entry: wanted & _columns(columns) for entry, columns in entries.items()}
        covering = [entry for entry, columns in entries.items() if not columns.strip()]
        if not covering and set().union(*named.values()) == wanted:
            covering = [entry for entry, columns in named.items() if columns]
        self._used.update(covering, (entry for entry, columns in named.items() if columns))
        if not covering:
            return outcome
        reasons = "; ".join(self._accept[entry] for entry in covering)
        return replace(outcome, status="accepted", reason=reasons)

    def unused(self, rules: set[str]) -> tuple[str, ...]:
        """The acceptances for these rules that matched nothing."""
        return tuple(
            entry for entry in self._accept if accepted_rule(entry) in rules and entry not in self._used
        )


def accepted_rule(entry: str) -> str:
    return rule_name(entry.partition(":")[0])


def _columns(text: str) -> set[str]:
    # The whole text counts too, since a column's name may hold a comma.
    return {name.strip().casefold() for name in (text, *text.split(","))}
