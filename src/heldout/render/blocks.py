"""A report as a few kinds of block, which the terminal, Markdown and HTML each lay out in their own way."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from heldout.schema.findings import Finding, Judgement


@dataclass(frozen=True)
class Banner:
    status: str
    summary: str
    subject: Sequence[str]
    title: str | None = None


@dataclass(frozen=True)
class Answer:
    question: str
    kind: str  # yes, partly, no or unknown
    text: str
    detail: str = ""


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # the leading ones; the rest are figures, set flush right
    marked: Collection[int] = ()  # rows that the page highlights
    ends_in_text: bool = False
    status_column: int | None = None  # which the page shows as badges
    is_small: bool = False  # it may stand beside another
    links: Mapping[str, str] = field(default_factory=dict)  # the anchor that a first cell leads to

    def is_figure(self, column: int) -> bool:
        return self.text_columns <= column < len(self.header) - self.ends_in_text


@dataclass(frozen=True)
class Mark:
    name: str  # floor, baseline, model, or else honest and flattered
    value: float
    text: str
    label: str = ""  # in plain words, for the page


@dataclass(frozen=True)
class Scale:
    """Scores on one line that takes in zero."""

    title: str
    marks: Sequence[Mark]

    @property
    def start(self) -> float:
        return min(0, *(mark.value for mark in self.marks))

    def bar(self, mark: Mark) -> list[float]:
        """Its two ends, one of which is at zero."""
        return sorted([self.place(mark), self.place(replace(mark, value=0))])

    def place(self, mark: Mark) -> float:
        """From 0 at the start of the line to 1 at its end."""
        return (mark.value - self.start) / (max(0, *(each.value for each in self.marks)) - self.start or 1)


@dataclass(frozen=True)
class Findings:
    told: Sequence[tuple[Finding, Sequence[Finding]]]


Block = Banner | Answer | Heading | Paragraph | Bullets | Grid | Scale | Findings


def paragraphs(*texts: str | None) -> list[Block]:
    return [Paragraph(text) for text in texts if text]


def section(title: str, blocks: Sequence[Block]) -> list[Block]:
    """A heading only where something stands under it."""
    return [Heading(title), *blocks] if blocks else []


def unchecked(record: Judgement) -> list[Block]:
    return (
        [Paragraph("Not checked, since a table cannot show it:"), Bullets(record.not_checked)]
        if record.not_checked
        else []
    )


def checks(record: Judgement) -> list[Block]:
    """What passed, what did not run and why, and why the gate is shut if the findings do not show it."""
    by_reason: dict[str, list[str]] = {}
    for finding in record.findings:
        if finding.status == "skipped":
            by_reason.setdefault(finding.summary, []).append(finding.rule)
    passed = [finding.rule for finding in record.findings if finding.status == "pass"]
    items = [f"Passed: {', '.join(passed)}."] if passed else []
    items += [f"Skipped {', '.join(rules)}: {reason}" for reason, rules in by_reason.items()]
    items += [
        f"The acceptance of {name} matches no finding now; remove it." for name in record.unused_acceptances
    ]
    items += [f"Gate shut: {stop.why}" for stop in record.stops if not stop.is_told]
    return section("Checks", [Bullets(items)] if items else [])
