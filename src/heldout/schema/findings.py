"""What the rules say."""

from collections.abc import Collection
from typing import ClassVar, Literal, Self

from pydantic import Field

from heldout.schema.base import Record
from heldout.schema.own import OwnOutcome

Status = Literal["fail", "warn", "note", "pass", "skipped", "accepted"]
Verdict = Literal["pass", "warn", "fail"]
Question = Literal["honest", "good", "wrong", "learned"]

QUESTIONS: dict[Question, str] = {
    "honest": "Is the test honest?",
    "good": "Is the score good?",
    "wrong": "Where is it wrong, and what does that cost?",
    "learned": "Did it learn the right things?",
}
SEVERITY: dict[Status, int] = {"fail": 5, "warn": 4, "note": 3, "accepted": 2, "pass": 1, "skipped": 0}


class Measured(Record):
    """Measurements of any job. Each is among `stages` if it was made, or else has its reason under its name."""

    KNOWN_TO_ALL: ClassVar[tuple[str, ...]] = ()  # optional fields that any rule may read

    stages: tuple[str, ...] = ()
    skipped: dict[str, str] = Field(default_factory=dict)
    broken: dict[str, str] = Field(default_factory=dict)
    versions: dict[str, str] = Field(default_factory=dict)
    own_rules: tuple[OwnOutcome, ...] = ()

    def lacks(self, name: str) -> bool:
        """Whether a measurement is absent with no reason given, as in a report that was edited."""
        is_there = name in self.stages and getattr(self, name) is not None
        return not (is_there or name in self.skipped or name in self.broken)

    def only(self, names: Collection[str]) -> Self:
        """A view in which reading any other of the optional measurements is an error."""
        view = self.model_copy()
        for name, field in type(self).model_fields.items():
            if not (field.is_required() or name in {*names, *Measured.model_fields, *self.KNOWN_TO_ALL}):
                del vars(view)[name]
        return view


class Place(Record):
    """A line of a script. In a notebook it counts within its cell, and cells count from 1."""

    file: str
    line: int
    cell: int | None = None

    def __str__(self) -> str:
        return (
            f"{self.file}:{self.line}"
            if self.cell is None
            else f"{self.file}, cell {self.cell}, line {self.line}"
        )


class Finding(Record):
    rule: str
    question: Question
    status: Status
    columns: tuple[str, ...] = ()
    summary: str
    gist: str | None = None  # a clause for the verdict's sentence: "it aims too low"
    remedy: str | None = None
    cause: str | None = None  # the rule that this finding follows from
    after: str | None = None  # the same, where that rule's alarm is too mild to be told over this one
    quantity: str | None = None  # what `observed` and `threshold` measure
    observed: float | None = None
    threshold: float | None = None
    broken: bool = False  # skipped because the check itself raised an error
    # In a script:
    file: str | None = None
    line: int | None = None
    cell: int | None = None

    @property
    def place(self) -> Place | None:
        return Place(file=self.file, line=self.line, cell=self.cell) if self.file and self.line else None

    @property
    def is_alarm(self) -> bool:
        return self.status in {"fail", "warn"}

    @property
    def is_shown(self) -> bool:
        return self.status in {"fail", "warn", "note", "accepted"}

    @property
    def is_withheld(self) -> bool:
        """Whether it was skipped because the leak that is its `cause` would make its advice unsafe."""
        return self.status == "skipped" and self.cause is not None


class Stop(Record):
    """One reason why the gate is shut."""

    why: str
    rule: str | None = None  # the finding that it belongs to
    is_told: bool = False  # that finding, or the summary, says it already


class Judgement(Record):
    """The part that every kind of report has."""

    format: Literal[1] = 1
    kind: str
    verdict: Verdict
    summary: str
    passed: bool
    reasons: tuple[str, ...]  # why the gate is shut; empty when it passed
    findings: tuple[Finding, ...]
    unused_acceptances: tuple[str, ...] = ()  # entries of `accept` that match no finding
    stops: tuple[Stop, ...] = ()  # the same as `reasons`, with where each comes from
    not_checked: tuple[str, ...] = ()  # what no check of this report can see

    def told(self) -> list[tuple[Finding, list[Finding]]]:
        """The findings worth telling, each with those that follow from it.

        A dishonest test comes first, since all else rests on it. Otherwise the gravest does.
        """
        shown = sorted((f for f in self.findings if f.is_shown), key=lambda f: -SEVERITY[f.status])
        stories = [(f, [child for child in shown if child.cause == f.rule]) for f in shown if f.cause is None]

        def place(finding: Finding, children: list[Finding]) -> tuple[bool, bool, int, int]:
            is_root = finding.is_alarm and finding.question == "honest"
            return not is_root, finding.after is not None, -SEVERITY[finding.status], -len(children)

        return sorted(stories, key=lambda story: place(*story))
