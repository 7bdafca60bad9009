"""What a kind of report consists of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from heldout.render.blocks import Block
from heldout.rules.rule import Rule
from heldout.schema.findings import Finding
from heldout.schema.options import Options

if TYPE_CHECKING:
    from heldout.render.page import Page


@dataclass(frozen=True, kw_only=True)
class Kind:
    record: type[Any]  # its measurements and a `Judgement`, with the kind's name as the default of `kind`
    settings: type[Options]
    rules: Sequence[Rule[Any]]
    judge: Callable[[Any, Sequence[Finding]], dict[str, Any]]  # gives the verdict, the summary and the gate
    blocks: Callable[[Any], list[Block]]
    page: Callable[[Any], "Page"]  # imports what it needs itself, since pages bring matplotlib with them
    # Fills in what the JSON of an earlier release lacks.
    upgrade: Callable[[dict[str, Any]], dict[str, Any]] = lambda stored: stored
    applies: Callable[[Rule[Any], Any], bool] = lambda rule, measured: True
    adapt: Callable[[Rule[Any], Any], Rule[Any]] = lambda rule, measured: rule  # to these measurements

    def rules_for(self, measured: Any) -> list[Rule[Any]]:
        return [rule for rule in self.rules if self.applies(rule, measured)]
