"""What a rule is, and how its outcomes become one finding."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from heldout.schema.findings import SEVERITY, Finding, Measured, Place, Question, Status
from heldout.schema.gate import rule_name

M = TypeVar("M", bound=Measured)

SECTIONS = ("What", "Why", "Example", "Remedy")
_OUTCOMES_TOLD, _MOST_TOLD = 3, 12


@dataclass(frozen=True)
class Outcome:
    status: Status
    summary: str
    columns: Sequence[str] = ()
    observed: float | None = None  # the rule's quantity, to set beside its threshold
    gist: str | None = None  # a clause for the verdict's sentence: "it aims too low"
    remedy: str | None = None  # one thing to do next, in plain words
    because: Sequence[str] = ()  # rules that explain this outcome, if they raise an alarm
    measures: Sequence[str] = ()  # the rules whose damage this is; accepting one of them accepts this
    despite: Sequence[str] = ()  # rules among `withheld_by` whose leak this outcome has allowed for
    reason: str | None = None  # for which the user accepted it
    closing: str | None = None  # said once after the outcomes, which are then short enough to tell more of
    place: Place | None = None  # in a script


Outcomes = Outcome | Sequence[Outcome]


@dataclass(frozen=True)
class Rule(Generic[M]):
    name: str
    question: Question
    needs: tuple[str, ...]
    quantity: str
    threshold: float
    judge: Callable[[M, float], Outcomes]
    reads: tuple[str, ...] = ()
    only_with: str | None = None  # a setting without which the rule is no part of a report
    withheld_by: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return (inspect.getdoc(self.judge) or "").partition("\n")[0]

    @property
    def sections(self) -> dict[str, str]:
        """The docstring's paragraphs, by their leading word."""
        parts = re.split(rf"\n\n({'|'.join(SECTIONS)}): ", inspect.getdoc(self.judge) or "")[1:]
        return {name: " ".join(text.split()) for name, text in zip(parts[::2], parts[1::2], strict=True)}

    @property
    def page(self) -> dict[str, str]:
        """Its sections, and its threshold if it has one."""
        return self.sections | (
            {"Threshold": f"{self.threshold:g}: {self.quantity}."} if self.quantity else {}
        )

    def outcomes(self, measured: M, threshold: float) -> list[Outcome]:
        for name in self.needs:
            if reason := measured.skipped.get(name):
                return [Outcome("skipped", reason)]
        found = self.judge(measured.only({*self.needs, *self.reads}), threshold)
        return [found] if isinstance(found, Outcome) else list(found)

    def finding(self, outcomes: Sequence[Outcome], threshold: float) -> Finding:
        """The gravest outcomes, told as one."""
        status = max((outcome.status for outcome in outcomes), key=SEVERITY.__getitem__)
        gravest = [outcome for outcome in outcomes if outcome.status == status]
        told = [
            outcome.summary for outcome in gravest[: _MOST_TOLD if gravest[0].closing else _OUTCOMES_TOLD]
        ]
        if len(gravest) > len(told):
            told.append(f"And {len(gravest) - len(told)} more like these.")
        told += filter(None, [gravest[0].closing])
        if reasons := dict.fromkeys(outcome.reason for outcome in gravest if outcome.reason):
            told.append(f"Accepted: {'; '.join(reasons)}")
        return Finding(
            rule=self.name,
            question=self.question,
            status=status,
            columns=tuple(dict.fromkeys(name for outcome in gravest for name in outcome.columns)),
            summary=" ".join(told),
            gist=gravest[0].gist,
            remedy=gravest[0].remedy,
            quantity=self.quantity or None,
            observed=gravest[0].observed,
            threshold=threshold if self.quantity else None,
            **dict(gravest[0].place or ()),
        )

    def broken(self, reason: str) -> Finding:
        summary = f"This check broke, so it is no pass: {reason}"
        return Finding(rule=self.name, question=self.question, status="skipped", summary=summary, broken=True)


def rule(
    question: Question,
    *,
    needs: Sequence[str],
    reads: Sequence[str] = (),
    quantity: str,
    threshold: float,
    only_with: str | None = None,
    withheld_by: Sequence[str] = (),
) -> Callable[[Callable[[M, float], Outcomes]], Rule[M]]:
    """Make a function a rule. Its name is the rule's, and its docstring the rule's page.

    `needs` lists measurements; where one is absent the rule is skipped, with that measurement's reason.
    `reads` lists those that it can do without. It is given no others.
    `withheld_by` lists the rules during whose alarm its advice is unsafe.
    """

    def make(judge: Callable[[M, float], Outcomes]) -> Rule[M]:
        return Rule(
            rule_name(judge.__name__),
            question,
            tuple(needs),
            quantity,
            threshold,
            judge,
            tuple(reads),
            only_with,
            tuple(withheld_by),
        )

    return make
